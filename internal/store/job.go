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

// Schedule is Enqueue for a job that is not due until a later time.
func (tx *Tx) Schedule(job model.Job, due model.Time) {
	job.State, job.RunAt = model.JobScheduled, due
	tx.Enqueue(job)
}

// Reschedule changes when a job is due, unless that time has come already.
func (tx *Tx) Reschedule(queue, origin string, due model.Time) {
	tx.exec("UPDATE "+tx.jobsBy(jobsByOrigin)+" SET run_at = ? WHERE queue = ? AND origin = ? AND state = ?", due, queue, origin, model.JobScheduled)
}

// LiveOrigins returns those of the origins that have a job in the queue which is not dead.
func (tx *Tx) LiveOrigins(queue string, origins []string) (live []string) {
	tx.orm(func(db *gorm.DB) *gorm.DB {
		return tx.from(db, "jobs", jobsByOrigin).Where("queue = ? AND origin IN ? AND state <> ?", queue, origins, model.JobDead).Pluck("origin", &live)
	})
	return live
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
	insert(&tx.pipeline, shapeOf[model.Job]().columns[1:], rows, tx.dialect.orSkip("queue")) // The database gives the ids.
}

// SaveProgress replaces a job's payload, so that it resumes from there if it is run again.
func (tx *Tx) SaveProgress(id model.ID, payload []byte) {
	tx.exec("UPDATE jobs SET payload = ? WHERE id = ?", payload, id)
}

// HasJobsFrom reports whether a queue holds any job, even a dead one, whose origin starts with the
// path and a slash.
func (tx *Tx) HasJobsFrom(queue, path string) bool { return len(tx.statesFrom(queue, path, 1)) > 0 }

// JobStatesFrom returns the states of the jobs that HasJobsFrom looks for.
func (tx *Tx) JobStatesFrom(queue, path string) []model.JobState {
	return tx.statesFrom(queue, path, CountLimit)
}

func (tx *Tx) statesFrom(queue, path string, limit int) (states []model.JobState) {
	tx.orm(func(db *gorm.DB) *gorm.DB {
		return tx.from(db, "jobs", jobsByOrigin).Where("queue = ? AND origin > ? AND origin < ?", queue, path+"/", path+"0").
			Limit(limit).Pluck("state", &states)
	})
	return states
}

// LivePayloads returns the payloads of up to limit jobs of a queue that are not dead, the running ones first.
func (tx *Tx) LivePayloads(queue string, limit int) (payloads [][]byte) {
	var payload []byte
	for _, state := range liveStates {
		tx.each("SELECT payload FROM "+tx.jobsBy(jobsByState)+" WHERE "+inState+" LIMIT ?",
			[]any{state, queue, limit - len(payloads)}, []any{&payload}, func() { payloads = append(payloads, payload) })
	}
	return payloads
}

// Job returns a job, or nil.
func (tx *Tx) Job(id model.ID) *model.Job {
	if jobs := tx.Jobs([]model.ID{id}); len(jobs) > 0 {
		return &jobs[0]
	}
	return nil
}

// JobFrom returns a queue's job with the origin, or nil.
func (tx *Tx) JobFrom(queue, origin string) *model.Job {
	var id model.ID
	tx.each("SELECT id FROM "+tx.jobsBy(jobsByOrigin)+" WHERE queue = ? AND origin = ?", []any{queue, origin}, []any{&id}, func() {})
	return tx.Job(id)
}

// JobQueuedAt returns when a job was queued, without reading its payload.
func (tx *Tx) JobQueuedAt(id model.ID) (at model.Time) {
	tx.each("SELECT created_at FROM jobs WHERE id = ?", []any{id}, []any{&at}, func() {})
	return at
}

// Jobs returns those of the jobs that exist, in id order.
func (tx *Tx) Jobs(ids []model.ID) []model.Job {
	s := shapeOf[model.Job]()
	jobs := make([]model.Job, 0, len(ids))
	var job model.Job
	targets := s.targets(&job)
	for _, where := range tx.withIDs(ids) {
		tx.each("SELECT "+s.selection+" FROM "+tx.jobsBy(primary)+" WHERE "+where+" ORDER BY id", nil, targets, func() {
			jobs = append(jobs, job)
		})
	}
	return jobs
}

// Only a running job has an owner, and only a running, retrying or scheduled one has a run_at. So the
// index jobs_by_state holds a queue's ready jobs, and its dead ones, in id order.
const (
	jobsByState  = "jobs_by_state"
	jobsByOrigin = "jobs_by_origin"
	inState      = "state = ? AND queue = ?"
	inIDOrder    = inState + " AND owner = '' AND run_at = 0"
	unheld       = "state = ?, owner = '', run_at = 0"
)

func (tx *Tx) jobsBy(index string) string { return "jobs" + tx.dialect.using(index) }

func (tx *Tx) withIDs(ids []model.ID) []string { return matching(tx.dialect, []string{"id"}, ids) }

func (tx *Tx) deleteJobs(ids []model.ID, condition string, args ...any) {
	tx.sync()
	for _, where := range tx.withIDs(ids) {
		tx.queue(deletion("jobs", where+" AND "+condition, args...))
	}
}

// updateJobs takes the arguments of the assignments and then those of the condition.
func (tx *Tx) updateJobs(ids []model.ID, assign, condition string, args ...any) {
	for _, where := range tx.withIDs(ids) {
		tx.exec("UPDATE "+tx.jobsBy(primary)+" SET "+assign+" WHERE "+where+" AND "+condition, args...)
	}
}
