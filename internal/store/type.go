package store

import (
	"gorm.io/gorm"

	"tidings/model"
)

// NotificationTypes returns every type that has been given a number, in order.
func (tx *Tx) NotificationTypes() (types []model.NotificationType) {
	tx.orm(func(db *gorm.DB) *gorm.DB { return db.Order("number").Find(&types) })
	return types
}

// AddNotificationType gives a type its number. Call it only under Act.
func (tx *Tx) AddNotificationType(t model.NotificationType) {
	insert(&tx.pipeline, shapeOf[model.NotificationType]().columns, []*model.NotificationType{&t}, "")
}
