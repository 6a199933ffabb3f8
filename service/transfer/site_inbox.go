package transfer

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"tidings/internal/store"
	"tidings/model"
	"tidings/service/forum"
	"tidings/service/inbox"
	"tidings/service/internal/validate"
)

// An inbox takes three kinds of line: its marks, its items, and the deliveries that put actors in them.
// Ids and seqs are kept, so that clients' cursors stay valid. Two inboxes therefore cannot be merged.

func preloadInbox(tx *store.Tx, user model.ID) {
	if user != 0 {
		tx.Inboxes.Preload(user)
		tx.Tombstones.Preload(model.EntityUser.Of(user))
	}
}

// inboxConflict rejects a line, and with it the rest of that user's inbox.
func (h *importState) inboxConflict(user model.ID) error {
	h.conflicts[model.EntityUser.Of(user)] = true
	return model.Errorf(model.Conflict, "inbox_taken", "userId %d has other notifications in the database: %s", user, moveIntoEmpty)
}

// checkPlace refuses an item's id or seq that its inbox has yet to give, and so would give again.
func (h *importState) checkPlace(tx *store.Tx, item model.NotificationKey, seq int64) error {
	if h.conflicts[model.EntityUser.Of(item.UserID)] {
		return h.inboxConflict(item.UserID)
	}
	box := cmp.Or(tx.Inboxes.Get(item.UserID), &model.Inbox{UserID: item.UserID})
	if seq > box.Seq || item.ID >= box.NextID() {
		return badLine("seq or the item's id is past the end of user %d's inbox: its inbox line is missing or was rejected", item.UserID)
	}
	return nil
}

type inboxLine struct {
	kindField
	UserID      model.ID             `json:"userId"`
	Seq         int64                `json:"seq"`
	SeenThrough int64                `json:"seenThrough,omitzero"`
	ReadThrough map[model.Type]int64 `json:"readThrough,omitempty"`
}

func exportInbox(box model.Inbox, names map[model.TypeNumber]model.Type) inboxLine {
	line := inboxLine{inboxStage.kindField(), box.UserID, box.Seq, box.SeenThrough, map[model.Type]int64{}}
	for number, tally := range box.Tallies.All() {
		if tally.ReadThrough > 0 {
			line.ReadThrough[names[number]] = tally.ReadThrough
		}
	}
	return line
}

// maxSeq keeps seqs exact in JavaScript, and the ids that are made from them in range.
const maxSeq = 1 << 52

func checkSeq(field string, seq, lowest, highest int64) error {
	if seq < lowest || seq > highest {
		return badLine("%s must be from %d to %d", field, lowest, highest)
	}
	return nil
}

func (l *inboxLine) check(checker) error {
	err := cmp.Or(
		requiredID("userId", l.UserID), checkSeq("seq", l.Seq, 1, maxSeq), checkSeq("seenThrough", l.SeenThrough, 0, l.Seq),
		validate.Count("readThrough", len(l.ReadThrough), model.MaxTypes),
	)
	for name, through := range l.ReadThrough {
		err = cmp.Or(err, checkName("readThrough", string(name)), checkSeq("readThrough", through, 0, l.Seq))
	}
	return err
}

func (l *inboxLine) preload(tx *store.Tx) { preloadInbox(tx, l.UserID) }

func (l *inboxLine) apply(tx *store.Tx, h *importState) (outcome, error) {
	switch stored := tx.Inboxes.Get(l.UserID); {
	case isErased(tx, l.UserID):
		return lineDeleted, nil
	case stored == nil || stored.Seq == 0:
	case stored.Seq < l.Seq:
		return 0, h.inboxConflict(l.UserID)
	default: // If it is another inbox, its first item will show that.
		return linePresent, nil
	}
	readThrough := map[model.TypeNumber]int64{}
	for _, name := range slices.Sorted(maps.Keys(l.ReadThrough)) {
		number, err := h.numbering.Number(name)
		if err != nil {
			return 0, err
		}
		readThrough[number] = l.ReadThrough[name]
	}
	inbox.ImportMarks(tx.Inbox(l.UserID), l.Seq, l.SeenThrough, readThrough)
	return lineAdded, nil
}

// subjectFields is a model.Subject. The numbers of its kinds are the same in every database.
type subjectFields struct {
	SubjectKind model.SubjectKind `json:"subjectKind"`
	SubjectID   model.ID          `json:"subjectId"`
}

func (f subjectFields) check() error {
	if base := f.SubjectKind.Base(); base < model.KindPostLikes || base > model.KindDeclaredEvent {
		return badLine("subjectKind %d is unknown: import the file with the version that exported it, or a later one", f.SubjectKind)
	}
	return requiredID("subjectId", f.SubjectID)
}

// itemLine does not say whether the item is put away, which follows from the other lines.
type itemLine struct {
	kindField
	UserID model.ID   `json:"userId"`
	ID     model.ID   `json:"id"`
	Seq    int64      `json:"seq"`
	Type   model.Type `json:"type"`
	subjectFields
	EntityType model.EntityType `json:"entityType,omitzero"`
	EntityID   model.ID         `json:"entityId,omitzero"`
	PostID     model.ID         `json:"postId,omitzero"`
	CommentID  model.ID         `json:"commentId,omitzero"`
	ActorID    model.ID         `json:"actorId,omitzero"`
	Latest     bool             `json:"latest,omitzero"`
	MarkedRead bool             `json:"markedRead,omitzero"`
	Dismissed  bool             `json:"dismissed,omitzero"`
	CreatedAt  model.Time       `json:"createdAt"`
	UpdatedAt  model.Time       `json:"updatedAt"`
	// item lacks its type's number.
	item model.Notification
}

