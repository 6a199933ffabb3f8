package service

import (
	"tidings/internal/store"
	"tidings/model"
)

// recheck removes the items that may no longer stand, from among those of a user, on a post, or in
// some runs of the index of subjects.
type recheck struct {
	UserID model.ID
	PostID model.ID
	Runs   []subjectRun `json:",omitempty"`
	// Reworded says that the items show new text, so open lists of them should be read again.
	Reworded bool `json:",omitempty"`
	After    model.NotificationKey
}

type subjectRun struct {
	model.Subject
	Latest bool
}

func runsOn(id model.ID, kinds ...model.SubjectKind) (runs []subjectRun) {
	for _, kind := range kinds {
		subject := model.Subject{Kind: kind, SubjectID: id}
		// An item only ever stops being the latest, so in this order none slips between the runs.
		if runs = append(runs, subjectRun{subject, true}); kind.Grouped() {
			runs = append(runs, subjectRun{subject, false})
		}
	}
	return runs
}

func runsOnComment(id model.ID) []subjectRun {
	return runsOn(id, model.KindComment, model.KindCommentLikes)
}

func (*recheck) spec() spec { return spec{name: "recheck", scope: prunesInboxes} }

func (r *recheck) step(_ *Service, tx *store.Tx) (bool, error) {
	var keys []model.NotificationKey
	switch {
	case r.UserID != 0:
		keys = tx.ItemsOf(r.UserID, r.After.ID, chunk)
	case r.PostID != 0:
		keys = tx.ItemsOnPost(r.PostID, r.After, chunk)
	default:
		for len(r.Runs) > 0 && len(keys) < chunk {
			if keys = append(keys, tx.ItemsOnSubject(r.Runs[0].Subject, r.Runs[0].Latest, r.After, chunk-len(keys))...); len(keys) < chunk {
				r.Runs, r.After = r.Runs[1:], model.NotificationKey{}
			}
		}
	}
	items := lockItems(tx, keys)
	gone := fallen(tx, items)
	for _, item := range items {
		if box := tx.Inbox(item.UserID); gone[item] {
			box.Dismiss(item)
		} else if r.Reworded && !item.Hidden {
			box.Version++
		}
	}
	if len(keys) < chunk {
		return true, nil
	}
	r.After = keys[len(keys)-1]
	return false, nil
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
