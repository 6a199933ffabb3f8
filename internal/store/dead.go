package store

import (
	"gorm.io/gorm"

	"tidings/model"
)

// DeadJobs returns the dead jobs that follow an id, in order and without their payloads. An empty
// queue means all.
func (tx *Tx) DeadJobs(queue string, after model.ID, limit int) (jobs []model.Job) {
	tx.orm(func(db *gorm.DB) *gorm.DB {
		db = tx.from(db, "jobs", jobsByState).Select("id, queue, order_key, origin, state, attempts, last_error, created_at")
		if queue == "" {
			db = db.Where("state = ?", model.JobDead)
		} else {
			db = db.Where(inIDOrder, model.JobDead, queue)
		}
		return db.Where("id > ?", after).Order("id").Limit(limit).Scan(&jobs)
	})
	return jobs
}

// ReplayDead makes those of a queue's jobs that are dead ready again, with all their attempts.
func (tx *Tx) ReplayDead(queue string, ids []model.ID) {
	tx.updateJobs(ids, unheld+", attempts = 0", "state = ?", model.JobReady, model.JobDead)
	tx.Wake(JobTopic(queue))
}

// DropDead deletes those of the jobs that are dead.
func (tx *Tx) DropDead(ids []model.ID) { tx.deleteJobs(ids, "state = ?", model.JobDead) }
