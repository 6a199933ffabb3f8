package store

import "tidings/model"

// Queue is a worker's view of one queue of jobs. A worker holds all its jobs under one lease, and
// keeps or loses them together.
type Queue struct {
	tx          *Tx
	name, owner string
}

// Queue returns the owner's view of a queue. In a write it takes the queue's lock, so workers take
// turns. Adding jobs needs no lock.
func (tx *Tx) Queue(name, owner string) Queue {
	if tx.writing && tx.dialect.locking("UPDATE") != "" {
		tx.queue(statement{sql: "INSERT INTO locks (name) VALUES (?)" + tx.dialect.orSkip("name"), args: []any{JobTopic(name)}})
	}
	return Queue{tx: tx, name: name, owner: owner}
}

// ids returns some of the jobs in a state that meet a further condition.
func (q Queue) ids(state model.JobState, condition string, limit int, args ...any) (ids []model.ID) {
	var id model.ID
	q.tx.each("SELECT id FROM "+q.tx.jobsBy(jobsByState)+" WHERE "+inState+" AND "+condition+numbers(" LIMIT %d", limit),
		append([]any{state, q.name}, args...), []any{&id}, func() { ids = append(ids, id) })
	return ids
}

// waitsForTime matches the jobs that become ready at their run_at.
var waitsForTime = numbers("state IN (%d, %d)", model.JobRetrying, model.JobScheduled)

// timeHasCome returns some of the retries and scheduled jobs that are due.
func (q Queue) timeHasCome(now model.Time, limit int) (ids []model.ID) {
	var id model.ID
	q.tx.each("SELECT id FROM "+q.tx.jobsBy(jobsByState)+" WHERE "+waitsForTime+" AND queue = ? AND owner = '' AND run_at <= ? LIMIT ?",
		[]any{q.name, now, limit}, []any{&id}, func() { ids = append(ids, id) })
	return ids
}

// Due reports whether any job is ready, has waited its time, or is held under a lease that has run out.
func (q Queue) Due(now model.Time) bool {
	return len(q.ids(model.JobReady, "TRUE", 1)) > 0 || len(q.timeHasCome(now, 1)) > 0 ||
		len(q.ids(model.JobRunning, "run_at < ?", 1, now)) > 0
}

// Holds reports whether the owner has any job.
func (q Queue) Holds() bool { return len(q.ids(model.JobRunning, "owner = ?", 1, q.owner)) > 0 }

// Renew extends the owner's lease.
func (q Queue) Renew(until model.Time) {
	q.tx.exec("UPDATE "+q.tx.jobsBy(jobsByState)+" SET run_at = ? WHERE "+inState+" AND owner = ?", until, model.JobRunning, q.name, q.owner)
}

// Finish deletes those of the jobs that the owner holds.
func (q Queue) Finish(ids []model.ID) { q.tx.deleteJobs(ids, "owner = ?", q.owner) }

// Park stores a failed job's state, if the owner holds it. The payload may be a newer checkpoint, and stays.
func (q Queue) Park(job model.Job) {
	q.tx.updateJobs([]model.ID{job.ID}, "state = ?, owner = '', run_at = ?, attempts = ?, last_error = ?", "owner = ?",
		job.State, job.RunAt, job.Attempts, job.LastError, q.owner)
}

// Release makes those of the jobs that the owner holds ready again.
func (q Queue) Release(ids []model.ID) {
	q.tx.updateJobs(ids, unheld, "owner = ?", model.JobReady, q.owner)
}

// ReleaseAll makes all the owner's jobs ready again.
func (q Queue) ReleaseAll() {
	q.tx.exec("UPDATE "+q.tx.jobsBy(jobsByState)+" SET "+unheld+" WHERE "+inState+" AND owner = ?", model.JobReady, model.JobRunning, q.name, q.owner)
	q.tx.Wake(JobTopic(q.name))
}

// Promote makes ready some of the jobs whose time has come, and all the jobs of other owners whose
// leases have run out. It returns the keys that other owners still hold.
func (q Queue) Promote(now model.Time) (taken map[string]bool) {
	const limit = 1000
	// A scheduled job's age counts from when it was due, so that its wait does not look like a backlog.
	const restartAge = "created_at = CASE state WHEN ? THEN run_at ELSE created_at END, "
	q.tx.updateJobs(q.timeHasCome(now, limit), restartAge+unheld, waitsForTime, model.JobScheduled, model.JobReady)

	taken, expired := map[string]bool{}, map[string]bool{}
	var job model.Job
	q.tx.each("SELECT owner, order_key, run_at FROM "+q.tx.jobsBy(jobsByState)+" WHERE "+inState+" AND owner <> ?",
		[]any{model.JobRunning, q.name, q.owner}, []any{&job.Owner, &job.Key, &job.RunAt}, func() {
			if job.RunAt < now {
				expired[job.Owner] = true
			} else {
				taken[job.Key] = true
			}
		})
	for owner := range expired {
		Queue{tx: q.tx, name: q.name, owner: owner}.ReleaseAll()
	}
	return taken
}

// ReadyJob is a job that could be claimed.
type ReadyJob struct {
	ID  model.ID
	Key string
	// Size is the length of the payload. Only Oldest reads it.
	Size int
}

// Oldest returns the first ready jobs in id order.
func (q Queue) Oldest(limit int) (jobs []ReadyJob) {
	var job ReadyJob
	q.tx.each("SELECT id, order_key, LENGTH(payload) FROM "+q.tx.jobsBy(jobsByState)+" WHERE "+inIDOrder+" ORDER BY id LIMIT ?",
		[]any{model.JobReady, q.name, limit}, []any{&job.ID, &job.Key, &job.Size}, func() { jobs = append(jobs, job) })
	return jobs
}

// ByKey returns ready jobs in order of key and then id, from the first key past after if it is given.
func (q Queue) ByKey(after *string, limit int) (jobs []ReadyJob) {
	where, args := inState, []any{model.JobReady, q.name}
	if after != nil {
		where, args = where+" AND order_key > ?", append(args, *after)
	}
	var job ReadyJob
	q.tx.each("SELECT id, order_key FROM "+q.tx.jobsBy("jobs_by_key")+" WHERE "+where+" ORDER BY order_key, id LIMIT ?",
		append(args, limit), []any{&job.ID, &job.Key}, func() { jobs = append(jobs, job) })
	return jobs
}

// Claim gives ready jobs to the owner, and returns them in id order.
func (q Queue) Claim(ids []model.ID, until model.Time) []model.Job {
	q.tx.updateJobs(ids, "state = ?, owner = ?, run_at = ?", "state = ?", model.JobRunning, q.owner, until, model.JobReady)
	return q.tx.Jobs(ids)
}
