package jobs

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"tidings/internal/lease"
	"tidings/internal/store"
	"tidings/internal/wait"
	"tidings/internal/wake"
	"tidings/model"
)

const (
	turnPace    = 5 * time.Millisecond
	slowestTurn = 100 * time.Millisecond
	idlePoll    = 500 * time.Millisecond
	outagePause = 250 * time.Millisecond
)

// worker moves one queue's jobs between the database and a pool, until it is stopped or loses its
// lease. Each turn is one transaction, however many jobs it settles and claims.
type worker struct {
	*queue
	id   string
	pool *pool

	// until is the end of the lease on every job that the worker holds.
	until time.Time
	// unsettled stays until a turn is known to have committed. Settling twice does no harm.
	unsettled outcomes
	// doubtful jobs were claimed by a turn that may or may not have committed.
	doubtful []model.ID
	// stale says that jobs from before a lost lease may still be held in this worker's name.
	stale bool
	// walked is the last key that the search for other keys has passed.
	walked *string
}

// newWorker carries on from the one before, if any: what that one finished during an outage need
// not run again.
func newWorker(q *queue, before *worker) *worker {
	if before == nil {
		return &worker{queue: q, id: rand.Text()}
	}
	return &worker{queue: q, id: before.id, unsettled: before.unsettled, stale: before.stale}
}

func (w *worker) run(ctx context.Context) {
	leased, hold := lease.Hold(context.WithoutCancel(ctx), time.Now().Add(w.runner.lease))
	defer hold.End()
	starting, end := context.WithCancel(ctx)
	defer end()
	running, abandon := wait.WithGrace(starting)
	defer abandon()
	context.AfterFunc(leased, func() {
		end()
		abandon()
	})
	w.pool = &pool{queue: w.queue, starting: starting, running: running, ended: make(chan struct{}, 1), byKey: map[string][]model.Job{}}

	hints, unsubscribe := w.runner.bus.Subscribe(store.JobTopic(w.Name))
	defer unsubscribe()
	poll := wake.Poll{Pace: turnPace, Idle: min(idlePoll, w.runner.lease/10)}
	for more := true; more; {
		worked, err := w.turn(running, hold)
		w.outageLog.ReportContext(starting, err)
		if errors.Is(err, lease.ErrLost) {
			hold.End()
			break
		}
		if err != nil {
			wait.Pause(starting, outagePause)
		}
		if worked {
			w.pool.awaitNeed()
		}
		more = poll.Wait(starting, worked, hints, w.pool.ended)
	}
	// The lease is renewed with two thirds of it left, which outlasts the grace.
	w.pool.slots.Wait()
	w.leave(ctx)
}

// turn reports whether it settled or claimed anything.
func (w *worker) turn(ctx context.Context, hold *lease.Lease) (worked bool, err error) {
	held := w.pool.collect(&w.unsettled)
	until := w.until
	renewing := held.jobs == 0 || time.Until(until) < w.runner.lease*2/3
	if renewing {
		until = time.Now().Add(w.runner.lease)
	}
	if held.jobs == 0 {
		hold.Suspend()
	}
	if owing := w.stale || w.unsettled.count()+len(w.doubtful) > 0 || renewing && held.jobs > 0; !owing {
		if due, err := w.due(ctx, held); !due {
			return false, err
		}
	}

	var claimed []model.Job
	var picked []model.ID
	err = w.runner.store.Write(ctx, func(tx *store.Tx) error {
		q := tx.Queue(w.Name, w.id)
		if held.jobs > 0 && !q.Holds() {
			return lease.ErrLost
		}
		w.settle(tx, q)
		if renewing && held.jobs > 0 {
			q.Renew(model.TimeOf(until))
		}
		picked = w.pick(q, held)
		claimed = q.Claim(picked, model.TimeOf(until))
		return nil
	})
	if err != nil {
		w.doubtful = append(w.doubtful, picked...)
		return false, err
	}
	worked = w.unsettled.count()+len(claimed) > 0
	w.settled()
	w.until = until
	hold.Extend(until)
	if time.Now().After(until) {
		return false, lease.ErrLost
	}
	w.pool.add(claimed)
	return worked, nil
}

// due is all that an idle queue costs: a few reads of an index, and no lock.
func (w *worker) due(ctx context.Context, held load) (due bool, err error) {
	if w.room(held) <= 0 && w.keysWanted(held) <= 0 {
		return false, nil
	}
	err = w.runner.store.Read(ctx, func(tx *store.Tx) error {
		due = tx.Queue(w.Name, w.id).Due(model.Now())
		return nil
	})
	return due && err == nil, err
}

func (w *worker) settle(tx *store.Tx, q store.Queue) {
	q.Finish(w.unsettled.finished)
	for _, job := range w.unsettled.parked {
		q.Park(job)
	}
	if failure := w.unsettled.lastError; failure != nil {
		tx.SaveQueueError(*failure)
	}
	q.Release(w.doubtful)
	if w.stale {
		q.ReleaseAll()
	}
}

func (w *worker) settled() {
	w.runner.metrics.JobsDone.WithLabelValues(w.Name).Add(float64(len(w.unsettled.finished)))
	w.reportParked(w.unsettled.parked)
	w.unsettled, w.doubtful, w.stale = outcomes{}, nil, false
}

// leave settles what has ended and releases the rest, so that another worker need not wait out the lease.
func (w *worker) leave(ctx context.Context) {
	if held := w.pool.collect(&w.unsettled); held.jobs+w.unsettled.count()+len(w.doubtful) == 0 && !w.stale {
		return
	}
	w.stale = true
	ctx, cancel := lease.Releasing(ctx)
	defer cancel()
	err := w.runner.store.Write(ctx, func(tx *store.Tx) error {
		w.settle(tx, tx.Queue(w.Name, w.id))
		return nil
	})
	if err != nil {
		w.logger.Warn("jobs were not released, so some may run again", "error", err)
		return
	}
	w.settled()
}
