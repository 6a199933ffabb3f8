package outbox

import (
	"context"
	"slices"
	"time"

	"tidings/internal/broker"
	"tidings/internal/outage"
	"tidings/internal/store"
	"tidings/internal/wake"
)

const (
	// A round costs the broker, Redis and the database a few milliseconds whatever its size. So the
	// more records it found, the longer the next one is left to gather: about 11 ms at 500 a second,
	// and the slowest pace from 1,800 a second on, or while reads are queueing.
	readPace      = 8 * time.Millisecond
	pacePerRecord = 500 * time.Microsecond
	slowestPace   = 80 * time.Millisecond

	idlePoll = 250 * time.Millisecond
)

// logReader follows the outbox, for a member of a group or for a tail.
type logReader struct {
	outbox   *Outbox
	sub      broker.Subscription
	position int64
	// deliver is given each batch, which may be empty, and the position that follows it. An error
	// ends the reading.
	deliver func(batch []broker.Record, through int64) error
	// betweenReads, if set, is called before each read, at least every idlePoll.
	betweenReads func(ctx context.Context)
}

// follow retries through outages, and returns nil once ctx is cancelled. It holds no connection while it
// delivers.
func (r *logReader) follow(ctx context.Context) error {
	hints, unsubscribe := r.outbox.bus.Subscribe(store.OutboxTopic)
	defer unsubscribe()
	poll := wake.Poll{Idle: idlePoll}
	outageLog := outage.New(r.outbox.logger.With("group", r.sub.Group), "reading the outbox")
	for {
		if r.betweenReads != nil {
			r.betweenReads(ctx)
		}
		var records []store.Record
		var more bool
		err := r.outbox.store.Read(ctx, func(tx *store.Tx) error {
			records, more = tx.RecordsAfter(r.position)
			return nil
		})
		if outageLog.ReportContext(ctx, err); err != nil {
			records = nil
		}
		if err := r.pass(ctx, records); err != nil {
			return err
		}
		if poll.Pace = readPace; !more {
			poll.Pace = min(readPace+time.Duration(len(records))*pacePerRecord, slowestPace)
		}
		if !more && r.outbox.store.Busy() {
			poll.Pace = slowestPace
		}
		if !poll.Wait(ctx, len(records) > 0, hints, nil) {
			return nil
		}
	}
}

func (r *logReader) pass(ctx context.Context, records []store.Record) error {
	if len(records) > 0 && records[0].Position > r.position+1 {
		r.expired(records[0].Position - r.position - 1)
	}
	limit := r.sub.BatchLimit()
	for len(records) > 0 && ctx.Err() == nil {
		batch := make([]broker.Record, 0, min(limit, len(records)))
		for ; len(records) > 0 && len(batch) < limit; records = records[1:] {
			next := &records[0]
			r.position = next.Position
			if len(r.sub.Topics) == 0 || slices.Contains(r.sub.Topics, next.Topic) {
				batch = append(batch, recordOf(next))
			}
		}
		if err := r.deliver(batch, r.position); err != nil {
			return err
		}
	}
	return nil
}

func recordOf(r *store.Record) broker.Record {
	return broker.Record{Topic: r.Topic, Key: r.Key, Value: r.Value, Offset: r.Position, Time: r.Time.Std()}
}

// expired names no topic, because nothing remembers what the trimmed records were.
func (r *logReader) expired(count int64) {
	if r.sub.Expired != nil {
		r.sub.Expired("", count)
	} else {
		r.outbox.logger.Warn("the outbox was trimmed past a reader", "group", r.sub.Group, "records", count)
	}
}
