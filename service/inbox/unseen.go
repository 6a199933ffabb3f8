package inbox

import (
	"time"

	"tidings/internal/store"
	"tidings/model"
	"tidings/service"
)

// Mail and push both reach a person who is away. This file holds the two questions that they share: whether
// an item is still news to the user, and whether the user may be disturbed now.

// newsCheck says whether items hold anything that their users have not seen.
type newsCheck struct {
	tx *store.Tx
	// newest holds the newest actor of each grouped item.
	newest map[model.NotificationKey][]*model.Delivery
}

// checkNews reads what isUnseen needs to know of the items, in one round trip.
func checkNews(tx *store.Tx, items []*model.Notification) newsCheck {
	var grouped []model.NotificationKey
	for _, item := range items {
		if item.Kind.Grouped() {
			grouped = append(grouped, item.NotificationKey)
		}
	}
	return newsCheck{tx: tx, newest: tx.Actors(grouped, service.End, 1)}
}

// isUnseen reports whether the item has something from after a seq that the user has neither seen nor read.
func (c newsCheck) isUnseen(item *model.Notification, after int64) bool {
	box, seq := c.tx.Inbox(item.UserID), item.Seq
	if actors := c.newest[item.NotificationKey]; len(actors) > 0 {
		// An item keeps its seq when its newest actor leaves, and the actors that remain may be old news.
		seq = actors[0].Seq
	}
	return !box.IsRead(item) && seq > max(after, box.SeenThrough)
}

// quietUntil returns when a user's quiet hours end, or 0 if it is outside them now.
func (s *Service) quietUntil(tx *store.Tx, user model.ID) model.Time {
	now := time.Now()
	if end := tx.Inbox(user).AfterQuietHours(now, s.zoneOf(tx, user)); end.After(now) {
		return model.TimeOf(end)
	}
	return 0
}

// zoneOf returns a user's time zone, or the forum's if they have none.
func (s *Service) zoneOf(tx *store.Tx, id model.ID) *time.Location {
	if user := tx.Users.Get(id); user != nil && user.TimeZone != "" {
		if zone, err := model.LoadZone(user.TimeZone); err == nil {
			return zone
		}
	}
	return s.opts.TimeZone
}
