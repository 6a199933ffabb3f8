package store

import (
	"cmp"

	"gorm.io/gorm"

	"tidings/model"
)

// Cursors returns every group's cursor, by name.
func (tx *Tx) Cursors() (cursors []model.Cursor) {
	tx.orm(func(db *gorm.DB) *gorm.DB { return db.Order("name").Find(&cursors) })
	return cursors
}

// Cursor returns a group's cursor, or nil. In a write it is locked.
func (tx *Tx) Cursor(name string) *model.Cursor { return named[model.Cursor](tx, name) }

// LockCursor returns a group's cursor, locked. A new group's starts at the position.
func (tx *Tx) LockCursor(name string, position int64) *model.Cursor {
	fresh := &model.Cursor{Name: name, Position: position}
	// A row that does not exist cannot be locked, and two first members would both take the lease.
	insert(&tx.pipeline, shapeOf[model.Cursor]().columns, []*model.Cursor{fresh}, tx.dialect.orSkip("name"))
	return cmp.Or(tx.Cursor(name), fresh)
}

// SaveCursor stores a cursor.
func (tx *Tx) SaveCursor(cursor *model.Cursor) {
	columns := shapeOf[model.Cursor]().columns
	insert(&tx.pipeline, columns, []*model.Cursor{cursor}, tx.dialect.upsert(replacing(columns[1:])))
}
