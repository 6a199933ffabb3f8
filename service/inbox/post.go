package inbox

import (
	"cmp"
	"slices"

	"tidings/internal/store"
	"tidings/internal/task"
	"tidings/model"
	"tidings/service"
)

// maxItemsOnPost bounds the items that a list filtered by post looks at. The index of posts is not in
// seq order, and keeping it so would slow every like.
const maxItemsOnPost = 1000

// entriesOnPost returns those of the user's newest items on a post that pass the filter, highest seq first.
func (s *Service) entriesOnPost(tx *store.Tx, box *model.Inbox, f Filter) (entries []store.IndexEntry) {
	for _, item := range tx.NewestItemsOnPost(box.UserID, f.PostID, service.End, maxItemsOnPost) {
		if !item.Hidden && s.hasType(f, item.Type) && (!f.Unread || !box.IsRead(item)) {
			entries = append(entries, store.IndexEntry{NotificationKey: item.NotificationKey, Type: item.Type, Seq: item.Seq})
		}
	}
	slices.SortFunc(entries, func(a, b store.IndexEntry) int { return cmp.Compare(b.Seq, a.Seq) })
	return entries
}

// readPost marks a user's items on a post as read, the newest first. Those that came or grew after
// Through stay unread.
type readPost struct {
	UserID, PostID model.ID
	Through        int64
	// Type, if set, leaves other types as they are.
	Type   *model.TypeNumber
	Before model.ID
}

func (*readPost) Spec() task.Spec { return task.Spec{Name: "read-post", Kind: task.TouchesInboxes} }

func (r *readPost) Step(tx *store.Tx) (bool, error) {
	box := tx.Inboxes.Get(r.UserID)
	if box == nil {
		return true, nil // The user has been erased.
	}
	items := tx.NewestItemsOnPost(r.UserID, r.PostID, r.Before, task.RowsPerStep)
	for _, item := range items {
		if item.Seq <= r.Through && !box.IsRead(item) && (r.Type == nil || *r.Type == item.Type) {
			box.MarkRead(item)
		}
		r.Before = item.ID
	}
	return len(items) < task.RowsPerStep, nil
}
