package store

import (
	"gorm.io/gorm"

	"tidings/model"
)

// SaveQueueError stores a queue's error, unless another process has stored a later one.
func (tx *Tx) SaveQueueError(e model.QueueError) {
	tx.exec("INSERT INTO queue_errors (queue, message, failed_at) VALUES (?, '', 0)"+tx.dialect.orSkip("queue"), e.Queue)
	tx.exec("UPDATE queue_errors SET message = ?, failed_at = ? WHERE queue = ? AND failed_at < ?", e.Message, e.FailedAt, e.Queue, e.FailedAt)
}

// QueueErrors returns the latest error of each queue that has ever had one.
func (tx *Tx) QueueErrors() map[string]model.QueueError {
	var rows []model.QueueError
	tx.orm(func(db *gorm.DB) *gorm.DB { return db.Find(&rows) })
	byQueue := map[string]model.QueueError{}
	for _, row := range rows {
		byQueue[row.Queue] = row
	}
	return byQueue
}
