package listen

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"tidings/consumer"
	"tidings/event"
	"tidings/internal/broker"
	"tidings/internal/jobs"
	"tidings/internal/store"
	"tidings/model"
)

// QueueOf names the queue of a listener's retries, pooled events and dead letters.
func QueueOf(group, name string) string {
	if name == "" {
		return group
	}
	return group + ":" + name
}

var validName = regexp.MustCompile(`^[A-Za-z0-9._-]{1,100}$`)

func (l *listener) validate() error {
	switch {
	case !validName.MatchString(l.Group) || l.Name != "" && !validName.MatchString(l.Name):
		return errors.New("a Group or a Name is 1 to 100 letters, digits, dots, underscores and hyphens")
	case len(l.Topics) == 0 || slices.Contains(l.Topics, ""):
		return errors.New("it needs Topics, each with a name")
	case (l.Handle == nil) == (l.HandleBatch == nil):
		return errors.New("it needs either Handle or HandleBatch")
	}
	return nil
}

func (l *listener) pooled() bool { return l.Concurrency > 1 || l.Rate > 0 }

// listener is a registered Listener.
type listener struct {
	consumer.Listener
	options *Options
	queue   string
}

// outcome is what has become of a batch so far.
type outcome struct {
	// settled holds the dedup ids of the events that need never be delivered again.
	settled []string
	failed  []jobs.Failure
	// failedIDs are settled once the failures are parked.
	failedIDs []string
}

// receive returns nil once each of the listener's records is handled, queued, parked or dead.
func (l *listener) receive(ctx context.Context, records []broker.Record, epoch string) error {
	// Each listener has a scope of its own, so a batch that one fails is not repeated to the others.
	scope := l.queue + ":" + epoch
	var out outcome
	batch := l.unseen(ctx, scope, l.decode(records, &out))

	var err error
	if l.pooled() {
		err = l.enqueue(ctx, batch, &out)
	} else {
		err = l.deliver(ctx, batch, &out)
	}
	if err == nil {
		if err = l.options.Jobs.Park(ctx, l.queue, out.failed); err == nil {
			out.settled = append(out.settled, out.failedIDs...)
		}
	}
	l.options.Dedup.Mark(context.WithoutCancel(ctx), scope, out.settled)
	return err
}

func (l *listener) decode(records []broker.Record, out *outcome) []delivery {
	batch := make([]delivery, 0, len(records))
	for i := range records {
		record := &records[i]
		if !slices.Contains(l.Topics, record.Topic) {
			continue
		}
		if e, err := eventOf(record); err != nil {
			out.failed = append(out.failed, jobs.Failure{Job: jobOf(record, &e), Err: err})
		} else {
			batch = append(batch, delivery{record: record, event: e, id: e.Topic + "/" + e.ID})
		}
	}
	return batch
}

// unseen drops the events that the cache knows, or that came earlier in the batch.
func (l *listener) unseen(ctx context.Context, scope string, batch []delivery) []delivery {
	seen := l.options.Dedup.Seen(ctx, scope, appendIDs(nil, batch))
	earlier := make(map[string]bool, len(batch))
	fresh := batch[:0]
	for i, d := range batch {
		if !seen[i] && !earlier[d.id] {
			earlier[d.id], fresh = true, append(fresh, d)
		}
	}
	l.options.Metrics.Duplicates.WithLabelValues(l.Group, "cache").Add(float64(len(batch) - len(fresh)))
	return fresh
}

func (l *listener) enqueue(ctx context.Context, batch []delivery, out *outcome) error {
	if len(batch) == 0 {
		return nil
	}
	err := l.options.Store.Write(ctx, func(tx *store.Tx) error {
		for _, d := range batch {
			job := jobOf(d.record, &d.event)
			job.Queue = l.queue
			tx.Enqueue(job)
		}
		return nil
	})
	if err == nil {
		out.settled = appendIDs(out.settled, batch)
	}
	return err
}

// deliver splits the batch until each part succeeds or is one failing event. It gives up at an outage
// or a stop, which are no event's fault.
func (l *listener) deliver(ctx context.Context, batch []delivery, out *outcome) error {
	if len(batch) == 0 || ctx.Err() != nil {
		return ctx.Err()
	}
	if l.HandleBatch != nil || len(batch) == 1 {
		switch err := l.call(ctx, batch); {
		case err == nil:
			out.settled = appendIDs(out.settled, batch)
			return nil
		case model.KindOf(err) == model.Unavailable || ctx.Err() != nil:
			return fmt.Errorf("listener %q: %w", l.queue, err)
		case len(batch) == 1:
			out.failed = append(out.failed, jobs.Failure{Job: jobOf(batch[0].record, &batch[0].event), Err: err})
			out.failedIDs = appendIDs(out.failedIDs, batch)
			return nil
		}
	}
	if err := l.deliver(ctx, batch[:len(batch)/2], out); err != nil {
		return err
	}
	return l.deliver(ctx, batch[len(batch)/2:], out)
}

// call takes several events only if the listener has HandleBatch.
func (l *listener) call(ctx context.Context, batch []delivery) error {
	return jobs.Guard(func() error {
		if l.Handle != nil {
			return l.Handle(ctx, batch[0].event)
		}
		events := make([]event.Event, len(batch))
		for i := range batch {
			events[i] = batch[i].event
		}
		return l.HandleBatch(ctx, events)
	})
}

// runJob handles an event that was pooled, parked or replayed.
func (l *listener) runJob(ctx context.Context, job model.Job) error {
	record, err := recordOf(job)
	if err != nil {
		return err
	}
	e, err := eventOf(&record)
	if err != nil {
		return err
	}
	return l.call(ctx, []delivery{{event: e}})
}