func exportItem(n model.Notification, name model.Type) itemLine {
	return itemLine{
		kindField: itemStage.kindField(), UserID: n.UserID, ID: n.ID, Seq: n.Seq, Type: name, subjectFields: subjectFields{n.Kind, n.SubjectID},
		EntityType: n.EntityType, EntityID: n.EntityID, PostID: n.PostID, CommentID: n.CommentID, ActorID: n.ActorID,
		Latest: n.Latest, MarkedRead: n.MarkedRead, Dismissed: n.Dismissed, CreatedAt: n.CreatedAt, UpdatedAt: n.UpdatedAt,
	}
}

func (l *itemLine) check(c checker) error {
	l.item = model.Notification{
		NotificationKey: model.NotificationKey{UserID: l.UserID, ID: l.ID}, Subject: model.Subject{Kind: l.SubjectKind, SubjectID: l.SubjectID},
		Seq: l.Seq, EntityType: l.EntityType, EntityID: l.EntityID, PostID: l.PostID, CommentID: l.CommentID, ActorID: l.ActorID,
		Latest: l.Latest, MarkedRead: l.MarkedRead, Dismissed: l.Dismissed, CreatedAt: l.CreatedAt, UpdatedAt: l.UpdatedAt,
	}
	return cmp.Or(
		requiredID("userId", l.UserID), requiredID("id", l.ID), checkSeq("seq", l.Seq, 1, maxSeq), checkName("type", string(l.Type)),
		l.subjectFields.check(), c.checkPast("createdAt", l.CreatedAt), c.checkPast("updatedAt", l.UpdatedAt),
	)
}

func (l *itemLine) preload(tx *store.Tx) { inbox.PreloadItem(tx, &l.item) }

func (l *itemLine) apply(tx *store.Tx, h *importState) (outcome, error) {
	if isErased(tx, l.UserID) {
		return lineDeleted, nil
	}
	if err := h.checkPlace(tx, l.item.Key(), l.Seq); err != nil {
		return 0, err
	}
	switch stored, ref := tx.Notifications.Get(l.item.Key()), inbox.ItemRef(&l.item); {
	case stored != nil && (stored.Subject != l.item.Subject || stored.CreatedAt != l.CreatedAt):
		return 0, h.inboxConflict(l.UserID)
	case stored != nil:
		return linePresent, nil
	case h.conflicts[model.EntityComment.Of(ref.CommentID)]:
		return 0, errConflict(ref.CommentID)
	case h.conflicts[model.EntityAnnouncement.Of(ref.AnnouncementID)]:
		return 0, errAnnouncementConflict(ref.AnnouncementID)
	}
	number, err := h.numbering.Number(l.Type)
	if err != nil {
		return 0, err
	}
	item := l.item
	item.Type = number
	inbox.ImportItem(tx, item, h.actors[item.Key()])
	if !tx.Notifications.Get(item.Key()).Dismissed { // An export holds no excerpts of the forum's own comments.
		h.named = append(h.named, inbox.ItemRef(&item))
	}
	return lineAdded, nil
}

// deliveryLine is one actor's activity as it reached one user. If it is neither active nor away, it was
// kept out or taken back, and only keeps its event from notifying again.
type deliveryLine struct {
	kindField
	UserID  model.ID `json:"userId,omitzero"`
	ActorID model.ID `json:"actorId,omitzero"`
	subjectFields
	ItemID    model.ID        `json:"itemId,omitzero"`
	Seq       int64           `json:"seq,omitzero"`
	Active    bool            `json:"active,omitzero"`
	Away      bool            `json:"away,omitzero"`
	EventTime model.Time      `json:"eventTime"`
	Data      json.RawMessage `json:"data,omitempty"`
	record    model.Delivery
}

func exportDelivery(d model.Delivery) deliveryLine {
	return deliveryLine{
		kindField: deliveryStage.kindField(), UserID: d.UserID, ActorID: d.ActorID, subjectFields: subjectFields{d.Kind, d.SubjectID},
		ItemID: d.NotificationID, Seq: d.Seq, Active: d.Active, Away: d.Away, EventTime: d.EventTime,
		Data: json.RawMessage(d.Data),
	}
}

func (l *deliveryLine) check(c checker) error {
	l.record = model.Delivery{
		DeliveryKey:    model.DeliveryKey{ActorID: l.ActorID, UserID: l.UserID, Kind: l.SubjectKind, SubjectID: l.SubjectID},
		NotificationID: l.ItemID, Seq: l.Seq, Active: l.Active, Away: l.Away, EventTime: l.EventTime, Data: string(l.Data),
	}
	switch {
	case l.Active && l.Away:
		return badLine("active and away cannot both be true")
	case len(l.Data) > inbox.MaxData, len(l.Data) > 0 && l.Data[0] != '{':
		return badLine("data must be a JSON object of 4 KiB at most")
	}
	return cmp.Or(l.subjectFields.check(), checkSeq("seq", l.Seq, 0, maxSeq), c.checkPast("eventTime", l.EventTime))
}

func (l *deliveryLine) preload(tx *store.Tx) { inbox.PreloadDelivery(tx, &l.record) }

func (l *deliveryLine) apply(tx *store.Tx, h *importState) (outcome, error) {
	if isErased(tx, l.UserID, l.ActorID) {
		return lineDeleted, nil
	}
	if err := h.checkPlace(tx, model.NotificationKey{UserID: l.UserID, ID: l.ItemID}, l.Seq); err != nil {
		return 0, err
	}
	if tx.Deliveries.Get(l.record.Key()) != nil {
		return linePresent, nil
	}
	inbox.ImportDelivery(tx, l.record)
	if l.Active {
		h.named = append(h.named, forum.Ref{UserID: l.UserID, ActorID: l.ActorID})
	}
	return lineAdded, nil
}
