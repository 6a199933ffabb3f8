package store

import (
	"gorm.io/gorm"

	"tidings/model"
)

// UsersNamed returns the registered users whose case-folded names are among the keys.
func (tx *Tx) UsersNamed(keys []string) []*model.User {
	return tx.Users.find("users_by_name", func(db *gorm.DB) *gorm.DB { return db.Where("username_key IN ?", keys) })
}

// LikesBy returns some of a user's likes.
func (tx *Tx) LikesBy(user model.ID, limit int) []*model.Like {
	return tx.Likes.find("likes_by_user", func(db *gorm.DB) *gorm.DB { return db.Where("user_id = ?", user).Limit(limit) })
}

// LikesOf returns some of the likes of a post or comment.
func (tx *Tx) LikesOf(entity model.Entity, limit int) []*model.Like {
	return tx.Likes.find(primary, func(db *gorm.DB) *gorm.DB {
		return db.Where("entity_type = ? AND entity_id = ?", entity.EntityType, entity.EntityID).Limit(limit)
	})
}

// Followers returns the follows of a user, newest first, that come after a follow's time and follower.
func (tx *Tx) Followers(user model.ID, at model.Time, other model.ID, limit int) []*model.Follow {
	return tx.follows("follows_by_followee", "followee_id", "follower_id", user, at, other, limit)
}

// Following returns the follows by a user, newest first, that come after a follow's time and followee.
func (tx *Tx) Following(user model.ID, at model.Time, other model.ID, limit int) []*model.Follow {
	return tx.follows("follows_by_follower", "follower_id", "followee_id", user, at, other, limit)
}

// follows takes the ties and the older rows apart, because an import can give a million follows one
// time, and neither database seeks on both an inequality and its tie-break.
func (tx *Tx) follows(index, own, far string, user model.ID, at model.Time, other model.ID, limit int) (found []*model.Follow) {
	tx.sync()
	collect := func(f *model.Follow) { found = append(found, f) }
	tx.ask(
		tx.Follows.selecting(index, numbers(own+" = %d AND created_at = %d AND "+far+" < %d ORDER BY "+far+" DESC LIMIT %d", user, at, other, limit), collect),
		tx.Follows.selecting(index, numbers(own+" = %d AND created_at < %d ORDER BY created_at DESC, "+far+" DESC LIMIT %d", user, at, limit), collect),
	)
	return found[:min(len(found), limit)]
}

// SubscriptionsBy returns some of a user's subscriptions.
func (tx *Tx) SubscriptionsBy(user model.ID, limit int) []*model.Subscription {
	return tx.Subscriptions.find("subscriptions_by_user", func(db *gorm.DB) *gorm.DB { return db.Where("user_id = ?", user).Limit(limit) })
}

// SubscriptionsTo returns some of a post's subscriptions.
func (tx *Tx) SubscriptionsTo(post model.ID, limit int) []*model.Subscription {
	return tx.Subscriptions.find(primary, func(db *gorm.DB) *gorm.DB { return db.Where("post_id = ?", post).Limit(limit) })
}
