package inbox

import (
	"context"
	"fmt"

	"tidings/internal/store"
	"tidings/model"
	"tidings/service"
	"tidings/service/forum"
)

// WebhookQueue holds a job for each Message that is still to be posted.
const WebhookQueue = "webhook"

// MessageKey names an item at the seq that it took. As text, it is the payload of a webhook job.
type MessageKey struct {
	model.NotificationKey
	Seq int64
}

const messageKeyFormat = "%d_%d_%d"

func (k MessageKey) String() string { return fmt.Sprintf(messageKeyFormat, k.UserID, k.ID, k.Seq) }

// ParseMessageKey reads what String wrote.
func ParseMessageKey(text string) (k MessageKey, err error) {
	if _, err = fmt.Sscanf(text, messageKeyFormat, &k.UserID, &k.ID, &k.Seq); err != nil {
		return k, fmt.Errorf("%.60q names no notification: %w", text, err)
	}
	return k, nil
}

// Message is news for the forum to pass on by mail, SMS or push.
type Message struct {
	Recipient    Recipient    `json:"recipient"`
	Notification Notification `json:"notification"`
}

// Recipient is whom an Message is for.
type Recipient struct {
	forum.Actor
	Locale model.Text `json:"locale"`
}

// queueMessages queues one job for each of the items, in the transaction that gave them a new seq.
func (s *Service) queueMessages(tx *store.Tx, items []*model.Notification) {
	if s.opts.WebhookTypes == 0 {
		return
	}
	queued := map[*model.Notification]bool{}
	for _, item := range items {
		if !queued[item] && s.alerts(tx, item) {
			queued[item] = true
			key := MessageKey{item.NotificationKey, item.Seq}.String()
			tx.Enqueue(model.Job{Queue: WebhookQueue, Key: item.ID.String(), Origin: key, Payload: []byte(key)})
		}
	}
}

func (s *Service) alerts(tx *store.Tx, item *model.Notification) bool {
	return s.opts.WebhookTypes.Has(item.Type) && !tx.Inbox(item.UserID).WebhookOff.Has(item.Type)
}

// Messages returns the alert for each key as things stand now. It is nil where the item has since been
// hidden, or has taken a later seq, whose own alert says it all.
func (s *Service) Messages(ctx context.Context, keys []MessageKey) ([]*Message, error) {
	alerts := make([]*Message, len(keys))
	return alerts, s.store.View(ctx, func(tx *store.Tx) error {
		for _, key := range keys {
			tx.Inboxes.Preload(key.UserID)
			tx.Notifications.Preload(key.NotificationKey)
		}
		var due []*model.Notification
		var slots []int
		for i, key := range keys {
			if item := tx.Notifications.Get(key.NotificationKey); item != nil && !item.Hidden && item.Seq == key.Seq && s.alerts(tx, item) {
				due, slots = append(due, item), append(slots, i)
			}
		}
		for i, shown := range s.present(tx, service.Caller{}, due) {
			if !shown.unavailable {
				reader, id := forum.Read(tx), due[i].UserID
				recipient := Recipient{Actor: reader.Actors([]model.ID{id})[0], Locale: model.Text(reader.Locale(id))}
				alerts[slots[i]] = &Message{Recipient: recipient, Notification: shown}
			}
		}
		return nil
	})
}
