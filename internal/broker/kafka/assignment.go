package kafka

import (
	"context"
	"errors"
	"maps"
	"strings"
	"sync"
	"time"

	"tidings/internal/broker"
	"tidings/internal/outage"
	"tidings/internal/wait"
)

// commitGap is the least time between commits, which cost the broker as much as a publish.
const commitGap = 100 * time.Millisecond

var errHandlerHung = errors.New("the handler has held one batch for too long")

// assignment is a member's work during one generation. Fetching, handling and committing overlap,
// so the handler waits for neither of the others.
type assignment struct {
	*member
	offsets       *offsetStore
	ids           topicIDs
	endGeneration func() // stops the heartbeats

	mu    sync.Mutex
	acked positions // handled and not yet committed
	wake  chan struct{}
}

// start returns where to read each partition from. A start that is not yet the group's position is
// acknowledged, so that records which expire from then on are counted.
func (a *assignment) start(ctx context.Context, partitions []partition) (positions, error) {
	stored, err := a.offsets.admit(ctx, a.sub.Database, partitions)
	if err != nil {
		return nil, err
	}
	from, unsaved := positions{}, positions{}
	fresh := map[time.Time][]partition{}
	for _, p := range partitions {
		if at, ok := stored.positionIn(p, a.ids); ok {
			from[p] = at
		} else if at, ok := a.pins.positionIn(p, a.ids); ok {
			unsaved[p] = at
		} else {
			since := a.sub.SinceOn(strings.TrimPrefix(p.topic, a.t.prefix))
			fresh[since] = append(fresh[since], p)
		}
	}
	for since, partitions := range fresh {
		first, err := a.t.cluster.locate(ctx, partitions, broker.Position{Time: since})
		if err != nil {
			return nil, err
		}
		maps.Copy(unsaved, first)
	}
	maps.Copy(from, unsaved)
	a.acknowledge(unsaved)
	return from, nil
}

// run delivers until ctx ends, then finishes the current batch and commits. It calls stop on a failure.
func (a *assignment) run(ctx context.Context, stop context.CancelCauseFunc, r *reader) {
	var helpers sync.WaitGroup
	helpers.Go(func() { stop(r.run(ctx)) })
	helpers.Go(func() { stop(a.keepCommitting(ctx)) })
	a.deliver(ctx, stop, r.queue)
	helpers.Wait()

	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaveTimeout)
	defer cancel()
	if err := a.commit(last); err != nil {
		a.log.Warn("the last kafka commit failed, so its records will be delivered again", "error", err)
	}
}

func (a *assignment) deliver(ctx context.Context, stop context.CancelCauseFunc, q *queue) {
	grace, cancel := wait.WithGrace(ctx)
	defer cancel()
	handle := func(records []broker.Record) error {
		defer time.AfterFunc(a.t.hungAfter, func() {
			stop(errHandlerHung)
			a.endGeneration()
		}).Stop()
		return a.handle(grace, records)
	}
	retry, outageLog := wait.Growing(100*time.Millisecond, 2*time.Second), outage.New(a.log, "handling a batch from kafka")
	for {
		p, ok := q.take(ctx, a.sub.BatchLimit())
		if !ok {
			return
		}
		for retry.Reset(); len(p.records) > 0; {
			err := handle(p.records)
			outageLog.ReportContext(ctx, err)
			if err == nil {
				break
			}
			if !wait.Pause(ctx, retry.NextBackOff()) {
				return
			}
		}
		if a.sub.Expired != nil {
			for topic, count := range p.expired {
				a.sub.Expired(strings.TrimPrefix(topic, a.t.prefix), count)
			}
		}
		a.acknowledge(p.next)
	}
}

func (a *assignment) acknowledge(next positions) {
	a.mu.Lock()
	maps.Copy(a.acked, next)
	a.mu.Unlock()
	select {
	case a.wake <- struct{}{}:
	default:
	}
}

// keepCommitting commits what is acknowledged until ctx ends or a commit fails.
func (a *assignment) keepCommitting(ctx context.Context) error {
	// A commit that was cut off could still land, after the last one, and move the group back.
	grace, cancel := wait.WithGrace(ctx)
	defer cancel()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-a.wake:
		}
		if err := a.commit(grace); err != nil {
			return err
		}
		wait.Pause(ctx, commitGap)
	}
}

func (a *assignment) commit(ctx context.Context) error {
	a.mu.Lock()
	next := maps.Clone(a.acked)
	a.mu.Unlock()
	if err := a.offsets.write(ctx, next.asCommits(a.ids)); err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	maps.DeleteFunc(a.acked, func(p partition, at position) bool {
		committed, ok := next[p]
		return ok && committed == at
	})
	return nil
}
