package outbox

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"tidings/internal/broker"
	"tidings/internal/lease"
	"tidings/internal/outage"
	"tidings/internal/store"
	"tidings/internal/wait"
)

// confirmPause is the least time between two writes of confirmations. Each costs a sync of the disk.
const confirmPause = 100 * time.Millisecond

// Confirmer tells the outbox which relayed events need not be sent again. It gathers them in memory and
// writes many at once. Those that a crash loses are sent again, and the inbox skips them as repeats.
type Confirmer struct {
	store  *store.Store
	logger *slog.Logger
	added  chan struct{}

	mu        sync.Mutex
	positions []broker.OutboxPosition
}

// NewConfirmer returns a Confirmer for the outbox.
func NewConfirmer(outbox *Outbox) *Confirmer {
	return &Confirmer{store: outbox.store, logger: outbox.logger, added: make(chan struct{}, 1)}
}

// Confirm notes records whose outcome is durable. It ignores those that did not come from this outbox,
// and never waits.
func (c *Confirmer) Confirm(records []broker.Record) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i := range records {
		if from := records[i].Outbox; from.Position != 0 {
			c.positions = append(c.positions, from)
		}
	}
	c.signal()
}

// signal wakes Run if there is anything to write. The caller holds mu.
func (c *Confirmer) signal() {
	if len(c.positions) == 0 {
		return
	}
	select {
	case c.added <- struct{}{}:
	default:
	}
}

// Run writes the confirmations until ctx is cancelled, and then writes the last of them. Stop it after
// everything that calls Confirm.
func (c *Confirmer) Run(ctx context.Context) error {
	outageLog := outage.New(c.logger, "confirming events to the outbox")
	for ctx.Err() == nil {
		select {
		case <-c.added:
			outageLog.ReportContext(ctx, c.write(ctx))
			wait.Pause(ctx, confirmPause)
		case <-ctx.Done():
		}
	}
	ctx, cancel := lease.Releasing(ctx)
	defer cancel()
	if err := c.write(ctx); err != nil {
		c.logger.Warn("the last confirmations were not saved, so some events will be sent again", "error", err)
	}
	return nil
}

func (c *Confirmer) write(ctx context.Context) error {
	c.mu.Lock()
	positions := c.positions
	c.positions = nil
	c.mu.Unlock()
	if len(positions) == 0 {
		return nil
	}
	err := c.store.Write(ctx, func(tx *store.Tx) error {
		// The id is compared only now, since a failover may have changed it after the records were handled.
		confirmed := tx.Confirmations()
		confirmed.Add(positionsIn(confirmed.OutboxID(), positions))
		return nil
	})
	if err != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.positions = append(positions, c.positions...)
		c.signal()
	}
	return err
}

func positionsIn(outboxID string, all []broker.OutboxPosition) (positions []int64) {
	for _, p := range all {
		if p.Database == outboxID {
			positions = append(positions, p.Position)
		}
	}
	return positions
}

// Unconfirmed counts the events that the inbox has yet to confirm.
func (o *Outbox) Unconfirmed(ctx context.Context) (count int64, err error) {
	err = o.store.View(ctx, func(tx *store.Tx) error {
		count = tx.Confirmations().Missing()
		return nil
	})
	return count, err
}

// GiveUp follows a move of the inbox group to a position. The relayed events that the move passed over
// will not be sent again. It counts those of them that the inbox had not confirmed.
func (o *Outbox) GiveUp(ctx context.Context, to broker.Position) (count int64, err error) {
	through, err := o.locate(ctx, to)
	if err != nil {
		return 0, err
	}
	err = o.store.Write(ctx, func(tx *store.Tx) error {
		relayed := progressOf(tx.Cursor(RelayGroup)).position
		confirmed := tx.Confirmations()
		before := confirmed.Missing()
		confirmed.AddThrough(min(through, relayed))
		count = before - confirmed.Missing()
		return nil
	})
	return count, err
}
