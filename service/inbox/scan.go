package inbox

import (
	"tidings/internal/slicesx"
	"tidings/internal/store"
	"tidings/internal/task"
	"tidings/model"
)

// itemScan goes through the items of a user, of a post, or on some subjects. Tasks store it as JSON.
type itemScan struct {
	UserID   model.ID
	PostID   model.ID
	Subjects []subjectRange `json:"Runs,omitempty"`
	After    model.NotificationKey
}

// subjectRange is a range of the index of subjects: either the latest items on a subject, or the rest.
type subjectRange struct {
	model.Subject
	Latest bool
}

// commentKinds are those whose subject is the id of a comment, if the item is about one.
var commentKinds = []model.SubjectKind{model.KindComment, model.KindCommentLikes, model.KindDeclared, model.KindDeclaredGroup}

// scanOf returns a scan of the items about an entity. For a user, it scans their inbox.
func scanOf(entity model.Entity) itemScan {
	switch id := entity.EntityID; entity.EntityType {
	case model.EntityUser:
		return itemScan{UserID: id}
	case model.EntityPost:
		return itemScan{PostID: id}
	case model.EntityComment:
		return scanSubjects(id, commentKinds...)
	case model.EntityForeignComment:
		return scanSubjects(id, slicesx.Map(commentKinds, func(k model.SubjectKind) model.SubjectKind { return k | model.ForeignComment })...)
	default:
		return scanSubjects(id, model.KindAnnouncement)
	}
}

func scanSubjects(id model.ID, kinds ...model.SubjectKind) (scan itemScan) {
	for _, kind := range kinds {
		subject := model.Subject{Kind: kind, SubjectID: id}
		// An item only ever stops being the latest, so in this order none slips between the two ranges.
		scan.Subjects = append(scan.Subjects, subjectRange{subject, true})
		if kind.Grouped() {
			scan.Subjects = append(scan.Subjects, subjectRange{subject, false})
		}
	}
	return scan
}

// next returns the next items, with their inboxes locked, and reports whether they were the last.
func (s *itemScan) next(tx *store.Tx) (items []*model.Notification, done bool) {
	var keys []model.NotificationKey
	switch {
	case s.UserID != 0:
		keys = tx.ItemsOf(s.UserID, s.After.ID, task.RowsPerStep)
	case s.PostID != 0:
		keys = tx.ItemsOnPost(s.PostID, s.After, task.RowsPerStep)
	default:
		keys = s.nextOnSubjects(tx)
	}
	done = len(keys) < task.RowsPerStep
	if !done {
		s.After = keys[len(keys)-1]
	}
	return tx.LockItems(keys), done
}

func (s *itemScan) nextOnSubjects(tx *store.Tx) (keys []model.NotificationKey) {
	for len(s.Subjects) > 0 {
		current := s.Subjects[0]
		keys = append(keys, tx.ItemsOnSubject(current.Subject, current.Latest, s.After, task.RowsPerStep-len(keys))...)
		if len(keys) == task.RowsPerStep {
			break
		}
		s.Subjects, s.After = s.Subjects[1:], model.NotificationKey{}
	}
	return keys
}
