// Package jobs runs the work that is slow, retried or large, from rows in the database.
//
// A job runs at least once. Any number of workers share a queue, and jobs with the same key run one
// at a time, in id order, except that one which is parked for a retry lets later ones pass. A job
// that runs out of attempts becomes a dead letter.
package jobs

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"tidings/internal/metrics"
	"tidings/internal/outage"
	"tidings/internal/store"
	"tidings/internal/wake"
	"tidings/model"
)

// Queue says how to run one kind of job.
type Queue struct {
	Name string
	// Handle may take minutes, but must return soon after ctx is cancelled: the worker is stopping,
	// or has lost the job to another. That uses no attempt, nor does an error of the kind
	// model.Unavailable, after which the job keeps its place and is tried again.
	Handle func(ctx context.Context, job model.Job) error
	// Concurrency is the most jobs that one process runs at once. Zero means one.
	Concurrency int
	// Rate is the most jobs that one process starts in a second. Zero means no cap.
	Rate  float64
	Retry Retry
}

// Runner runs queues.
type Runner struct {
	store   *store.Store
	bus     *wake.Bus
	metrics *metrics.Metrics
	logger  *slog.Logger
	lease   time.Duration

	mu      sync.Mutex
	queues  map[string]*queue
	started bool
}

// queue is a Queue with its defaults filled in.
type queue struct {
	Queue
	runner    *Runner
	limiter   *rate.Limiter
	logger    *slog.Logger
	outageLog *outage.Log
}

// New returns a Runner with no queues. The store should announce its commits on the bus.
func New(s *store.Store, bus *wake.Bus, m *metrics.Metrics, logger *slog.Logger) *Runner {
	return &Runner{store: s, bus: bus, metrics: m, logger: logger, lease: 10 * time.Second, queues: map[string]*queue{}}
}

// Add registers a queue. Call it before Run.
func (r *Runner) Add(q Queue) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case q.Name == "" || q.Handle == nil:
		return errors.New("a queue needs a name and a handler")
	case q.Concurrency < 0 || q.Rate < 0 || q.Retry.Attempts < 0 || q.Retry.First < 0 || q.Retry.Max < 0:
		return fmt.Errorf("the queue %q has a negative concurrency, rate or retry setting", q.Name)
	case r.queues[q.Name] != nil:
		return fmt.Errorf("there is already a queue named %q", q.Name)
	case r.started:
		return fmt.Errorf("the queue %q was added after the jobs had started", q.Name)
	}
	q.Concurrency, q.Retry = max(q.Concurrency, 1), q.Retry.withDefaults()
	limiter := rate.NewLimiter(rate.Inf, 0)
	if q.Rate > 0 {
		// A burst of 10 ms makes up for timers that fire late.
		limiter = rate.NewLimiter(rate.Limit(q.Rate), 1+int(q.Rate/100))
	}
	logger := r.logger.With("queue", q.Name)
	r.queues[q.Name] = &queue{Queue: q, runner: r, limiter: limiter, logger: logger, outageLog: outage.New(logger, "claiming and settling jobs")}
	// A counter that first appears at 1 shows no increase, and would set off no alert.
	r.metrics.Retries.WithLabelValues(q.Name)
	r.metrics.DeadLetters.WithLabelValues(q.Name)
	return nil
}

// Run works the queues until ctx is cancelled. Running jobs then get wait.Grace to finish, and the
// rest are released to other workers. It retries through outages, so it always returns nil.
func (r *Runner) Run(ctx context.Context) error {
	var workers sync.WaitGroup
	r.mu.Lock()
	r.started = true
	for _, q := range r.queues {
		workers.Go(func() {
			for w := (*worker)(nil); ctx.Err() == nil; {
				w = newWorker(q, w)
				w.run(ctx)
			}
		})
	}
	r.mu.Unlock()
	<-ctx.Done()
	workers.Wait()
	return nil
}

// Failure is work whose first attempt was made outside its queue, and failed.
type Failure struct {
	Job model.Job
	Err error
}

// Park stores failures in a queue, each to be retried or dead as if it had failed there.
func (r *Runner) Park(ctx context.Context, queue string, failures []Failure) error {
	r.mu.Lock()
	q := r.queues[queue]
	r.mu.Unlock()
	if q == nil {
		return fmt.Errorf("there is no queue named %q", queue)
	}
	if len(failures) == 0 {
		return nil
	}
	parked := make([]model.Job, len(failures))
	for i, f := range failures {
		f.Job.Queue = queue
		parked[i] = q.Retry.after(f.Job, f.Err)
		if parked[i].State == model.JobDead {
			cutPayload(&parked[i])
		}
	}
	err := r.store.Write(ctx, func(tx *store.Tx) error {
		for _, job := range parked {
			tx.Enqueue(job)
		}
		return nil
	})
	if err != nil {
		return err
	}
	q.reportParked(parked)
	q.saveError(ctx, parked[len(parked)-1].LastError)
	return nil
}

// saveError has a transaction of its own, so that those which queue jobs share no row. The jobs are safe
// by then, so a failure here is only logged.
func (q *queue) saveError(ctx context.Context, message string) {
	err := q.runner.store.Write(ctx, func(tx *store.Tx) error {
		tx.SaveQueueError(model.QueueError{Queue: q.Name, Message: message, FailedAt: model.Now()})
		return nil
	})
	if err != nil && ctx.Err() == nil {
		q.logger.Warn("the queue's last error was not stored", "error", err)
	}
}

// reportParked logs one line for all the retries and one for all the dead letters, so that a
// failing burst does not flood the log.
func (q *queue) reportParked(parked []model.Job) {
	byState := map[model.JobState][]model.Job{}
	for _, job := range parked {
		byState[job.State] = append(byState[job.State], job)
	}
	if jobs := byState[model.JobRetrying]; len(jobs) > 0 {
		q.runner.metrics.Retries.WithLabelValues(q.Name).Add(float64(len(jobs)))
		q.logger.Warn("jobs failed and will be tried again", "count", len(jobs), "first", jobs[0].Origin, "error", jobs[0].LastError)
	}
	if jobs := byState[model.JobDead]; len(jobs) > 0 {
		q.runner.metrics.DeadLetters.WithLabelValues(q.Name).Add(float64(len(jobs)))
		q.logger.Error("jobs became dead letters", "count", len(jobs), "first", jobs[0].Origin, "error", jobs[0].LastError)
	}
}
