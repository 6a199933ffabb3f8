package store

import (
	"gorm.io/gorm"

	"tidings/model"
)

// AnnouncementsBefore returns the announcements below an id, newest first.
func (tx *Tx) AnnouncementsBefore(id model.ID, limit int) []*model.Announcement {
	return find(&tx.Announcements, primary, func(db *gorm.DB) *gorm.DB { return db.Where("id < ?", id).Order("id DESC").Limit(limit) })
}

// AddStored adds to the number of inboxes that have taken an announcement.
func (tx *Tx) AddStored(announcement model.ID, stored int) {
	tx.noteChange(scopeAnnouncement.of(announcement))
	tx.exec("UPDATE announcements SET stored_count = stored_count + ? WHERE id = ?", stored, announcement)
}

// CountRegistered counts those of the ids that are registered users'.
func (tx *Tx) CountRegistered(ids []model.ID) (total int64) {
	var count int64
	for _, where := range tx.withIDs(ids) {
		tx.each("SELECT COUNT(username_key) FROM users"+tx.dialect.using(primary)+" WHERE "+where, nil, []any{&count}, func() { total += count })
	}
	return total
}
