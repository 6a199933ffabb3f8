package jobs

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"tidings/internal/store"
	"tidings/internal/wait"
	"tidings/model"
)

// pool runs the jobs that a worker has claimed. The keys take turns, one job at a time.
type pool struct {
	queue *queue
	// No job starts after starting ends, and the running ones are cancelled when running does.
	starting, running context.Context //nolint:containedctx // They are the pool's lifetime.
	// ended is signalled when there is an outcome to collect.
	ended chan struct{}
	slots sync.WaitGroup

	mu sync.Mutex
	// byKey holds each key's jobs, of which the first may be running.
	byKey map[string][]model.Job
	// turns lists the keys that have jobs and none running.
	turns             []string
	busy, jobs, bytes int
	outcomes          outcomes
}

// outcomes are the ends of jobs that the database has yet to learn of.
type outcomes struct {
	finished []model.ID
	parked   []model.Job
	// lastError is that of the latest attempt that failed, even if its job is still being tried. It may be nil.
	lastError *model.QueueError
}

func (o *outcomes) count() int { return len(o.finished) + len(o.parked) }

// load is what a pool holds, running or not.
type load struct{ keys, jobs, bytes int }

func (p *pool) add(jobs []model.Job) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, job := range jobs {
		if len(p.byKey[job.Key]) == 0 {
			p.turns = append(p.turns, job.Key)
		}
		p.byKey[job.Key] = append(p.byKey[job.Key], job)
		p.jobs, p.bytes = p.jobs+1, p.bytes+len(job.Payload)
	}
	for ; p.busy < p.queue.Concurrency && len(p.turns) > 0; p.busy++ {
		job := p.next()
		p.slots.Go(func() { p.work(job) })
	}
}

func (p *pool) next() model.Job {
	key := p.turns[0]
	p.turns = p.turns[1:]
	return p.byKey[key][0]
}

// collect moves the outcomes so far into o, and returns what is left.
func (p *pool) collect(o *outcomes) load {
	p.mu.Lock()
	defer p.mu.Unlock()
	o.finished, o.parked = append(o.finished, p.outcomes.finished...), append(o.parked, p.outcomes.parked...)
	o.lastError = cmp.Or(p.outcomes.lastError, o.lastError)
	p.outcomes = outcomes{}
	return load{keys: len(p.byKey), jobs: p.jobs, bytes: p.bytes}
}

// awaitNeed waits for up to slowestTurn, while the pool has jobs enough to keep its slots busy. Slow jobs are
// then settled many to a transaction, and quick ones are not held up.
func (p *pool) awaitNeed() {
	start, _ := p.stock()
	for waited := time.Duration(0); waited < slowestTurn; waited += turnPace {
		if jobs, keysWaiting := p.stock(); keysWaiting == 0 || jobs <= start/2 || !wait.Pause(p.starting, turnPace) {
			return
		}
	}
}

func (p *pool) stock() (jobs, keysWaiting int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.jobs, len(p.turns)
}

func (p *pool) holds(key string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.byKey[key]) > 0
}

// work fills one slot for as long as some key is waiting for its turn.
func (p *pool) work(job model.Job) {
	for more := true; more; {
		err := p.attempt(job)
		if errors.Is(err, errInterrupted) {
			return
		}
		job, more = p.end(job, err)
	}
}

var errInterrupted = errors.New("the worker stopped before the job ended")

// attempt runs a job. Through an outage it keeps the job's place, so that its key stays in order.
func (p *pool) attempt(job model.Job) error {
	pauses := Retry{First: 50 * time.Millisecond, Max: 2 * time.Second}
	for outages := 0; p.queue.limiter.Wait(p.starting) == nil; outages++ {
		var err error
		if outages > 0 {
			err = p.reload(&job)
		}
		if err == nil {
			err = Guard(func() error { return p.queue.Handle(p.running, job) })
		}
		if err != nil && p.running.Err() != nil {
			break
		}
		if _, postponed := errors.AsType[postponedError](err); err != nil && !postponed {
			p.noteError(err)
		}
		if _, delayed := errors.AsType[delayedError](err); delayed || model.KindOf(err) != model.Unavailable {
			return err
		}
		wait.Pause(p.starting, pauses.wait(outages+1))
	}
	return errInterrupted
}

// noteError keeps an error for the worker's next turn to store. In an outage no job ends, and that turn
// is the one that renews the lease.
func (p *pool) noteError(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.outcomes.lastError = &model.QueueError{Queue: p.queue.Name, Message: reasonOf(err), FailedAt: model.Now()}
}

// reload picks up any progress that the job has saved.
func (p *pool) reload(job *model.Job) error {
	return p.queue.runner.store.Read(p.running, func(tx *store.Tx) error {
		if stored := tx.Job(job.ID); stored != nil {
			job.Payload = stored.Payload
		}
		return nil
	})
}

// end notes a job's outcome, and returns the next job for its slot.
func (p *pool) end(job model.Job, err error) (next model.Job, more bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.jobs, p.bytes = p.jobs-1, p.bytes-len(job.Payload)
	job.Payload = nil
	if err == nil {
		p.outcomes.finished = append(p.outcomes.finished, job.ID)
	} else {
		p.outcomes.parked = append(p.outcomes.parked, p.queue.Retry.after(job, err))
	}
	select {
	case p.ended <- struct{}{}:
	default:
	}

	if waiting := p.byKey[job.Key]; len(waiting) == 1 {
		delete(p.byKey, job.Key)
	} else {
		waiting[0] = model.Job{} // The array would keep the payload alive.
		p.byKey[job.Key], p.turns = waiting[1:], append(p.turns, job.Key)
	}
	if len(p.turns) == 0 {
		p.busy--
		return model.Job{}, false
	}
	return p.next(), true
}
