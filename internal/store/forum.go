package store

import (
	"database/sql"

	"gorm.io/gorm"

	"tidings/model"
)

// UsersNamed returns the registered users whose case-folded names are among the keys.
func (tx *Tx) UsersNamed(keys []string) []*model.User {
	return find(&tx.Users, "users_by_name", func(db *gorm.DB) *gorm.DB { return db.Where("username_key IN ?", keys) })
}

// ReleaseUsername gives a user another name key, and writes that at once. The unique index would refuse
// one statement that both frees a key and takes it.
func (tx *Tx) ReleaseUsername(user *model.User, key sql.NullString) {
	user.UsernameKey = key
	tx.flush()
}

// LikesBy returns some of a user's likes.
func (tx *Tx) LikesBy(user model.ID, limit int) []*model.Like {
	return find(&tx.Likes, "likes_by_user", func(db *gorm.DB) *gorm.DB { return db.Where("user_id = ?", user).Limit(limit) })
}

// LikesOf returns some of the likes of a post or comment.
func (tx *Tx) LikesOf(entity model.Entity, limit int) []*model.Like {
	return find(&tx.Likes, primary, func(db *gorm.DB) *gorm.DB {
		return db.Where("entity_type = ? AND entity_id = ?", entity.EntityType, entity.EntityID).Limit(limit)
	})
}

// Followers returns the follows of a user, newest first, that come after a follow's time and follower.
func (tx *Tx) Followers(user model.ID, at model.Time, other model.ID, limit int) []*model.Follow {
	return newestFirst(&tx.Follows, "follows_by_followee", numbers("followee_id = %d", user), "follower_id", at, other, limit)
}

// Following returns the follows by a user, newest first, that come after a follow's time and followee.
func (tx *Tx) Following(user model.ID, at model.Time, other model.ID, limit int) []*model.Follow {
	return newestFirst(&tx.Follows, "follows_by_follower", numbers("follower_id = %d", user), "followee_id", at, other, limit)
}

// NewestLikesOf returns the likes of a post or comment, newest first, that come after a like's time and user.
func (tx *Tx) NewestLikesOf(entity model.Entity, at model.Time, user model.ID, limit int) []*model.Like {
	return newestFirst(&tx.Likes, "likes_by_time", numbers("entity_type = %d AND entity_id = %d", entity.EntityType, entity.EntityID), "user_id", at, user, limit)
}

// newestFirst reads an index that ends with created_at and a column that breaks ties. It takes the ties and
// the older rows apart, because an import can give a million rows one time, and neither database seeks on
// both an inequality and its tie-break.
func newestFirst[K comparable, R Row[K]](t *Table[K, R], index, where, tieBreak string, at model.Time, tie model.ID, limit int) (found []*R) {
	t.tx.sync()
	collect := func(row *R) { found = append(found, row) }
	t.tx.ask(
		selecting(t, index, where+numbers(" AND created_at = %d AND "+tieBreak+" < %d ORDER BY "+tieBreak+" DESC LIMIT %d", at, tie, limit), collect),
		selecting(t, index, where+numbers(" AND created_at < %d ORDER BY created_at DESC, "+tieBreak+" DESC LIMIT %d", at, limit), collect),
	)
	return found[:min(len(found), limit)]
}

// SubscriptionsBy returns some of a user's subscriptions.
func (tx *Tx) SubscriptionsBy(user model.ID, limit int) []*model.Subscription {
	return find(&tx.Subscriptions, "subscriptions_by_user", func(db *gorm.DB) *gorm.DB { return db.Where("user_id = ?", user).Limit(limit) })
}

// SubscriptionsTo returns some of a post's subscriptions.
func (tx *Tx) SubscriptionsTo(post model.ID, limit int) []*model.Subscription {
	return find(&tx.Subscriptions, primary, func(db *gorm.DB) *gorm.DB { return db.Where("post_id = ?", post).Limit(limit) })
}
