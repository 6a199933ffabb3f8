package store

import (
	"gorm.io/gorm"

	"tidings/model"
)

// A sweep walks many inboxes, so it cannot lock them before it knows which. These queries therefore
// return keys alone, and the caller reads the rows once it has asked for their inboxes.

// ItemsOnPost returns the keys of the items about a post or its comments, in order, after a key.
func (tx *Tx) ItemsOnPost(post model.ID, after model.NotificationKey, limit int) []model.NotificationKey {
	return tx.itemKeys("notifications_by_post", numbers("post_id = %d", post), after, limit)
}

// ItemsOnSubject returns the keys of the items on a subject, in order, after a key: either the latest
// ones or the rest.
func (tx *Tx) ItemsOnSubject(subject model.Subject, latest bool, after model.NotificationKey, limit int) []model.NotificationKey {
	where := numbers("kind = %d AND subject_id = %d AND latest = ", subject.Kind, subject.SubjectID) + bit(latest)
	return tx.itemKeys("notifications_by_subject", where, after, limit)
}

// Items returns the keys of everybody's items, in order, after a key.
func (tx *Tx) Items(after model.NotificationKey, limit int) []model.NotificationKey {
	return tx.itemKeys(primary, "TRUE", after, limit)
}

// ItemsOf returns the keys of a user's items, in order, after an id.
func (tx *Tx) ItemsOf(user, after model.ID, limit int) (keys []model.NotificationKey) {
	tx.orm(func(db *gorm.DB) *gorm.DB {
		return tx.from(db, "notifications", primary).Select("user_id, id").Where("user_id = ? AND id > ?", user, after).
			Order("id").Limit(limit).Scan(&keys)
	})
	return keys
}

func (tx *Tx) itemKeys(index, where string, after model.NotificationKey, limit int) (keys []model.NotificationKey) {
	tx.orm(func(db *gorm.DB) *gorm.DB {
		return tx.from(db, "notifications", index).Select("user_id, id").Where(where).
			Where("user_id >= ? AND (user_id > ? OR id > ?)", after.UserID, after.UserID, after.ID).
			Order("user_id, id").Limit(limit).Scan(&keys)
	})
	return keys
}

const noticeKey = "actor_id, user_id, kind, subject_id"

// NoticesBy returns the keys of some of the notices that an actor caused.
func (tx *Tx) NoticesBy(actor model.ID, limit int) (keys []model.NoticeKey) {
	tx.orm(func(db *gorm.DB) *gorm.DB {
		return tx.from(db, "notices", primary).Select(noticeKey).Where("actor_id = ?", actor).Limit(limit).Scan(&keys)
	})
	return keys
}

// NoticesBetween returns the keys of the notices from after's actor to its user, in order, after it.
func (tx *Tx) NoticesBetween(after model.NoticeKey, limit int) (keys []model.NoticeKey) {
	tx.orm(func(db *gorm.DB) *gorm.DB {
		return tx.from(db, "notices", primary).Select(noticeKey).Where("actor_id = ? AND user_id = ?", after.ActorID, after.UserID).
			Where("kind >= ? AND (kind > ? OR subject_id > ?)", after.Kind, after.Kind, after.SubjectID).
			Order("kind, subject_id").Limit(limit).Scan(&keys)
	})
	return keys
}

// NoticesTo returns the keys of some of the notices that a user received.
func (tx *Tx) NoticesTo(user model.ID, limit int) (keys []model.NoticeKey) {
	tx.orm(func(db *gorm.DB) *gorm.DB {
		return tx.from(db, "notices", "notices_by_notification").Select(noticeKey).Where("user_id = ?", user).Limit(limit).Scan(&keys)
	})
	return keys
}
