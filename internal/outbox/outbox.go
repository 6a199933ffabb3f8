// Package outbox is the log of events that actions append to.
//
// [Fire] appends an event in the transaction of the action that caused it, so the two are stored together
// or not at all. The [Outbox] then serves as the transport itself, or a [Relay] copies it to Kafka or Redis.
package outbox

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"tidings/event"
	"tidings/internal/broker"
	"tidings/internal/store"
	"tidings/internal/wake"
	"tidings/model"
)

// Fire appends an event to the outbox, so that it is sent if and only if the transaction commits.
// Call it under Store.Act. It gives the event an id and a time where it has none, and after an error
// neither the event nor the transaction has changed.
func Fire(tx *store.Tx, e *event.Event) error {
	stamped := *e
	stamped.Stamp(time.Now())
	if err := stamped.Validate(); err != nil {
		return err
	}
	value, err := event.Encode(&stamped)
	if err != nil {
		return err
	}
	*e = stamped
	tx.Append(store.Record{Topic: e.Topic, Key: e.Key(), Value: value})
	return nil
}

// Outbox is the log of events in the database, as a transport. All topics share the one log, so
// each has a single partition whose offsets have gaps, and one member does all of a group's work.
// A subscription with no topics takes them all.
type Outbox struct {
	store  *store.Store
	bus    *wake.Bus
	logger *slog.Logger

	lease time.Duration
	// retention is how long the in-process queue keeps what every group has read, as a broker would. A relayed
	// outbox keeps for as long what the inbox does not read.
	retention time.Duration
}

var _ broker.Transport = (*Outbox)(nil)

// New returns the store's outbox. The store should announce its commits on the bus.
func New(s *store.Store, bus *wake.Bus, logger *slog.Logger) *Outbox {
	return &Outbox{store: s, bus: bus, logger: logger, lease: 5 * time.Second, retention: 10 * time.Minute}
}

// Publish appends the records in one transaction, and makes any topic that is missing.
func (o *Outbox) Publish(ctx context.Context, records []broker.Record) error {
	if len(records) == 0 {
		return nil
	}
	return o.store.Act(ctx, func(tx *store.Tx) error {
		added := map[string]bool{}
		for _, r := range records {
			tx.Append(store.Record{Topic: r.Topic, Key: r.Key, Value: r.Value})
			if !added[r.Topic] {
				added[r.Topic] = true
				tx.AddTopic(r.Topic)
			}
		}
		return nil
	})
}

// Backlog counts the records, on all topics, that a group has yet to handle, and gives the time of the
// first. Unless a topic is blocked, its cost does not depend on their number.
func (o *Outbox) Backlog(ctx context.Context, group string) (count int64, oldest time.Time, err error) {
	err = o.store.View(ctx, func(tx *store.Tx) error {
		p := progressOf(tx.Cursor(group))
		if next := tx.ChunkAfter(p.position); next != nil {
			count = tx.Head().Position - max(p.position, next.Position-next.Size)
		}
		for _, waiting := range countBlocked(tx, p) {
			count += waiting
		}
		if first := tx.ChunkAfter(p.complete()); first != nil && count > 0 {
			oldest = first.CreatedAt.Std()
		}
		return nil
	})
	return count, oldest, err
}

// countBlocked counts, by topic, the records that the relay has passed and not sent.
func countBlocked(tx *store.Tx, p progress) map[string]int64 {
	counts := map[string]int64{}
	for topic, sent := range p.blocked {
		counts[topic] = tx.CountRecordsAfter(sent)[topic] - tx.CountRecordsAfter(p.position)[topic]
	}
	return counts
}

// Trim is for the in-process queue. It deletes the records that all the groups have passed and that are
// over ten minutes old. A group that has never run has passed none. Any group not named may lose records,
// and is told so through Subscription.Expired.
func (o *Outbox) Trim(ctx context.Context, groups []string) error {
	return o.trim(ctx, func(tx *store.Tx) int64 {
		through := tx.PositionBefore(model.Now().Add(-o.retention))
		for _, group := range groups {
			through = min(through, progressOf(tx.Cursor(group)).position)
		}
		return through
	})
}

// TrimConfirmed is for an outbox that is relayed. It deletes the records up to the first that is not
// both sent and confirmed, or that is on one of RelayOptions.OtherTopics and under ten minutes old.
func (o *Outbox) TrimConfirmed(ctx context.Context, otherTopics []string) error {
	return o.trim(ctx, func(tx *store.Tx) int64 {
		through := min(tx.Confirmations().Mark(), progressOf(tx.Cursor(RelayGroup)).complete())
		old := tx.PositionBefore(model.Now().Add(-o.retention))
		for _, topic := range otherTopics {
			if recent := tx.RecordsOf(topic, old, through, 1); len(recent) > 0 {
				through = recent[0].Position - 1
			}
		}
		return through
	})
}

func (o *Outbox) trim(ctx context.Context, lastUnneeded func(tx *store.Tx) int64) error {
	const step = 2000 // records a transaction, so that no action waits long behind one on SQLite
	var from, through int64
	err := o.store.View(ctx, func(tx *store.Tx) error {
		from, through = tx.PositionBefore(0), lastUnneeded(tx)
		return nil
	})
	for err == nil && from < through {
		from = min(from+step, through)
		err = o.store.Write(ctx, func(tx *store.Tx) error {
			tx.TrimOutbox(from)
			return nil
		})
	}
	if err != nil {
		return fmt.Errorf("trim the outbox: %w", err)
	}
	return nil
}

// Close does nothing: the store belongs to the caller.
func (o *Outbox) Close() error { return nil }
