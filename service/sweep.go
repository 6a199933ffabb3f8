package service

import (
	"tidings/internal/store"
	"tidings/model"
)

// itemWalk goes through the items of a user, on a post, or in some runs of the index of subjects.
type itemWalk struct {
	UserID model.ID
	PostID model.ID
	Runs   []subjectRun `json:",omitempty"`
	After  model.NotificationKey
}

type subjectRun struct {
	model.Subject
	Latest bool
}

func itemsOn(id model.ID, kinds ...model.SubjectKind) (w itemWalk) {
	for _, kind := range kinds {
		subject := model.Subject{Kind: kind, SubjectID: id}
		// An item only ever stops being the latest, so in this order none slips between the runs.
		if w.Runs = append(w.Runs, subjectRun{subject, true}); kind.Grouped() {
			w.Runs = append(w.Runs, subjectRun{subject, false})
		}
	}
	return w
}

func itemsOnComment(id model.ID) itemWalk {
	return itemsOn(id, model.KindComment, model.KindCommentLikes)
}

// next returns a chunk of the items, with their inboxes locked, and reports whether it was the last.
func (w *itemWalk) next(tx *store.Tx) (items []*model.Notification, done bool) {
	var keys []model.NotificationKey
	switch {
	case w.UserID != 0:
		keys = tx.ItemsOf(w.UserID, w.After.ID, chunk)
	case w.PostID != 0:
		keys = tx.ItemsOnPost(w.PostID, w.After, chunk)
	default:
		for len(w.Runs) > 0 && len(keys) < chunk {
			if keys = append(keys, tx.ItemsOnSubject(w.Runs[0].Subject, w.Runs[0].Latest, w.After, chunk-len(keys))...); len(keys) < chunk {
				w.Runs, w.After = w.Runs[1:], model.NotificationKey{}
			}
		}
	}
	if done = len(keys) < chunk; !done {
		w.After = keys[len(keys)-1]
	}
	return lockItems(tx, keys), done
}

// recheck removes the items that may no longer stand.
type recheck struct{ Items itemWalk }

func (*recheck) spec() spec { return spec{name: "recheck", scope: prunesInboxes} }

func (r *recheck) step(_ *Service, tx *store.Tx) (bool, error) {
	items, done := r.Items.next(tx)
	for item := range fallen(tx, items) {
		tx.Inbox(item.UserID).Dismiss(item)
	}
	return done, nil
}

// reword has the streams that show a comment send a summary, so that open lists read its new excerpt.
type reword struct {
	CommentID model.ID
	Excerpt   int64 // A digest, since a job must not outlive a deletion with the text.
	Items     itemWalk
}

func rewording(comment *model.Comment) *reword {
	words, _ := digest([]byte(excerpt(comment.Content)))
	return &reword{CommentID: comment.ID, Excerpt: words, Items: itemsOnComment(comment.ID)}
}

func (*reword) spec() spec { return spec{name: "reword", scope: touchesInboxes} }

// step gives way to the task of a later edit, so a run of edits costs about as much as one.
func (r *reword) step(_ *Service, tx *store.Tx) (bool, error) {
	if comment := tx.Comments.Get(r.CommentID); comment == nil || rewording(comment).Excerpt != r.Excerpt {
		return true, nil
	}
	items, done := r.Items.next(tx)
	for _, item := range items {
		if !item.Hidden {
			tx.Inbox(item.UserID).Version++
		}
	}
	return done, nil
}

// lockItems locks the inboxes of the items, and returns those that still exist.
func lockItems(tx *store.Tx, keys []model.NotificationKey) []*model.Notification {
	for _, key := range keys {
		tx.Inboxes.Want(key.UserID)
	}
	return tx.Notifications.GetAll(keys)
}

// retract takes the actors of the notices out of their items, where only is true of the notice.
func retract(tx *store.Tx, keys []model.NoticeKey, only func(*model.Notice) bool) {
	for _, key := range keys {
		tx.Inboxes.Want(key.UserID)
	}
	notices := tx.Notices.GetAll(keys)
	tx.Notifications.GetAll(each(notices, itemOf))
	for _, notice := range notices {
		if item := tx.Notifications.Get(itemOf(notice)); item != nil && notice.Active && only(notice) {
			tx.Inbox(notice.UserID).Leave(item)
			notice.Active = false
		}
	}
}

// muteSweep takes a muted user out of the items that they had joined by the time of the mute.
type muteSweep struct {
	After   model.NoticeKey
	Through int64
}

func (*muteSweep) spec() spec { return spec{name: "mute", scope: prunesInboxes} }

func (m *muteSweep) step(_ *Service, tx *store.Tx) (bool, error) {
	keys := tx.NoticesBetween(m.After, chunk)
	retract(tx, keys, func(notice *model.Notice) bool { return notice.Seq <= m.Through })
	if len(keys) < chunk {
		return true, nil
	}
	m.After = keys[len(keys)-1]
	return false, nil
}
