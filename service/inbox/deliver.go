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
	types *Types
	// lookups is nil unless the forum answers lookups.
	lookups *lookups
	// latest holds the item that each group's next actor may join.
	latest map[store.Group]*model.Notification
	// alerted lists the items that took a new seq, with repeats.
	alerted []*model.Notification
	// unmatched lists the unlikes of posts that took nobody out of an item.
	unmatched []activity
	deliveryResult
}

// deliver is the only way into an inbox. The transaction must have called BeginDelivery, and must
// hold no inbox yet: they are all locked here, in one sorted statement, so batches cannot deadlock.
func (s *Service) deliver(tx *store.Tx, planned []plannedDelivery) deliveryResult {
	b := deliveryBatch{tx: tx, forum: forum.Read(tx), types: s.types}
	if s.opts.Lookups {
		b.lookups = newLookups(tx)
	}
	b.load(planned)
	for i := range planned {
		b.apply(&planned[i])
	}
	retractElsewhere(tx, b.unmatched)
	if b.lookups != nil {
		b.lookups.enqueue()
	}
	s.queueMessages(tx, b.alerted)
	return b.deliveryResult
}

// load reads all that apply needs in two round trips. The second is for rows that depend on the first.
func (b *deliveryBatch) load(planned []plannedDelivery) {
	var groups []store.Group
	for i := range planned {
		d := &planned[i]
		preloadReasons(b.tx, d.ref(d.to))
		b.tx.Deliveries.Preload(d.key())
		b.tx.Deliveries.Preload(d.editKey())
		b.tx.Deliveries.Preload(d.eventKey())
		b.forum.PreloadSubscription(d.ref(d.to))
		if b.lookups != nil {
			b.forum.PreloadUnregistered(d.ref(d.to))
		}
		if d.Kind.Grouped() {
			groups = append(groups, b.groupOf(d))
		}
	}
	b.latest = b.tx.LatestItems(groups)

	for i := range planned {
		d := &planned[i]
		preloadReasons(b.tx, d.ref(d.to))
		b.tx.Deliveries.Preload(b.laterUnlikeKey(d))
		if record := b.tx.Deliveries.Get(d.key()); record != nil && record.OverruledBy(d.Time, d.mode == modeUndo) {
			b.tx.Notifications.Preload(itemKeyOf(record))
		}
	}
}

// apply makes one delivery. The latest event about an activity decides whether its actor is in the item.
func (b *deliveryBatch) apply(d *plannedDelivery) {
	if isRemoved(b.tx, d.ref(d.to), d.Time) {
		return
	}
	if b.lookups != nil && d.mode != modeUndo {
		b.lookups.request(d.ref(d.to))
	}
	switch d.mode {
	case modeUndo:
		b.undo(d)
	case modeEdit:
		b.addMention(d)
	default:
		if ref := d.ref(d.to); d.as == model.TypeMention && b.forum.MentionWithdrawn(ref) && b.forum.Watches(ref, d.Time) {
			d.as = model.TypeComment // The mention is gone already, and they are told as a watcher.
		}
		b.add(d, !b.keptOut(d))
	}
}

// add records a delivery and, if the recipient wants it, puts its actor in an item. It returns that item.
func (b *deliveryBatch) add(d *plannedDelivery, wanted bool) *model.Notification {
	record := b.record(d.key(), d)
	if record == nil {
		return nil
	}
	if !wanted {
		if d.declared == nil { // What the actor sent earlier of a declared type stays as it is.
			setActor(b.tx, record, false)
		}
		return nil
	}
	item, isNews := b.place(record, d, b.itemFor)
	if item == nil {
		return nil
	}
	if isNews {
		b.alerted, b.joined = append(b.alerted, item), append(b.joined, d.Time)
	}
	// It may be away for a reason that has just gone, or have to wait for the answer about an audience.
	b.tx.Inbox(d.to).SetAway(item, b.forum.Concealed(d.ref(d.to)))
	return item
}

// itemChooser returns the item that a new actor joins.
type itemChooser func(box *model.Inbox, d *plannedDelivery) *model.Notification

// place puts a delivery's actor back in their item, or else in the one that choose returns, which is news. It
// returns nil if their item has expired.
func (b *deliveryBatch) place(record *model.Delivery, d *plannedDelivery, choose itemChooser) (item *model.Notification, isNews bool) {
	if d.declared != nil { // Unlike a second like, a second message is news.
		detach(b.tx, record)
		record.Data = d.declared.data
	}
	item = b.tx.Notifications.Get(itemKeyOf(record))
	if item != nil {
		setActor(b.tx, record, true)
		return item, false
	}
	if record.Active {
		return nil, false
	}
	box := b.tx.Inbox(d.to)
	item = choose(box, d)
	box.Join(item, d.Time)
	record.NotificationID, record.Seq, record.Active, record.Away = item.ID, item.Seq, true, false
	return item, true
}

func (b *deliveryBatch) undo(d *plannedDelivery) {
	found := false
	if record := b.record(d.key(), d); record != nil {
		found = record.Active || record.Away
		setActor(b.tx, record, false)
		record.Data = ""
	}
	if !found && d.Kind == model.KindPostLikes {
		b.unmatched = append(b.unmatched, d.activity)
	}
}

