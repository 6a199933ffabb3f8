package inbox

import (
	"tidings/internal/store"
	"tidings/internal/task"
	"tidings/model"
	"tidings/service/forum"
)

// applyDeletions handles delete events. One removes the items about its entity and blocks earlier events
// about it, but is not final: forums also send it for a post that they may restore. What the forum has
// registered is left alone.
//
// Call it before the transaction reads any tombstone.
func applyDeletions(tx *store.Tx, deletions []activity) {
	for _, a := range deletions {
		tx.RemoveThrough(a.Entity, a.Time)
		tx.Tombstones.Preload(a.Entity)
	}
	for _, a := range deletions {
		// A final deletion, which also fires this event, has queued its own sweep.
		if !forum.IsDeleted(tx, a.Entity) {
			sweepRemoved(tx, a.Entity)
		}
	}
}

func sweepRemoved(tx *store.Tx, entity model.Entity) {
	task.Enqueue(tx, forum.VisibilityChange{Entity: entity})
	if entity.EntityType == model.EntityUser {
		task.Enqueue(tx, forum.ActorChange{ActorID: entity.EntityID})
	}
}
