package service

import (
	"tidings/internal/store"
	"tidings/model"
)

// outcome sums up a batch of deliveries.
type outcome struct {
	// joined holds the time of each cause that brought a new actor into an item.
	joined []model.Time
	// repeats counts the deliveries that an earlier one had settled.
	repeats int
}

// courier applies a batch of deliveries to inboxes.
type courier struct {
	tx *store.Tx
	// latest holds the item that each group's next actor may join.
	latest map[store.Group]*model.Notification
	// alerted lists the items that took a new seq, with repeats.
	alerted []*model.Notification
	outcome
}

// deliver is the only way into an inbox. The transaction must have called BeginDelivery, and must
// hold no inbox yet: they are all locked here, in one sorted statement, so batches cannot deadlock.
func (s *Service) deliver(tx *store.Tx, deliveries []delivery) outcome {
	var groups []store.Group
	for i := range deliveries {
		d := &deliveries[i]
		tx.Inboxes.Want(d.to)
		tx.Notices.Want(d.notice())
		tx.Notices.Want(d.editNotice())
		tx.Subscriptions.Want(subscriptionOf(d.PostID, d.to))
		wantFacts(tx, d.to, &d.cause)
		if d.Kind.Grouped() {
			groups = append(groups, store.Group{Subject: d.Subject, UserID: d.to})
		}
	}
	c := courier{tx: tx, latest: tx.LatestItems(groups)}
	for i := range deliveries {
		d := &deliveries[i]
		wantAccess(tx, d.to, d.PostID)
		tx.Mutes.Want(c.mute(d))
		if notice := tx.Notices.Get(d.notice()); notice != nil && notice.YieldsTo(d.Time, d.how == undoing) {
			tx.Notifications.Want(itemOf(notice))
		}
	}
	for i := range deliveries {
		c.apply(&deliveries[i])
	}
	s.queueAlerts(tx, c.alerted)
	return c.outcome
}

// apply makes one delivery. The latest event about a cause decides whether its actor is in the item.
func (c *courier) apply(d *delivery) {
	if causeDeleted(c.tx, d.to, &d.cause) {
		return
	}
	box := c.tx.Inbox(d.to)
	active := d.how != undoing && !c.silenced(box, d)
	if d.how == editing && (c.record(d.editNotice(), d) == nil || !active) {
		return
	}
	notice := c.record(d.notice(), d)
	if notice == nil {
		c.repeats++
		return
	}

	item := c.tx.Notifications.Get(itemOf(notice))
	switch {
	case active == notice.Active:
	case item == nil && active:
		item = c.itemFor(box, d)
		box.Join(item, d.Time)
		notice.NotificationID, notice.Seq = item.ID, item.Seq
		c.alerted, c.joined = append(c.alerted, item), append(c.joined, d.Time)
	case item == nil:
	case active:
		box.Rejoin(item)
	default:
		box.Leave(item)
	}
	notice.Active = active
	if active && d.how == editing && item != nil && item.Type == model.TypeComment {
		box.Promote(item, d.Time)
		c.alerted = append(c.alerted, item)
	}
}

// record notes the delivery's time on a notice and returns it, or nil if the delivery is no news.
func (c *courier) record(key model.NoticeKey, d *delivery) *model.Notice {
	notice := c.tx.Notices.Get(key)
	if notice == nil {
		return c.tx.Notices.Add(model.Notice{NoticeKey: key, EventTime: d.Time})
	}
	if !notice.YieldsTo(d.Time, d.how == undoing) {
		return nil
	}
	notice.EventTime = d.Time
	return notice
}

// itemFor returns the item that a new actor joins: the group's unread one, or else a new one.
func (c *courier) itemFor(box *model.Inbox, d *delivery) *model.Notification {
	group := store.Group{Subject: d.Subject, UserID: d.to}
	latest := c.latest[group]
	if box.Joinable(latest) {
		return latest
	}
	if latest != nil {
		latest.Latest = false
	}
	item := c.tx.Notifications.Add(model.Notification{
		NotificationKey: model.NotificationKey{UserID: d.to, ID: box.NextID()}, Subject: d.Subject, Type: d.as,
		EntityType: d.EntityType, EntityID: d.EntityID, PostID: d.PostID, CommentID: d.CommentID,
		Latest: true, Hidden: true, CreatedAt: d.Time,
	})
	if d.Kind.Grouped() {
		c.latest[group] = item
	} else {
		item.ActorID = d.ActorID
	}
	return item
}

// silenced reports whether the recipient may not, or has chosen not to, hear of the delivery.
func (c *courier) silenced(box *model.Inbox, d *delivery) bool {
	if box.InboxOff.Has(d.as) || c.tx.Mutes.Get(c.mute(d)) != nil || outsider(c.tx, d.to, d.PostID) {
		return true
	}
	chosen := c.tx.Subscriptions.Get(subscriptionOf(d.PostID, d.to))
	switch {
	case chosen == nil:
		return false
	case d.how == asAuthor:
		return chosen.Level != model.LevelWatch || chosen.Since > d.Time
	default:
		return chosen.Level == model.LevelMute && chosen.Since <= d.Time
	}
}

// mute returns the key of the mute that would keep the actor out, or the zero key if there can be none.
func (c *courier) mute(d *delivery) model.MuteKey {
	if box := c.tx.Inboxes.Get(d.to); box == nil || !box.HasMuted {
		return model.MuteKey{}
	}
	return model.MuteKey{UserID: d.to, MutedID: d.ActorID}
}

// itemOf returns the key of the notice's item, or the zero key if it has none.
func itemOf(notice *model.Notice) model.NotificationKey {
	if notice == nil || notice.NotificationID == 0 {
		return model.NotificationKey{}
	}
	return model.NotificationKey{UserID: notice.UserID, ID: notice.NotificationID}
}
