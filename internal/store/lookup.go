package store

import (
	"gorm.io/gorm"

	"tidings/model"
)

// No lock guards the lookups, so each change is one statement that reads nothing first. A Tx that has
// already read a lookup does not see the change.

// RequestLookups marks the entities as pending, and puts them at the end of the queue in the order given.
// A delivery calls it once it holds its inboxes.
func (tx *Tx) RequestLookups(entities []model.Entity) {
	now, rows := model.Now(), make([]*model.Lookup, len(entities))
	for i, entity := range entities {
		tx.noteChange(scopeLookup.ofEntity(entity))
		rows[i] = &model.Lookup{Entity: entity, Pending: true, RequestedAt: now + model.Time(i)}
	}
	tx.sync()
	s := shapeOf[model.Lookup]()
	insert(&tx.pipeline, s.columns, byKey(s, rows), tx.dialect.upsert("pending = 1, requested_at = excluded.requested_at"))
}

// PendingLookups returns the start of the queue.
func (tx *Tx) PendingLookups(limit int) (lookups []model.Lookup) {
	tx.orm(func(db *gorm.DB) *gorm.DB {
		return tx.from(db, "lookups", "lookups_by_request").Where("pending = 1").Order("requested_at").Limit(limit).Find(&lookups)
	})
	return lookups
}

// LastPendingRequest returns the time of the request at the end of the queue, or 0.
func (tx *Tx) LastPendingRequest() (at model.Time) {
	tx.orm(func(db *gorm.DB) *gorm.DB {
		return tx.from(db, "lookups", "lookups_by_request").Select("requested_at").Where("pending = 1").Order("requested_at DESC").Limit(1).Scan(&at)
	})
	return at
}

// FinishLookups stores the excerpts of answered lookups. One that has been requested again meanwhile stays
// pending, since the answer may be older than what prompted that request.
func (tx *Tx) FinishLookups(answered []model.Lookup) {
	tx.sync()
	for _, l := range answered {
		tx.noteChange(scopeLookup.ofEntity(l.Entity))
		tx.queue(statement{
			sql:  numbers("UPDATE lookups SET pending = requested_at <> %d, excerpt = ? WHERE entity_type = %d AND entity_id = %d", l.RequestedAt, l.EntityType, l.EntityID),
			args: []any{l.Excerpt},
		})
	}
}

// ForgetLookup deletes a lookup, with its excerpt.
func (tx *Tx) ForgetLookup(entity model.Entity) {
	tx.noteChange(scopeLookup.ofEntity(entity))
	tx.queue(statement{sql: numbers("DELETE FROM lookups WHERE entity_type = %d AND entity_id = %d", entity.EntityType, entity.EntityID)})
}
