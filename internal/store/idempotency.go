package store

import (
	"gorm.io/gorm"

	"tidings/model"
)

// ExpireIdempotencyKeys deletes some records older than a time, and reports whether there may be more.
func (tx *Tx) ExpireIdempotencyKeys(before model.Time) (more bool) {
	const limit = 1000
	old := find(&tx.IdempotencyRecords, "receipts_by_age", func(db *gorm.DB) *gorm.DB {
		return db.Where("created_at < ?", before).Limit(limit)
	})
	for _, record := range old {
		tx.IdempotencyRecords.Delete(record.Key())
	}
	return len(old) == limit
}
