package store

import (
	"gorm.io/gorm"

	"tidings/model"
)

// JobTopic returns the wake-up topic for new jobs in a queue.
func JobTopic(queue string) string { return "jobs:" + queue }

// Enqueue adds a job, unless its queue holds one with the same origin.
func (tx *Tx) Enqueue(job model.Job) {
	if job.CreatedAt == 0 {
		job.CreatedAt = model.Now()
	}
	if job.Payload == nil {
		job.Payload = []byte{}
	}
	tx.jobs = append(tx.jobs, job)
}

func (tx *Tx) flushJobs() {
	rows := make([]*model.Job, len(tx.jobs))
	for i := range tx.jobs {
		rows[i] = &tx.jobs[i]
		if i == 0 || rows[i].Queue != rows[i-1].Queue {
			tx.Wake(JobTopic(rows[i].Queue))
		}
	}
	tx.jobs = nil
	insert(&tx.pipeline, shapeOf[model.Job]().columns[1:], rows, tx.dialect.orSkip("id")) // The database gives the ids.
}

// SaveProgress replaces a job's payload, so that it resumes from there if it is run again.
func (tx *Tx) SaveProgress(id model.ID, payload []byte) {
	tx.exec("UPDATE jobs SET payload = ? WHERE id = ?", payload, id)
}

// HasJobsFrom reports whether a queue holds any job, even a dead one, whose origin starts with the
// path and a slash.
func (tx *Tx) HasJobsFrom(queue, path string) bool {
	var ids []model.ID
	return tx.orm(func(db *gorm.DB) *gorm.DB {
		return db.Model(&model.Job{}).Where("queue = ? AND origin > ? AND origin < ?", queue, path+"/", path+"0").Limit(1).Pluck("id", &ids)
	}) > 0
}

// JobCount is how many jobs of a queue are in a state.
type JobCount struct {
	Queue string
	State model.JobState
	Total int64
}

// CountJobs counts the jobs by queue and state.
func (tx *Tx) CountJobs() (counts []JobCount) {
	tx.orm(func(db *gorm.DB) *gorm.DB {
		return db.Model(&model.Job{}).Select("queue, state, COUNT(*) AS total").Group("state, queue").Scan(&counts)
	})
	return counts
}
