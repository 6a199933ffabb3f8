package inbox

import (
	"context"
	"fmt"
	"slices"

	"tidings/internal/slicesx"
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

// Outgoing is what a channel should do with a queued key. With neither field set, there is nothing to send:
// the item has since been hidden, or has taken a later seq, whose own message says it all.
type Outgoing struct {
	Message *Message
	// Wait is true while the forum has yet to answer a lookup that the message needs.
	Wait bool
}

// Messages returns what a channel should do with each key, as things are now.
func (s *Service) Messages(ctx context.Context, route Route, keys []MessageKey) ([]Outgoing, error) {
	return view(ctx, s, func(tx *store.Tx) ([]Outgoing, error) {
		for _, key := range keys {
			tx.Inboxes.Preload(key.UserID)
			tx.Notifications.Preload(key.NotificationKey)
		}
		var due []*model.Notification
		var slots []int
		for i, key := range keys {
			// An item that is away still counts if its reason has gone, since its sweep is about to come.
			item := tx.Notifications.Get(key.NotificationKey)
			if item != nil && !item.Dismissed && item.ActorCount > 0 && item.Seq == key.Seq && s.goesOut(tx, route, item) {
				due, slots = append(due, item), append(slots, i)
			}
		}
		shown := s.present(tx, service.Caller{}, due)
		waiting := s.awaitingLookups(tx, due, shown)

		reader, outgoing := forum.Read(tx), make([]Outgoing, len(keys))
		for i, item := range due {
			switch out := &outgoing[slots[i]]; {
			case waiting[i]:
				out.Wait = true
			case !shown[i].unavailable:
				recipient := Recipient{Actor: reader.Actors([]model.ID{item.UserID})[0], Locale: model.Text(reader.Locale(item.UserID))}
				out.Message = &Message{ID: keys[slots[i]].String(), Recipient: recipient, Notification: shown[i]}
			}
		}
		return outgoing, nil
	})
}

// awaitingLookups reports, for each item, whether anything that it shows is still to be looked up.
func (s *Service) awaitingLookups(tx *store.Tx, items []*model.Notification, shown []Notification) []bool {
	waiting := make([]bool, len(items))
	if !s.opts.Lookups {
		return waiting
	}
	refs := make([][]forum.Ref, len(items))
	for i, item := range items {
		refs[i] = append(slicesx.Map(shown[i].Actors, func(a forum.Actor) forum.Ref { return forum.Ref{ActorID: a.ID} }), refOf(item))
		for _, ref := range refs[i] {
			forum.Read(tx).PreloadUnregistered(ref)
		}
	}
	for i := range items {
		waiting[i] = slices.ContainsFunc(refs[i], newLookups(tx).awaitsAny)
	}
	return waiting
}
