package store

import (
	"gorm.io/gorm"

	"tidings/model"
)

// A sweep walks many inboxes, so it cannot lock them before it knows which. These queries therefore
// return keys alone, and the caller reads the rows once it has asked for their inboxes.

// LockItems locks the inboxes of the items, and returns those of the items that still exist.
func (tx *Tx) LockItems(keys []model.NotificationKey) []*model.Notification {
	for _, key := range keys {
		tx.Inboxes.Preload(key.UserID)
	}
	return tx.Notifications.GetAll(keys)
}

// ItemsOnPost returns the keys of the items about a post or its comments, in order, after a key.
func (tx *Tx) ItemsOnPost(post model.ID, after model.NotificationKey, limit int) []model.NotificationKey {
	return tx.itemKeys("notifications_by_post", numbers("post_id = %d", post), after, limit)
}

// HasItemsOnPost reports whether a user has ever been notified of a post or its comments.
func (tx *Tx) HasItemsOnPost(user, post model.ID) bool {
	var ids []model.ID
	tx.orm(func(db *gorm.DB) *gorm.DB {
		return tx.from(db, "notifications", "notifications_by_post").Where("post_id = ? AND user_id = ?", post, user).Limit(1).Pluck("id", &ids)
	})
	return len(ids) > 0
}

// ItemsOnSubject returns the keys of the items on a subject, in order, after a key: either the latest
// ones or the rest.
func (tx *Tx) ItemsOnSubject(subject model.Subject, latest bool, after model.NotificationKey, limit int) []model.NotificationKey {
	where := numbers("kind = %d AND subject_id = %d AND latest = ", subject.Kind, subject.SubjectID) + bit(latest)
	return tx.itemKeys("notifications_by_subject", where, after, limit)
}

// ItemsOf returns the keys of a user's items, in order, after an id.
func (tx *Tx) ItemsOf(user, after model.ID, limit int) (keys []model.NotificationKey) {
	tx.orm(func(db *gorm.DB) *gorm.DB {
		return tx.from(db, "notifications", primary).Select("user_id, id").Where("user_id = ? AND id > ?", user, after).
			Order("id").Limit(limit).Scan(&keys)
	})
	return keys
}

func (tx *Tx) itemKeys(index, where string, after model.NotificationKey, limit int) []model.NotificationKey {
	return keysAfter[model.NotificationKey](tx, limit, "user_id", int64(after.UserID), "id", int64(after.ID), func(db *gorm.DB) *gorm.DB {
		return tx.from(db, "notifications", index).Select("user_id, id").Where(where)
	})
}

// keysAfter returns the selected rows that follow a key of two columns. It asks for the ties on the
// first apart from the rest: given both at once, SQLite reads every tie again at each step of a sweep.
func keysAfter[K any](tx *Tx, limit int, major string, high int64, minor string, low int64, selected func(*gorm.DB) *gorm.DB) []K {
	var ties, rest []K
	tx.orm(func(db *gorm.DB) *gorm.DB {
		return selected(db).Where(major+" = ? AND "+minor+" > ?", high, low).Order(minor).Limit(limit).Scan(&ties)
	})
	if len(ties) < limit {
		tx.orm(func(db *gorm.DB) *gorm.DB {
			return selected(db).Where(major+" > ?", high).Order(major + ", " + minor).Limit(limit - len(ties)).Scan(&rest)
		})
	}
	return append(ties, rest...)
}

const deliveryKey = "actor_id, user_id, kind, subject_id"

// DeliveriesBy returns the keys of some of the deliveries that an actor caused.
func (tx *Tx) DeliveriesBy(actor model.ID, limit int) (keys []model.DeliveryKey) {
	tx.orm(func(db *gorm.DB) *gorm.DB {
		return tx.from(db, "notices", primary).Select(deliveryKey).Where("actor_id = ?", actor).Limit(limit).Scan(&keys)
	})
	return keys
}

// DeliveriesBetween returns the keys of the deliveries from after's actor to its user, in order, after it.
func (tx *Tx) DeliveriesBetween(after model.DeliveryKey, limit int) []model.DeliveryKey {
	return keysAfter[model.DeliveryKey](tx, limit, "kind", int64(after.Kind), "subject_id", int64(after.SubjectID), func(db *gorm.DB) *gorm.DB {
		return tx.from(db, "notices", primary).Select(deliveryKey).Where("actor_id = ? AND user_id = ?", after.ActorID, after.UserID)
	})
}

// DeliveriesTo returns the keys of some of the deliveries that a user received.
func (tx *Tx) DeliveriesTo(user model.ID, limit int) (keys []model.DeliveryKey) {
	tx.orm(func(db *gorm.DB) *gorm.DB {
		return tx.from(db, "notices", "notices_by_notification").Select(deliveryKey).Where("user_id = ?", user).Limit(limit).Scan(&keys)
	})
	return keys
}
