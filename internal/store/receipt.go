package store

import (
	"gorm.io/gorm"

	"tidings/model"
)

// ExpireReceipts deletes some receipts older than a time, and reports whether there may be more.
func (tx *Tx) ExpireReceipts(before model.Time) (more bool) {
	const limit = 1000
	old := tx.Receipts.find("receipts_by_age", func(db *gorm.DB) *gorm.DB {
		return db.Where("created_at < ?", before).Limit(limit)
	})
	for _, receipt := range old {
		tx.Receipts.Delete(receipt.Key())
	}
	return len(old) == limit
}
