package outbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"tidings/internal/broker"
	"tidings/internal/lease"
	"tidings/internal/outage"
	"tidings/internal/store"
	"tidings/internal/wait"
	"tidings/model"
)

const (
	// A position is saved with each renewal of the lease, or once it has rested this long. Saving
	// it after every batch would cost a sync of the disk each time.
	saveAfter = 30 * time.Millisecond

	standbyPoll = 500 * time.Millisecond
)

// member is one call of Consume.
type member struct {
	outbox *Outbox
	sub    broker.Subscription
	handle broker.Handler
	id     string
	logger *slog.Logger
	// betweenReads, if set, is called before each read of the outbox, and never during a call of handle.
	betweenReads func(ctx context.Context)
	// whileLeading, if set, runs for as long as the member holds the lease.
	whileLeading func(ctx context.Context)
	// handled is how far records are acknowledged. The cursor trails it.
	handled atomic.Pointer[progress]
	// outboxID is the one under which the lease was taken. A replica that takes over may lack the last records,
	// and gives their positions to new ones. So after a failover only the position that it has stored is safe.
	outboxID string
}

func (o *Outbox) newMember(sub broker.Subscription) *member {
	id := fmt.Sprintf("%d-%s", os.Getpid(), rand.Text()) // The pid shows an operator who holds a lease.
	m := &member{outbox: o, sub: sub, id: id, logger: o.logger.With("group", sub.Group)}
	m.setProgress(progress{})
	return m
}

func (m *member) progress() progress { return *m.handled.Load() }

func (m *member) setProgress(p progress) { m.handled.Store(&p) }

// Consume implements broker.Transport. The member that holds the group's lease reads, and the others
// stand by. After a crash another takes over within the lease, and repeats about a second of records.
func (o *Outbox) Consume(ctx context.Context, sub broker.Subscription, handle broker.Handler) error {
	if sub.Group == "" {
		return errors.New("a subscription needs a group")
	}
	m := o.newMember(sub)
	m.handle = handle
	m.run(ctx)
	return nil
}

func (m *member) run(ctx context.Context) {
	released, unsubscribe := m.outbox.bus.Subscribe(m.releaseTopic())
	defer unsubscribe()
	outageLog := outage.New(m.logger, "joining a group on the outbox")
	for ctx.Err() == nil {
		until := time.Now().Add(m.outbox.lease)
		held, err := m.acquire(ctx, until)
		outageLog.ReportContext(ctx, err)
		if held {
			m.lead(ctx, until)
			continue
		}
		select {
		case <-released:
		case <-time.After(standbyPoll):
		case <-ctx.Done():
		}
	}
}

func (m *member) releaseTopic() string { return "cursor:" + m.sub.Group }

func (m *member) mayTake(cursor *model.Cursor) bool {
	return cursor == nil || cursor.Owner == m.id || !leased(cursor)
}

func leased(cursor *model.Cursor) bool { return cursor.LeaseUntil > model.Now() }

// acquire takes the lease if it is free. While it is not, this costs one read and no lock.
func (m *member) acquire(ctx context.Context, until time.Time) (held bool, err error) {
	var position int64
	err = m.outbox.store.Read(ctx, func(tx *store.Tx) error {
		cursor := tx.Cursor(m.sub.Group)
		held = m.mayTake(cursor)
		if cursor == nil {
			position = positionAt(tx, broker.Position{Time: m.sub.Since, Latest: m.sub.Latest})
		}
		return nil
	})
	if err != nil || !held {
		return false, err
	}
	// A commit that was cut short could leave a lease that nobody releases.
	ctx, cancel := wait.WithGrace(ctx)
	defer cancel()
	var cursor *model.Cursor
	var outboxID string
	err = m.outbox.store.Write(ctx, func(tx *store.Tx) error {
		cursor, outboxID = tx.LockCursor(m.sub.Group, position), tx.OutboxID()
		held = m.mayTake(cursor)
		if !held {
			return nil
		}
		if p := m.progress(); cursor.Owner == m.id && outboxID == m.outboxID && p.position >= cursor.Position {
			p.writeTo(cursor) // Nobody took over during an outage, so there is nothing to repeat.
		}
		cursor.Topics, cursor.Owner, cursor.LeaseUntil = model.NewSet(m.sub.Topics...), m.id, model.TimeOf(until)
		tx.SaveCursor(cursor)
		return nil
	})
	if err != nil || !held {
		return false, err
	}
	m.outboxID = outboxID
	m.setProgress(progressOf(cursor))
	return true, nil
}

