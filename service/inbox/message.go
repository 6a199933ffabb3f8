package inbox

import (
	"context"
	"fmt"

	"tidings/internal/store"
	"tidings/model"
	"tidings/service"
	"tidings/service/forum"
)

// Route says which notifications go out through a channel. Their jobs go to the queue of its name.
type Route struct {
	Channel string
	// Takes reports whether the channel sends a type. A channel that is turned off takes none, and still
	// has its switch in users' preferences.
	Takes func(model.Type) bool
}

// MessageKey names an item at the seq that it took. As text, it is the payload of a channel's job.
type MessageKey struct {
	model.NotificationKey
	Seq int64
}

const messageKeyFormat = "%d_%d_%d"

func (k MessageKey) String() string { return fmt.Sprintf(messageKeyFormat, k.UserID, k.ID, k.Seq) }

// ParseMessageKey reads what String wrote.
func ParseMessageKey(payload string) (k MessageKey, err error) {
	if _, err = fmt.Sscanf(payload, messageKeyFormat, &k.UserID, &k.ID, &k.Seq); err != nil {
		return k, fmt.Errorf("%.60q names no notification: %w", payload, err)
	}
	return k, nil
}

// Message is a new or grown notification, for a channel to send.
type Message struct {
	// ID is the same each time that this message is sent, so a receiver can drop repeats.
	ID           string       `json:"-"`
	Recipient    Recipient    `json:"recipient"`
	Notification Notification `json:"notification"`
}

// Recipient is whom a Message is for.
type Recipient struct {
	forum.Actor
	Locale model.Text `json:"locale"`
}

// queueMessages queues a job for each item and channel, in the transaction that gave the items a new seq.
func (s *Service) queueMessages(tx *store.Tx, items []*model.Notification) {
	for _, route := range s.opts.Routes {
		queued := map[*model.Notification]bool{}
		for _, item := range items {
			if queued[item] || !s.goesOut(tx, route, item) {
				continue
			}
			queued[item] = true
			key := MessageKey{item.NotificationKey, item.Seq}.String()
			tx.Enqueue(model.Job{Queue: route.Channel, Key: item.ID.String(), Origin: key, Payload: []byte(key)})
		}
	}
}

func (s *Service) goesOut(tx *store.Tx, route Route, item *model.Notification) bool {
	t, known := s.types.byNumber[item.Type]
	return known && route.Takes(t) && tx.Inbox(item.UserID).Preferences.Allows(t, route.Channel)
}

// Messages returns a channel's message for each key, as things are now. It is nil where the item has since
// been hidden, or has taken a later seq, whose own message says it all.
func (s *Service) Messages(ctx context.Context, route Route, keys []MessageKey) ([]*Message, error) {
	return view(ctx, s, func(tx *store.Tx) ([]*Message, error) {
		for _, key := range keys {
			tx.Inboxes.Preload(key.UserID)
			tx.Notifications.Preload(key.NotificationKey)
		}
		var due []*model.Notification
		var slots []int
		for i, key := range keys {
			item := tx.Notifications.Get(key.NotificationKey)
			if item != nil && !item.Hidden && item.Seq == key.Seq && s.goesOut(tx, route, item) {
				due, slots = append(due, item), append(slots, i)
			}
		}

		reader, messages := forum.Read(tx), make([]*Message, len(keys))
		for i, shown := range s.present(tx, service.Caller{}, due) {
			if key := keys[slots[i]]; !shown.unavailable {
				recipient := Recipient{Actor: reader.Actors([]model.ID{key.UserID})[0], Locale: model.Text(reader.Locale(key.UserID))}
				messages[slots[i]] = &Message{ID: key.String(), Recipient: recipient, Notification: shown}
			}
		}
		return messages, nil
	})
}
