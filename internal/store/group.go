package store

import (
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"tidings/model"
)

// GroupState returns what is remembered of a group, or nil. In a write it is locked.
func (tx *Tx) GroupState(name string) *model.GroupState { return named[model.GroupState](tx, name) }

// AddGroupState stores a group's state, unless it has one.
func (tx *Tx) AddGroupState(state *model.GroupState) {
	insert(&tx.pipeline, shapeOf[model.GroupState]().columns, []*model.GroupState{state}, tx.dialect.orSkip("name"))
}

// SaveGroupState stores a group's state.
func (tx *Tx) SaveGroupState(state *model.GroupState) {
	columns := shapeOf[model.GroupState]().columns
	insert(&tx.pipeline, columns, []*model.GroupState{state}, tx.dialect.upsert(replacing(columns[1:])))
}

// named returns the row that has a name, or nil. In a write it is locked.
func named[R any](tx *Tx, name string) *R {
	var row R
	found := tx.orm(func(db *gorm.DB) *gorm.DB {
		if tx.writing {
			db = db.Clauses(clause.Locking{Strength: clause.LockingStrengthUpdate})
		}
		return db.Where("name = ?", name).Limit(1).Find(&row)
	})
	if found == 0 {
		return nil
	}
	return &row
}
