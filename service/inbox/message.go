package inbox

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"tidings/internal/slicesx"
	"tidings/internal/store"
	"tidings/model"
	"tidings/service"
	"tidings/service/forum"
)

// Style says what a channel is given, and when.
type Style int8

// The styles. All but the first are for reaching a person, so they leave out what the user has seen, and
// wait for the end of the user's quiet hours.
const (
	StyleEverything Style = iota // A Message for each new or grown item.
	StyleUnseen                  // A Message for each one that is still unseen.
	StylePush                    // The same, once for each of the user's push subscriptions.
	StyleDigest                  // One Digest of all that is still unseen.
)

// Route says which notifications go out through a channel. Their jobs go to the queue of its name.
type Route struct {
	Channel string
	// Off is true for a channel that is not set up. It still has its switch in users' preferences.
	Off bool
	// Types are those that the channel sends. None means all of them.
	Types []model.Type
	Style Style
	// Delay is how long the user has to see an item before it goes out.
	Delay time.Duration
}

// takes reports whether both the channel and the user want a type to go out.
func (r Route) takes(box *model.Inbox, t model.Type) bool {
	return !r.Off && (len(r.Types) == 0 || slices.Contains(r.Types, t)) && box.Preferences.Allows(t, r.Channel)
}

// MessageKey names an item at the seq that it took. As text, it is the payload of a channel's job.
type MessageKey struct {
	model.NotificationKey
	Seq int64
	// SubscriptionID is that of the push subscription, under StylePush.
	SubscriptionID model.ID
}

const messageKeyFormat = "%d_%d_%d"

func (k MessageKey) String() string {
	text := fmt.Sprintf(messageKeyFormat, k.UserID, k.ID, k.Seq)
	if k.SubscriptionID != 0 {
		text += "/" + k.SubscriptionID.String()
	}
	return text
}

// ParseMessageKey reads what String wrote.
func ParseMessageKey(payload string) (k MessageKey, err error) {
	item, subscription, hasSubscription := strings.Cut(payload, "/")
	_, err = fmt.Sscanf(item, messageKeyFormat, &k.UserID, &k.ID, &k.Seq)
	if err == nil && hasSubscription {
		k.SubscriptionID, err = model.ParseID(subscription)
	}
	if err != nil {
		return k, fmt.Errorf("%.60q names no notification: %w", payload, err)
	}
	return k, nil
}

func (k MessageKey) subscription() model.PushSubscriptionKey {
	if k.SubscriptionID == 0 {
		return model.PushSubscriptionKey{}
	}
	return model.PushSubscriptionKey{UserID: k.UserID, ID: k.SubscriptionID}
}

// Message is a new or grown notification, for a channel to send.
type Message struct {
	// ID is the same each time that this message is sent, so a receiver can drop repeats.
	ID           string       `json:"-"`
	Recipient    Recipient    `json:"recipient"`
	Notification Notification `json:"notification"`
	// Subscription is the browser that it is for, under StylePush.
	Subscription *model.PushSubscription `json:"-"`
}

// Recipient is whom a Message is for.
type Recipient struct {
	forum.Actor
	Locale model.Text `json:"locale"`
}

func recipientOf(tx *store.Tx, user model.ID) Recipient {
	reader := forum.Read(tx)
	return Recipient{Actor: reader.Actors([]model.ID{user})[0], Locale: model.Text(reader.Locale(user))}
}

// queueMessages queues each channel's jobs, in the transaction that gave the items a new seq. An item is
// listed once for each seq that it took.
func (s *Service) queueMessages(tx *store.Tx, alerted []*model.Notification) {
	for _, route := range s.opts.Routes {
		switch route.Style {
		case StyleDigest:
			s.startDigests(tx, route, alerted)
		case StylePush:
			queuePushes(tx, route, s.goingOut(tx, route, alerted))
		default:
			for _, item := range s.goingOut(tx, route, alerted) {
				queueMessage(tx, route, MessageKey{NotificationKey: item.NotificationKey, Seq: item.Seq})
			}
		}
	}
}

