package producer

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"tidings/internal/broker"
	"tidings/internal/outage"
	"tidings/internal/store"
	"tidings/internal/wait"
	"tidings/model"
)

const (
	// A position is saved with each renewal of the lease, or once it has rested this long. Saving
	// it after every batch would cost a sync of the disk each time.
	saveAfter = 30 * time.Millisecond

	standbyPoll    = 500 * time.Millisecond
	releaseTimeout = 2 * time.Second
)

var errLeaseLost = errors.New("another member has taken the group's lease")

// member is one call of Consume.
type member struct {
	outbox *Outbox
	sub    broker.Subscription
	handle broker.Handler
	id     string
	logger *slog.Logger
	// handled is the position up to which records are acknowledged. The cursor trails it.
	handled atomic.Int64
	// remote is the cursor's, as of when the lease was taken.
	remote remoteTopics
}

// Consume implements broker.Transport. The member that holds the group's lease reads, and the others
// stand by. After a crash another takes over within the lease, and repeats about a second of records.
func (o *Outbox) Consume(ctx context.Context, sub broker.Subscription, handle broker.Handler) error {
	if sub.Group == "" {
		return errors.New("a subscription needs a group")
	}
	id := fmt.Sprintf("%d-%s", os.Getpid(), rand.Text()) // The pid shows an operator who holds a lease.
	m := &member{outbox: o, sub: sub, handle: handle, id: id, logger: o.logger.With("group", sub.Group)}
	released, unsubscribe := o.bus.Subscribe(m.releaseTopic())
	defer unsubscribe()
	trouble := outage.New(m.logger, "joining a group on the outbox")
	for ctx.Err() == nil {
		until := time.Now().Add(o.lease)
		held, err := m.acquire(ctx, until)
		if trouble.ReportContext(ctx, err); held {
			m.lead(ctx, until)
			continue
		}
		select {
		case <-released:
		case <-time.After(standbyPoll):
		case <-ctx.Done():
		}
	}
	return nil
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
		if held = m.mayTake(cursor); cursor == nil {
			position = positionAt(tx, broker.Position{Latest: m.sub.Latest})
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
	err = m.outbox.store.Write(ctx, func(tx *store.Tx) error {
		cursor = tx.LockCursor(m.sub.Group, position)
		if held = m.mayTake(cursor); !held {
			return nil
		}
		if cursor.Owner == m.id { // Nobody took over during an outage, so there is nothing to repeat.
			cursor.Position = max(cursor.Position, m.handled.Load())
		}
		cursor.Topics, cursor.Owner, cursor.LeaseUntil = model.NewSet(m.sub.Topics...), m.id, model.TimeOf(until)
		tx.SaveCursor(cursor)
		m.remote, err = remoteOf(cursor)
		return err
	})
	if err != nil || !held {
		return false, err
	}
	m.handled.Store(cursor.Position)
	return true, nil
}

// lead reads until ctx is cancelled or the lease is lost, and then gives the lease up.
func (m *member) lead(ctx context.Context, until time.Time) {
	term, end := context.WithCancel(ctx)
	defer end()
	handling, abandon := wait.WithGrace(term)
	defer abandon()
	expiry := time.AfterFunc(time.Until(until), end)
	defer expiry.Stop()
	rested := time.NewTimer(m.outbox.lease)
	defer rested.Stop()

	var keeper sync.WaitGroup
	keeper.Go(func() {
		defer end()
		m.keep(handling, expiry, rested.C)
	})
	reader := logReader{outbox: m.outbox, sub: m.sub, position: m.handled.Load()}
	reader.deliver = func(batch []broker.Record, through int64) error {
		if batch = slices.DeleteFunc(batch, m.remote.holds); len(batch) > 0 && !m.insist(term, handling, batch) {
			return term.Err()
		}
		m.handled.Store(through)
		rested.Reset(saveAfter)
		return nil
	}
	_ = reader.follow(term) // It fails only because the term has ended.
	abandon()
	keeper.Wait()

	leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
	defer cancel()
	if err := m.save(leaving, "", 0); err != nil && !errors.Is(err, errLeaseLost) {
		m.logger.Warn("the group's last position was not saved, so some records may be delivered again", "error", err)
	}
}

// insist offers a batch until the handler takes it, and reports false if the term ended first.
func (m *member) insist(term, handling context.Context, batch []broker.Record) bool {
	trouble := outage.New(m.logger, "delivering from the outbox")
	pauses := wait.Growing(50*time.Millisecond, time.Second)
	for {
		err := m.handle(handling, batch)
		if trouble.ReportContext(term, err); err == nil {
			return true
		}
		if !wait.Pause(term, pauses.NextBackOff()) {
			return false
		}
	}
}

// keep renews the lease and saves the position, however long the handler takes. It returns when ctx
// is cancelled or another member has the lease.
func (m *member) keep(ctx context.Context, expiry *time.Timer, rested <-chan time.Time) {
	trouble := outage.New(m.logger, "renewing a lease on the outbox")
	for {
		select {
		case <-rested:
		case <-time.After(m.outbox.lease / 5):
		case <-ctx.Done():
			return
		}
		until := time.Now().Add(m.outbox.lease)
		err := m.save(ctx, m.id, model.TimeOf(until))
		if trouble.ReportContext(ctx, err); err == nil {
			expiry.Reset(time.Until(until))
		} else if errors.Is(err, errLeaseLost) {
			return
		}
	}
}

// save stores the position and passes the lease to the owner, or frees it if that is empty.
func (m *member) save(ctx context.Context, owner string, until model.Time) error {
	return m.outbox.store.Write(ctx, func(tx *store.Tx) error {
		cursor := tx.Cursor(m.sub.Group)
		if cursor == nil || cursor.Owner != m.id {
			return errLeaseLost
		}
		cursor.Position, cursor.Owner, cursor.LeaseUntil = m.handled.Load(), owner, until
		if tx.SaveCursor(cursor); owner == "" {
			tx.Wake(m.releaseTopic())
		}
		return nil
	})
}
