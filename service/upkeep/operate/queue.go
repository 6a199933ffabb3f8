package operate

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"tidings/internal/store"
	"tidings/model"
)

// Queue counts a queue's jobs by state, each up to store.CountLimit.
type Queue struct {
	Name string `json:"name"`
	// Channel is true if its jobs are the messages of the channel with that name.
	Channel  bool  `json:"channel"`
	Waiting  int64 `json:"waiting"`
	Running  int64 `json:"running"`
	Retrying int64 `json:"retrying"`
	Dead     int64 `json:"dead"`
	// OldestAt is when the oldest of the counted jobs that are not dead was queued.
	OldestAt model.Time `json:"oldestAt"`
	// LastError is the latest of any job, and empty once the queue has recovered from it.
	LastError   model.Text `json:"lastError"`
	LastErrorAt model.Time `json:"lastErrorAt"`
}

// queues returns, by name, the known queues and any other that holds a job.
func (o *Operator) queues(ctx context.Context) ([]Queue, error) {
	counts := map[string][]store.JobCount{}
	for _, name := range slices.Concat(o.opts.Queues, o.opts.Channels) {
		counts[name] = nil
	}
	queues := []Queue{}
	err := o.opts.Store.View(ctx, func(tx *store.Tx) error {
		for _, count := range tx.CountJobs() {
			counts[count.Queue] = append(counts[count.Queue], count)
		}
		lastErrors := tx.QueueErrors()
		for _, name := range slices.Sorted(maps.Keys(counts)) {
			q := queueOf(tx, name, counts[name])
			q.Channel = slices.Contains(o.opts.Channels, name)
			if last := lastErrors[name]; !q.recoveredFrom(last) {
				q.LastError, q.LastErrorAt = model.Text(last.Message), last.FailedAt
			}
			queues = append(queues, q)
		}
		return nil
	})
	return queues, err
}

func queueOf(tx *store.Tx, name string, counts []store.JobCount) Queue {
	q := Queue{Name: name}
	var oldest model.ID
	for _, count := range counts {
		switch count.State {
		case model.JobReady:
			q.Waiting = count.Total
		case model.JobRunning:
			q.Running = count.Total
		case model.JobRetrying:
			q.Retrying = count.Total
		case model.JobDead:
			q.Dead = count.Total
			continue
		}
		oldest = min(cmp.Or(oldest, count.FirstID), count.FirstID)
	}
	if oldest != 0 {
		q.OldestAt = tx.JobQueuedAt(oldest)
	}
	return q
}

// recoveredFrom reports whether every job that the error may concern has ended well. A job that failed
// counts as running during its next attempt, so no job from before the error may be left at all.
func (q *Queue) recoveredFrom(e model.QueueError) bool {
	return q.Retrying == 0 && q.Dead == 0 && (q.OldestAt == 0 || q.OldestAt > e.FailedAt)
}
