package store

import (
	"gorm.io/gorm"

	"tidings/model"
)

// Recipient is a user whom a fan-out may reach, and since when they follow, watch or exist. The queries below return everybody in id order,
// after an id, and leave it to the caller to pass over late joiners, so each reads only limit rows.
type Recipient struct {
	UserID model.ID
	Since  model.Time
}

// Everyone returns users. One who is not registered has a Since of 0.
func (tx *Tx) Everyone(after model.ID, limit int) (recipients []Recipient) {
	tx.orm(func(db *gorm.DB) *gorm.DB {
		return tx.from(db, "users", primary).Select("id AS user_id, created_at AS since").
			Where("id > ?", after).Order("id").Limit(limit).Scan(&recipients)
	})
	return recipients
}

// FollowersOf returns a user's followers.
func (tx *Tx) FollowersOf(user, after model.ID, limit int) (recipients []Recipient) {
	tx.orm(func(db *gorm.DB) *gorm.DB {
		return tx.from(db, "follows", primary).Select("follower_id AS user_id, created_at AS since").
			Where("followee_id = ? AND follower_id > ?", user, after).Order("follower_id").Limit(limit).Scan(&recipients)
	})
	return recipients
}

// WatchersOf returns those who chose to watch a post.
func (tx *Tx) WatchersOf(post, after model.ID, limit int) (recipients []Recipient) {
	tx.orm(func(db *gorm.DB) *gorm.DB {
		return tx.from(db, "subscriptions", "subscriptions_by_level").Select("user_id, since").
			Where("post_id = ? AND level = ? AND user_id > ?", post, model.LevelWatch, after).Order("user_id").Limit(limit).Scan(&recipients)
	})
	return recipients
}
