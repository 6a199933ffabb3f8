package store

import (
	"tidings/model"
)

// RemoveThrough raises an entity's Tombstone.RemovedThrough to a time, in one statement, since no lock
// guards that column. A Tx that has already read the tombstone does not see the change.
func (tx *Tx) RemoveThrough(entity model.Entity, at model.Time) {
	const later = "removed_through = CASE WHEN tombstones.removed_through < excluded.removed_through" +
		" THEN excluded.removed_through ELSE tombstones.removed_through END"
	row := &model.Tombstone{Entity: entity, RemovedThrough: at}
	tx.noteChange(scopeTombstone.ofEntity(entity))
	insert(&tx.pipeline, shapeOf[model.Tombstone]().columns, []*model.Tombstone{row}, tx.dialect.upsert(later))
}