// lead reads until ctx is cancelled or the lease is lost, and then gives the lease up.
func (m *member) lead(ctx context.Context, until time.Time) {
	leading, hold := lease.Hold(ctx, until)
	defer hold.End()
	handling, abandon := wait.WithGrace(leading)
	defer abandon()
	rested := time.NewTimer(m.outbox.lease)
	defer rested.Stop()

	var background sync.WaitGroup
	background.Go(func() {
		defer hold.End()
		m.renew(handling, hold, rested.C)
	})
	if m.whileLeading != nil {
		background.Go(func() { m.whileLeading(leading) })
	}
	reader := logReader{outbox: m.outbox, sub: m.sub, position: m.progress().position, betweenReads: m.betweenReads}
	reader.deliver = func(batch []broker.Record, through int64) error {
		if len(batch) > 0 && !m.deliver(leading, handling, batch) {
			return leading.Err()
		}
		m.setProgress(m.progress().withPosition(through))
		rested.Reset(saveAfter)
		return nil
	}
	_ = reader.follow(leading) // It fails only because the member has stopped leading.
	abandon()
	background.Wait()

	leaving, cancel := lease.Releasing(ctx)
	defer cancel()
	if err := m.save(leaving, "", 0); err != nil && !errors.Is(err, lease.ErrLost) {
		m.logger.Warn("the group's last position was not saved, so some records may be delivered again", "error", err)
	}
}

// deliver offers a batch until the handler takes it, and reports false if the member stopped leading first.
func (m *member) deliver(leading, handling context.Context, batch []broker.Record) bool {
	outageLog := outage.New(m.logger, "delivering from the outbox")
	pauses := wait.Growing(50*time.Millisecond, time.Second)
	for {
		err := m.handle(handling, batch)
		outageLog.ReportContext(leading, err)
		if err == nil {
			return true
		}
		if !wait.Pause(leading, pauses.NextBackOff()) {
			return false
		}
	}
}

// renew extends the lease and saves the position, however long the handler takes. It returns when ctx
// is cancelled or another member has the lease.
func (m *member) renew(ctx context.Context, hold *lease.Lease, rested <-chan time.Time) {
	outageLog := outage.New(m.logger, "renewing a lease on the outbox")
	for {
		select {
		case <-rested:
		case <-time.After(m.outbox.lease / 5):
		case <-ctx.Done():
			return
		}
		until := time.Now().Add(m.outbox.lease)
		err := m.save(ctx, m.id, model.TimeOf(until))
		outageLog.ReportContext(ctx, err)
		if err == nil {
			hold.Extend(until)
		} else if errors.Is(err, lease.ErrLost) {
			return
		}
	}
}

// save stores the position and passes the lease to the owner, or frees it if that is empty.
func (m *member) save(ctx context.Context, owner string, until model.Time) error {
	return m.outbox.store.Write(ctx, func(tx *store.Tx) error {
		cursor := tx.Cursor(m.sub.Group)
		if cursor == nil || cursor.Owner != m.id || tx.OutboxID() != m.outboxID {
			return lease.ErrLost
		}
		m.progress().writeTo(cursor)
		cursor.Owner, cursor.LeaseUntil = owner, until
		tx.SaveCursor(cursor)
		if owner == "" {
			tx.Wake(m.releaseTopic())
		}
		return nil
	})
}
