package inbox

import (
	"tidings/internal/store"
	"tidings/model"
	"tidings/service/forum"
)

// deliveryResult sums up a batch of deliveries.
type deliveryResult struct {
	// joined holds the time of each activity that brought a new actor into an item.
	joined []model.Time
	// repeats counts the deliveries that an earlier one had made or overruled.
	repeats int
}

// deliveryBatch applies planned deliveries to inboxes, in one transaction.
type deliveryBatch struct {
	tx    *store.Tx
	forum forum.Reader
	// latest holds the item that each group's next actor may join.
	latest map[store.Group]*model.Notification
	// alerted lists the items that took a new seq, with repeats.
	alerted []*model.Notification
	deliveryResult
}

// deliver is the only way into an inbox. The transaction must have called BeginDelivery, and must
// hold no inbox yet: they are all locked here, in one sorted statement, so batches cannot deadlock.
func (s *Service) deliver(tx *store.Tx, planned []plannedDelivery) deliveryResult {
	b := deliveryBatch{tx: tx, forum: forum.Read(tx)}
	b.load(planned)
	for i := range planned {
		b.apply(&planned[i])
	}
	s.queueMessages(tx, b.alerted)
	return b.deliveryResult
}

// load reads all that apply needs in two round trips. The second is for rows that depend on the first.
func (b *deliveryBatch) load(planned []plannedDelivery) {
	var groups []store.Group
	for i := range planned {
		d := &planned[i]
		b.tx.Inboxes.Preload(d.to)
		b.tx.Deliveries.Preload(d.key())
		b.tx.Deliveries.Preload(d.editKey())
		b.forum.Preload(d.ref(d.to))
		b.forum.PreloadSubscription(d.ref(d.to))
		if d.Kind.Grouped() {
			groups = append(groups, store.Group{Subject: d.Subject, UserID: d.to})
		}
	}
	b.latest = b.tx.LatestItems(groups)

	for i := range planned {
		d := &planned[i]
		b.forum.Preload(d.ref(d.to))
		b.tx.Mutes.Preload(b.muteKey(d))
		if record := b.tx.Deliveries.Get(d.key()); record != nil && record.OverruledBy(d.Time, d.mode == modeUndo) {
			b.tx.Notifications.Preload(itemKeyOf(record))
		}
	}
}

// apply makes one delivery. The latest event about an activity decides whether its actor is in the item.
func (b *deliveryBatch) apply(d *plannedDelivery) {
	if b.forum.Deleted(d.ref(d.to)) {
		return
	}
	box := b.tx.Inbox(d.to)
	active := d.mode != modeUndo && !b.keptOut(box, d)
	if d.mode == modeEdit {
		edit := b.record(d.editKey(), d)
		if edit == nil || !active {
			return
		}
	}
	record := b.record(d.key(), d)
	if record == nil {
		b.repeats++
		return
	}

	item := b.tx.Notifications.Get(itemKeyOf(record))
	switch {
	case active == record.Active:
	case item == nil && active:
		item = b.itemFor(box, d)
		box.Join(item, d.Time)
		record.NotificationID, record.Seq = item.ID, item.Seq
		b.alerted, b.joined = append(b.alerted, item), append(b.joined, d.Time)
	case item == nil:
	case active:
		box.Rejoin(item)
	default:
		box.Leave(item)
	}
	record.Active = active
	if active && d.mode == modeEdit && item != nil && item.Type == model.TypeComment {
		box.Promote(item, d.Time)
		b.alerted = append(b.alerted, item)
	}
}

// record notes the delivery's time in its row and returns the row. It returns nil if the row already
// holds this event or a later one.
func (b *deliveryBatch) record(key model.DeliveryKey, d *plannedDelivery) *model.Delivery {
	record := b.tx.Deliveries.Get(key)
	if record == nil {
		return b.tx.Deliveries.Add(model.Delivery{DeliveryKey: key, EventTime: d.Time})
	}
	if !record.OverruledBy(d.Time, d.mode == modeUndo) {
		return nil
	}
	record.EventTime = d.Time
	return record
}

// itemFor returns the item that a new actor joins: the group's unread one, or else a new one.
func (b *deliveryBatch) itemFor(box *model.Inbox, d *plannedDelivery) *model.Notification {
	group := store.Group{Subject: d.Subject, UserID: d.to}
	latest := b.latest[group]
	if box.Joinable(latest) {
		return latest
	}
	if latest != nil {
		latest.Latest = false
	}
	item := b.tx.Notifications.Add(model.Notification{
		NotificationKey: model.NotificationKey{UserID: d.to, ID: box.NextID()}, Subject: d.Subject, Type: d.as,
		EntityType: d.EntityType, EntityID: d.EntityID, PostID: d.PostID, CommentID: d.CommentID,
		Latest: true, Hidden: true, CreatedAt: d.Time,
	})
	if d.Kind.Grouped() {
		b.latest[group] = item
	} else {
		item.ActorID = d.ActorID
	}
	return item
}

// keptOut reports whether the recipient may not, or has chosen not to, be told.
func (b *deliveryBatch) keptOut(box *model.Inbox, d *plannedDelivery) bool {
	if box.InboxOff.Has(d.as) || b.tx.Mutes.Get(b.muteKey(d)) != nil || b.forum.Concealed(d.ref(d.to)) {
		return true
	}
	chosen := b.forum.Subscription(d.ref(d.to))
	switch {
	case chosen == nil:
		return false
	case d.mode == modeAuthor:
		return chosen.Level != model.LevelWatch || chosen.Since > d.Time
	default:
		return chosen.Level == model.LevelMute && chosen.Since <= d.Time
	}
}

// muteKey returns the key of the mute that would keep the actor out, or the zero key if there can be none.
func (b *deliveryBatch) muteKey(d *plannedDelivery) model.MuteKey {
	if box := b.tx.Inboxes.Get(d.to); box == nil || !box.HasMuted {
		return model.MuteKey{}
	}
	return model.MuteKey{UserID: d.to, MutedID: d.ActorID}
}

// itemKeyOf returns the key of a delivery's item, or the zero key if it has none.
func itemKeyOf(record *model.Delivery) model.NotificationKey {
	if record == nil || record.NotificationID == 0 {
		return model.NotificationKey{}
	}
	return model.NotificationKey{UserID: record.UserID, ID: record.NotificationID}
}
