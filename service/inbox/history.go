package inbox

import (
	"tidings/event"
	"tidings/internal/store"
	"tidings/model"
	"tidings/service/forum"
	"tidings/service/internal/validate"
)

// This file stores the notifications that a forum gave before it had Tidings, for package transfer. Each is
// recorded as its event would have been, so a later event about the same like, follow or comment is no
// news, and an undo retracts it. It differs from a delivery in three ways:
//
//   - No channel is told.
//   - It may be read already, and read actors never share an item with unread ones.
//   - The forum has shown it, so nothing keeps it out. A reason to hide it only puts it away.

// PastNotification is a notification from before Tidings.
type PastNotification struct {
	delivery plannedDelivery
	read     bool
}

// PastNotification checks a notification that is given as the event which would have caused it. The
// event's topic is the notification's type, and its EntityUserID the recipient.
func (t *Types) PastNotification(e event.Event, read bool) (*PastNotification, error) {
	name := model.Type(e.Topic)
	if err := t.Check(name); err != nil {
		return nil, err
	}
	if rule, declared := t.byTopic[e.Topic]; declared {
		d, err := rule.read(&e)
		if err != nil {
			return nil, model.Errorf(model.Invalid, "invalid_field", "%v", err)
		}
		return &PastNotification{delivery: d, read: read}, nil
	}

	switch {
	case name == model.TypeAnnouncement:
		return nil, model.Errorf(model.Invalid, "invalid_field", "type cannot be announcement, since this line has no text: declare a type, and give the text in data")
	case e.UserID == 0:
		return nil, validate.Missing("actorId")
	case name == model.TypeComment && e.EntityType == event.EntityComment:
		name = model.TypeReply // Forums have one topic for both, and this is how its events are read.
	case name == model.TypeReply, name == model.TypeMention:
		e.Topic = event.Comment
	}
	if err := e.Validate(); err != nil {
		return nil, model.Errorf(model.Invalid, "invalid_field", "%v", err)
	}
	d := plannedDelivery{activity: activityOf(&e), to: model.ID(e.EntityUserID), as: name, fromOtherProducer: true}
	return &PastNotification{delivery: d, read: read}, nil
}

// Ref returns what the notification refers to.
func (p *PastNotification) Ref() forum.Ref { return p.delivery.ref(p.delivery.to) }

// History adds past notifications to inboxes, in one transaction. Add each user's oldest first.
type History struct {
	batch deliveryBatch
	// newestRead holds the item that each group's next read actor joins.
	newestRead map[store.Group]*model.Notification
}

// LoadHistory reads all that adding the notifications needs. To add them, the transaction must have called
// BeginDelivery.
func LoadHistory(tx *store.Tx, types *Types, past []*PastNotification) *History {
	h := &History{
		batch:      deliveryBatch{tx: tx, forum: forum.Read(tx), types: types},
		newestRead: map[store.Group]*model.Notification{},
	}
	var planned []plannedDelivery
	var readGroups []store.Group
	for _, p := range past {
		planned = append(planned, p.delivery)
		if p.read && p.delivery.Kind.Grouped() {
			readGroups = append(readGroups, h.batch.groupOf(&p.delivery))
		}
	}
	h.batch.load(planned)

	for group, items := range tx.EarlierItems(readGroups) {
		for _, item := range items {
			h.noteIfRead(group, item)
		}
	}
	for group, item := range h.batch.latest {
		h.noteIfRead(group, item)
	}
	return h
}

func (h *History) noteIfRead(group store.Group, item *model.Notification) {
	box, newest := h.batch.tx.Inboxes.Get(item.UserID), h.newestRead[group]
	if box != nil && box.IsRead(item) && !item.Dismissed && (newest == nil || item.Seq > newest.Seq) {
		h.newestRead[group] = item
	}
}

// IsRemoved reports whether something that the notification names has since been removed or deleted.
func (h *History) IsRemoved(p *PastNotification) bool {
	return isRemoved(h.batch.tx, p.Ref(), p.delivery.Time)
}

// Add puts the notification's actor in an item. It reports false if the inbox knows of the activity
// already, even as one that was dismissed or taken back.
func (h *History) Add(p *PastNotification) bool {
	tx, d := h.batch.tx, &p.delivery
	if h.batch.unlikedLater(d) {
		return false
	}
	record := h.batch.record(d.key(), d)
	if record == nil || d.declared == nil && (record.Active || record.Away) {
		return false
	}
	choose := h.batch.itemFor
	if p.read {
		choose = h.readItemFor
	}
	item, _ := h.batch.place(record, d, choose)
	updateAway(tx, item)
	updateActor(tx, record)
	return true
}

// readItemFor returns the item that a new actor joins who is read already. A group's unread item stays its
// latest, for live actors to join.
func (h *History) readItemFor(box *model.Inbox, d *plannedDelivery) *model.Notification {
	b := &h.batch
	group := b.groupOf(d)
	item := h.newestRead[group]
	switch {
	case item != nil:
	case box.Joinable(b.latest[group]):
		item = b.newItem(box, d)
	default:
		item = b.itemFor(box, d)
	}
	if d.Kind.Grouped() {
		h.newestRead[group] = item
	}
	box.MarkRead(item) // Its next seq is above any watermark that made it read.
	return item
}
