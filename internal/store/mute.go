package store

import (
	"gorm.io/gorm"

	"tidings/model"
)

// BlocksBy returns whom a user has blocked, in id order, after an id.
func (tx *Tx) BlocksBy(user, after model.ID, limit int) []*model.Block {
	return find(&tx.Blocks, primary, func(db *gorm.DB) *gorm.DB {
		return db.Where("user_id = ? AND blocked_id > ?", user, after).Order("blocked_id").Limit(limit)
	})
}

// BlocksOf returns some of the blocks that name a user.
func (tx *Tx) BlocksOf(user model.ID, limit int) []*model.Block {
	return find(&tx.Blocks, "blocks_by_blocked", func(db *gorm.DB) *gorm.DB { return db.Where("blocked_id = ?", user).Limit(limit) })
}

// MutesBy returns whom a user has muted, in id order, after an id.
func (tx *Tx) MutesBy(user, after model.ID, limit int) []*model.Mute {
	return find(&tx.Mutes, primary, func(db *gorm.DB) *gorm.DB {
		return db.Where("user_id = ? AND muted_id > ?", user, after).Order("muted_id").Limit(limit)
	})
}

// MutesOf returns some of the mutes that name a user.
func (tx *Tx) MutesOf(user model.ID, limit int) []*model.Mute {
	return find(&tx.Mutes, "mutes_by_muted", func(db *gorm.DB) *gorm.DB { return db.Where("muted_id = ?", user).Limit(limit) })
}
