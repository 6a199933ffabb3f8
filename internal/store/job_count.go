package store

import (
	"gorm.io/gorm"

	"tidings/model"
)

// CountLimit is where the operator's counts stop, so that a large backlog costs no more to watch than a
// small one. Exact counts would need counters, which every transaction that queues a job would wait for.
const CountLimit = 1000

var liveStates = []model.JobState{model.JobRunning, model.JobReady, model.JobRetrying}

// JobCount is how many jobs of a queue are in a state.
type JobCount struct {
	Queue string
	State model.JobState
	// Total is CountLimit if there are that many or more.
	Total int64
	// FirstID is that of the oldest among those counted.
	FirstID model.ID
}

// CountJobs counts the jobs by queue and state, except the scheduled ones. Call it in a View, or a job
// that changes state meanwhile may be missed.
func (tx *Tx) CountJobs() (counts []JobCount) {
	for state := model.JobReady; state <= model.JobDead; state++ {
		for _, queue := range tx.queuesWith(state) {
			counts = append(counts, tx.countJobs(queue, state))
		}
	}
	return counts
}

// CountLiveJobs adds up what CountJobs would give for the jobs of some queues that are not dead.
func (tx *Tx) CountLiveJobs(queues ...string) (total int64) {
	for _, state := range liveStates {
		for _, queue := range queues {
			total += tx.countJobs(queue, state).Total
		}
	}
	return total
}

func (tx *Tx) countJobs(queue string, state model.JobState) JobCount {
	count := JobCount{Queue: queue, State: state}
	jobs := firstRows("SELECT id FROM " + tx.jobsBy(jobsByState) + " WHERE " + inState)
	tx.each("SELECT COUNT(*), COALESCE(MIN(id), 0) FROM "+jobs, []any{state, queue}, []any{&count.Total, &count.FirstID}, func() {})
	return count
}

// firstRows makes a table of a query's rows, up to CountLimit.
func firstRows(query string) string {
	return "(" + query + numbers(" LIMIT %d", CountLimit) + ") AS first_rows"
}

// queuesWith returns the queues that hold jobs in a state, with one seek for each.
func (tx *Tx) queuesWith(state model.JobState) (queues []string) {
	var last string
	for {
		found := tx.orm(func(db *gorm.DB) *gorm.DB {
			return tx.from(db, "jobs", jobsByState).Select("queue").Where("state = ? AND queue > ?", state, last).Order("queue").Limit(1).Scan(&last)
		})
		if found == 0 {
			return queues
		}
		queues = append(queues, last)
	}
}
