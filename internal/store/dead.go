package store

import (
	"cmp"
	"slices"

	"gorm.io/gorm"

	"tidings/model"
)

// DeadJobs returns the dead jobs that follow an id, in order and without their payloads. An empty
// queue means all.
func (tx *Tx) DeadJobs(queue string, after model.ID, limit int) (jobs []model.Job) {
	queues := []string{queue}
	if queue == "" {
		queues = tx.queuesWith(model.JobDead)
	}
	// The index has id order only within a queue, so a page is a merge of each queue's first.
	for _, queue := range queues {
		var first []model.Job
		tx.orm(func(db *gorm.DB) *gorm.DB {
			return tx.from(db, "jobs", jobsByState).Select("id, queue, order_key, origin, state, attempts, last_error, created_at").
				Where(inIDOrder+" AND id > ?", model.JobDead, queue, after).Order("id").Limit(limit).Scan(&first)
		})
		jobs = append(jobs, first...)
	}
	slices.SortFunc(jobs, func(a, b model.Job) int { return cmp.Compare(a.ID, b.ID) })
	return jobs[:min(len(jobs), limit)]
}

// ReplayDead makes those of a queue's jobs that are dead ready again, with all their attempts.
func (tx *Tx) ReplayDead(queue string, ids []model.ID) {
	tx.updateJobs(ids, unheld+", attempts = 0", "state = ?", model.JobReady, model.JobDead)
	tx.Wake(JobTopic(queue))
}

// DropDead deletes those of the jobs that are dead.
func (tx *Tx) DropDead(ids []model.ID) { tx.deleteJobs(ids, "state = ?", model.JobDead) }
