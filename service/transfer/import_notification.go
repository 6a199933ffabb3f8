package transfer

import (
	"cmp"
	"context"
	"maps"
	"strconv"
	"strings"

	"tidings/event"
	"tidings/internal/store"
	"tidings/internal/userjson"
	"tidings/model"
	"tidings/service/inbox"
	"tidings/service/internal/validate"
)

// notificationLine is a notification that the forum gave before it had Tidings.
type notificationLine struct {
	commonFields
	// ID is the forum's own. It tells apart notifications that name nothing else which would.
	ID            model.ID          `json:"id"`
	UserID        model.ID          `json:"userId"`
	Type          string            `json:"type"`
	ActorID       userjson.IDOrNone `json:"actorId"`
	EntityType    userjson.IDOrNone `json:"entityType"`
	EntityID      userjson.IDOrNone `json:"entityId"`
	PostID        userjson.IDOrNone `json:"postId"`
	CommentID     userjson.IDOrNone `json:"commentId"`
	CommentSource string            `json:"commentSource"`
	Data          event.Data        `json:"data"`
	Read          userjson.Switch   `json:"read"`
	past          *inbox.PastNotification
}

func (l *notificationLine) check(c checker) error {
	err := cmp.Or(requiredID("id", l.ID), requiredID("userId", l.UserID), validate.Required("type", l.Type), l.commonFields.check(c))
	switch {
	case err != nil:
		return err
	case l.at == 0:
		return validate.Missing("createdAt")
	case l.CommentSource != "" && l.CommentSource != event.Source:
		return badLine("commentSource is %.40q: use %q for a comment that Tidings keeps, and leave it out for the forum's own", l.CommentSource, event.Source)
	}
	l.past, err = c.types.PastNotification(l.event(), bool(l.Read))
	return err
}

// event returns the event that would have caused the notification.
func (l *notificationLine) event() event.Event {
	data := event.Data{}
	maps.Copy(data, l.Data)
	if l.PostID != 0 {
		data.SetID(event.PostID, int64(l.PostID))
	}
	if l.CommentID != 0 {
		data.SetID(event.CommentID, int64(l.CommentID))
	}
	if l.CommentSource != "" {
		data[event.CommentSource] = strconv.AppendQuote(nil, l.CommentSource)
	}
	e := event.Event{
		ID: "import/" + l.ID.String(), Time: l.at.Std(), Topic: strings.ToLower(l.Type), UserID: int64(l.ActorID),
		EntityType: int(l.EntityType), EntityID: int64(l.EntityID), EntityUserID: int64(l.UserID), Data: data,
	}
	if e.Topic == event.Follow { // Its entity can only be the recipient.
		e.EntityType, e.EntityID = cmp.Or(e.EntityType, event.EntityUser), cmp.Or(e.EntityID, e.EntityUserID)
	}
	return e
}

// preload leaves the rest to inbox.LoadHistory, which reads for the whole batch.
func (l *notificationLine) preload(tx *store.Tx) { tx.Inboxes.Preload(l.UserID) }

func (l *notificationLine) apply(_ *store.Tx, h *importState) (outcome, error) {
	switch comment := l.past.Ref().CommentID; {
	case l.ActorID.ID() == l.UserID, l.at < h.expiredBefore:
		return lineLeftOut, nil
	case h.conflicts[model.EntityComment.Of(comment)]:
		return 0, errConflict(comment)
	case h.history.IsRemoved(l.past):
		return lineDeleted, nil
	}
	h.named = append(h.named, l.past.Ref())
	if added := h.history.Add(l.past); added {
		return lineAdded, nil
	}
	return linePresent, nil
}

// oldestFirst sorts notification lines by their date, and then by their id. It keeps each user's together,
// so that a batch locks few inboxes.
func (im *importer) oldestFirst(ctx context.Context, unsorted lineSource) lineSource {
	return func(visit lineVisitor) error {
		return store.WithSorter(ctx, func(sorter *store.Sorter) error {
			err := unsorted(func(l line, text []byte) error {
				r, _ := decodeLine(text, notificationStage, im.checker)
				n, valid := r.(*notificationLine)
				if !valid {
					return visit(l, text) // It will be rejected, so its turn does not matter.
				}
				return sorter.Add(store.SortKey{int64(n.UserID), int64(n.at), int64(n.ID), l.number}, text)
			})
			if err != nil {
				return err
			}
			return sorter.Each(ctx, func(key store.SortKey, text []byte) error { return visit(line{number: key[3]}, text) })
		})
	}
}