func queueMessage(tx *store.Tx, route Route, key MessageKey) {
	text := key.String()
	job := model.Job{Queue: route.Channel, Key: key.ID.String(), Origin: text, Payload: []byte(text)}
	if route.Delay > 0 {
		tx.Schedule(job, model.Now().Add(route.Delay))
	} else {
		tx.Enqueue(job)
	}
}

// goingOut returns those of the items that go out through a channel, each once.
func (s *Service) goingOut(tx *store.Tx, route Route, items []*model.Notification) (out []*model.Notification) {
	if route.Off {
		return nil
	}
	listed := map[*model.Notification]bool{}
	for _, item := range items {
		if !listed[item] && s.goesOut(tx, route, item) {
			listed[item] = true
			out = append(out, item)
		}
	}
	return out
}

func (s *Service) goesOut(tx *store.Tx, route Route, item *model.Notification) bool {
	t, known := s.types.byNumber[item.Type]
	return known && route.takes(tx.Inbox(item.UserID), t)
}

// Outgoing is what a channel should do with a job. With no field set, there is nothing to send: an item
// may since have been hidden or seen, or have taken a later seq, whose own message says it all.
type Outgoing[Content any] struct {
	Content *Content
	// Wait is true while the forum has yet to answer a lookup that the content needs.
	Wait bool
	// NotBefore is set while it is too early to reach the user.
	NotBefore model.Time
}

// Messages returns what a channel should do with each key, as things are now.
func (s *Service) Messages(ctx context.Context, route Route, keys []MessageKey) ([]Outgoing[Message], error) {
	return viewForChannel(ctx, s, func(tx *store.Tx) ([]Outgoing[Message], error) {
		due, slots := s.currentItems(tx, route, keys)
		shown := s.present(tx, service.Caller{}, due)
		waiting := s.awaitingLookups(tx, due, shown)
		personal := route.Style != StyleEverything
		var news newsCheck
		if personal {
			news = checkNews(tx, due)
		}

		outgoing := make([]Outgoing[Message], len(keys))
		for i, item := range due {
			key, out := keys[slots[i]], &outgoing[slots[i]]
			if personal {
				if !news.isUnseen(item, 0) {
					continue
				}
				out.NotBefore = s.quietUntil(tx, item.UserID)
			}
			out.Wait = waiting[i]
			if out.NotBefore == 0 && !out.Wait && !shown[i].unavailable {
				out.Content = &Message{
					ID: key.String(), Recipient: recipientOf(tx, item.UserID), Notification: shown[i],
					Subscription: tx.PushSubscriptions.Get(key.subscription()),
				}
			}
		}
		return outgoing, nil
	})
}

// viewForChannel runs a read on a snapshot of its own. A channel reads each row once, so it would gain nothing
// from the cache, and would hold up the users' reads that share the cache's snapshot.
func viewForChannel[R any](ctx context.Context, s *Service, read func(tx *store.Tx) (R, error)) (result R, err error) {
	err = s.store.View(ctx, func(tx *store.Tx) (err error) {
		result, err = read(tx)
		return err
	})
	return result, err
}

// currentItems returns the items that are still as their keys name them, and the index of each one's key.
func (s *Service) currentItems(tx *store.Tx, route Route, keys []MessageKey) (items []*model.Notification, slots []int) {
	for _, key := range keys {
		tx.Inboxes.Preload(key.UserID)
		tx.Notifications.Preload(key.NotificationKey)
		tx.PushSubscriptions.Preload(key.subscription())
	}
	for i, key := range keys {
		if route.Style == StylePush && tx.PushSubscriptions.Get(key.subscription()) == nil {
			continue
		}
		// An item that is away still counts if its reason has gone, since its sweep is about to come.
		item := tx.Notifications.Get(key.NotificationKey)
		if item != nil && !item.Dismissed && item.ActorCount > 0 && item.Seq == key.Seq && s.goesOut(tx, route, item) {
			items, slots = append(items, item), append(slots, i)
		}
	}
	return items, slots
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
