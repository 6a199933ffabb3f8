package service

import (
	"context"
	"fmt"

	"tidings/internal/store"
	"tidings/model"
)

// WebhookQueue holds a job for each Alert that is still to be posted.
const WebhookQueue = "webhook"

// AlertKey names an item at the seq that it took. As text, it is the payload of a webhook job.
type AlertKey struct {
	model.NotificationKey
	Seq int64
}

const alertKeyFormat = "%d_%d_%d"

func (k AlertKey) String() string { return fmt.Sprintf(alertKeyFormat, k.UserID, k.ID, k.Seq) }

// ParseAlertKey reads what String wrote.
func ParseAlertKey(text string) (k AlertKey, err error) {
	if _, err = fmt.Sscanf(text, alertKeyFormat, &k.UserID, &k.ID, &k.Seq); err != nil {
		return k, fmt.Errorf("%.60q names no notification: %w", text, err)
	}
	return k, nil
}

// Alert is news for the forum to pass on by mail, SMS or push.
type Alert struct {
	Recipient    Recipient    `json:"recipient"`
	Notification Notification `json:"notification"`
}

// Recipient is whom an Alert is for.
type Recipient struct {
	Actor
	Locale model.Text `json:"locale"`
}

// queueAlerts queues one job for each of the items, in the transaction that gave them a new seq.
func (s *Service) queueAlerts(tx *store.Tx, items []*model.Notification) {
	if s.opts.WebhookTypes == 0 {
		return
	}
	queued := map[*model.Notification]bool{}
	for _, item := range items {
		if !queued[item] && s.alerts(tx, item) {
			queued[item] = true
			key := AlertKey{item.NotificationKey, item.Seq}.String()
			tx.Enqueue(model.Job{Queue: WebhookQueue, Key: item.ID.String(), Origin: key, Payload: []byte(key)})
		}
	}
}

func (s *Service) alerts(tx *store.Tx, item *model.Notification) bool {
	return s.opts.WebhookTypes.Has(item.Type) && !tx.Inbox(item.UserID).WebhookOff.Has(item.Type)
}

// Alerts returns the alert for each key as things stand now. It is nil where the item has since been
// hidden, or has taken a later seq, whose own alert says it all.
func (s *Service) Alerts(ctx context.Context, keys []AlertKey) ([]*Alert, error) {
	alerts := make([]*Alert, len(keys))
	return alerts, s.store.View(ctx, func(tx *store.Tx) error {
		for _, key := range keys {
			tx.Inboxes.Want(key.UserID)
			tx.Notifications.Want(key.NotificationKey)
		}
		var due []*model.Notification
		var slots []int
		for i, key := range keys {
			if item := tx.Notifications.Get(key.NotificationKey); item != nil && !item.Hidden && item.Seq == key.Seq && s.alerts(tx, item) {
				due, slots = append(due, item), append(slots, i)
			}
		}
		for i, shown := range s.showItems(tx, Caller{}, due) {
			if !shown.fallen {
				recipient := Recipient{Actor: showActor(tx, due[i].UserID)}
				if user := tx.Users.Get(recipient.ID); user != nil {
					recipient.Locale = model.Text(user.Locale)
				}
				alerts[slots[i]] = &Alert{Recipient: recipient, Notification: shown}
			}
		}
		return nil
	})
}