// addMention delivers a mention that an edit has added. A "comment" item becomes a mention, which is
// news only the first time: editing a name in and out must not keep alerting its owner.
func (b *deliveryBatch) addMention(d *plannedDelivery) {
	first := b.tx.Deliveries.Get(d.editKey()) == nil
	edit := b.record(d.editKey(), d)
	if edit == nil || b.keptOut(d) {
		return
	}
	item := b.add(d, true)
	switch {
	case item == nil || item.Type != model.TypeComment.BuiltInNumber():
	case first:
		b.tx.Inbox(d.to).Promote(item, d.Time)
		b.alerted = append(b.alerted, item)
	default:
		b.tx.Inbox(d.to).Retype(item, model.TypeMention.BuiltInNumber())
	}
}

// record notes the delivery's time in its row and returns the row. It returns nil if the row already
// holds this event or a later one.
func (b *deliveryBatch) record(key model.DeliveryKey, d *plannedDelivery) *model.Delivery {
	b.tx.Inbox(d.to) // Its row is the lock on this one, so it must exist.
	// An event that is sent again without a time arrives with a later one, and only its id gives it away.
	if b.tx.Deliveries.Get(d.eventKey()) != nil {
		b.repeats++
		return nil
	}
	if d.declared != nil && d.eventKey() != key {
		b.tx.Deliveries.Add(model.Delivery{DeliveryKey: d.eventKey(), EventTime: d.Time})
	}

	record := b.tx.Deliveries.Get(key)
	if record == nil {
		return b.tx.Deliveries.Add(model.Delivery{DeliveryKey: key, EventTime: d.Time})
	}
	if !record.OverruledBy(d.Time, d.mode == modeUndo) {
		b.repeats++
		return nil
	}
	if isRemoved(b.tx, d.ref(d.to), record.EventTime) {
		detach(b.tx, record)
	}
	record.EventTime = d.Time
	return record
}

func (b *deliveryBatch) groupOf(d *plannedDelivery) store.Group {
	return store.Group{Subject: d.Subject, UserID: d.to, Type: b.types.numbers[d.as]}
}

// itemFor returns the item that a new actor joins: the group's unread one, or else a new one.
func (b *deliveryBatch) itemFor(box *model.Inbox, d *plannedDelivery) *model.Notification {
	group := b.groupOf(d)
	latest := b.latest[group]
	if box.Joinable(latest) {
		return latest
	}
	if latest != nil {
		latest.Latest = false
	}
	item := b.newItem(box, d)
	item.Latest = true
	if d.Kind.Grouped() {
		b.latest[group] = item
	}
	return item
}

// newItem adds an item for the delivery, which is hidden until an actor joins it.
func (b *deliveryBatch) newItem(box *model.Inbox, d *plannedDelivery) *model.Notification {
	item := b.tx.Notifications.Add(model.Notification{
		NotificationKey: model.NotificationKey{UserID: d.to, ID: box.NextID()}, Subject: d.Subject, Type: b.types.numbers[d.as],
		EntityType: d.EntityType, EntityID: d.EntityID, PostID: d.PostID, CommentID: d.CommentID,
		Hidden: true, CreatedAt: d.Time,
	})
	if !d.Kind.Grouped() {
		item.ActorID = d.ActorID
	}
	return item
}

// keptOut reports whether the recipient may not, or has chosen not to, be told. What is kept out stays
// out when the reason goes.
func (b *deliveryBatch) keptOut(d *plannedDelivery) bool {
	ref := d.ref(d.to)
	reasons := ref
	// A comment that was hidden, or edited and held for review, before its event came is only put away.
	// Otherwise nobody would hear of it once it is approved.
	reasons.CommentID = 0
	if b.lookups != nil && b.lookups.awaitsAny(forum.Ref{UserID: d.to, PostID: d.PostID}) {
		// What we know of the post's audience, or of the recipient's, may be out of date. So the item is
		// put away for now, and the answer may bring it back.
		reasons.PostID = 0
	}
	if !b.tx.Inbox(d.to).Preferences.Allows(d.as, model.ChannelInbox) || reasonToHide(b.tx, reasons) {
		return true
	}
	if d.as == model.TypeMention && b.forum.MentionWithdrawn(ref) {
		return true
	}
	if b.unlikedLater(d) {
		return true
	}
	chosen := b.forum.Subscription(ref)
	switch {
	case chosen == nil:
		return false
	case d.mode == modeAuthor:
		return !b.forum.Watches(ref, d.Time)
	default:
		return chosen.Level == model.LevelMute && chosen.Since <= d.Time
	}
}

// unlikedLater reports whether an unlike that went to another author has taken the like back.
func (b *deliveryBatch) unlikedLater(d *plannedDelivery) bool {
	unlike := b.tx.Deliveries.Get(b.laterUnlikeKey(d))
	return unlike != nil && unlike.EventTime >= d.Time
}

// laterUnlikeKey returns where to look for an unlike that went to another author. It is the zero key,
// which costs no lookup, if the post's author is known not to have changed.
func (b *deliveryBatch) laterUnlikeKey(d *plannedDelivery) model.DeliveryKey {
	if d.Kind != model.KindPostLikes || !d.fromOtherProducer && b.forum.Author(d.PostID) == d.to {
		return model.DeliveryKey{}
	}
	return unlikeKey(&d.activity)
}

// itemKeyOf returns the key of a delivery's item, or the zero key if it has none.
func itemKeyOf(record *model.Delivery) model.NotificationKey {
	if record == nil || record.NotificationID == 0 {
		return model.NotificationKey{}
	}
	return model.NotificationKey{UserID: record.UserID, ID: record.NotificationID}
}
