package forum

import (
	"tidings/internal/store"
	"tidings/internal/task"
	"tidings/model"
	"tidings/service/internal/idempotency"
)

// The forum asks for these tasks, and package inbox runs them.

// VisibilityChange asks that the items about an entity be checked again, because it was deleted or is
// now shown to other people. For a user, those are the items in their inbox.
type VisibilityChange struct {
	Entity model.Entity `json:",omitzero"`
}

// Spec implements task.Request.
func (VisibilityChange) Spec() task.Spec { return task.Spec{Name: "recheck", Kind: task.SweepsInboxes} }

// ActorChange asks that what a user did be checked again in all inboxes, as after a suspension.
type ActorChange struct {
	ActorID model.ID `json:",omitzero"`
}

// Spec implements task.Request.
func (ActorChange) Spec() task.Spec { return task.Spec{Name: "mute", Kind: task.SweepsInboxes} }

// TextChange asks that the open lists which show a comment be refreshed.
type TextChange struct {
	CommentID model.ID
	// Digest tells this text from a later one. A job may outlive the comment, so it must not hold the text.
	Digest int64 `json:"Excerpt"`
}

// Spec implements task.Request.
func (TextChange) Spec() task.Spec { return task.Spec{Name: "reword", Kind: task.TouchesInboxes} }

// Erasure asks that a user be removed from all inboxes, and that their own be deleted.
type Erasure struct {
	UserID model.ID
}

// Spec implements task.Request.
func (Erasure) Spec() task.Spec { return task.Spec{Name: "erase-notices", Kind: task.SweepsInboxes} }

func textChangeOf(comment *model.Comment) TextChange {
	digest, _ := idempotency.Digest([]byte(comment.Content))
	return TextChange{CommentID: comment.ID, Digest: digest}
}

// MarkDeleted leaves a tombstone for a deleted entity, and has the items about it removed. It reports
// false if that was done before.
func MarkDeleted(tx *store.Tx, entity model.Entity) bool {
	if IsDeleted(tx, entity) {
		return false
	}
	tx.Tombstones.Ensure(model.Tombstone{Entity: entity}).Permanent = true
	if entity.EntityType == model.EntityUser {
		task.Enqueue(tx, Erasure{UserID: entity.EntityID})
	} else {
		task.Enqueue(tx, VisibilityChange{entity})
	}
	return true
}

// IsDeleted reports whether an entity has been deleted for good.
func IsDeleted(tx *store.Tx, entity model.Entity) bool {
	return removedThrough(tx, entity) == model.Forever
}

func removedThrough(tx *store.Tx, entity model.Entity) model.Time {
	if entity.EntityID == 0 {
		return 0
	}
	switch tombstone := tx.Tombstones.Get(entity); {
	case tombstone == nil:
		return 0
	case tombstone.Permanent:
		return model.Forever
	default:
		return tombstone.RemovedThrough
	}
}
