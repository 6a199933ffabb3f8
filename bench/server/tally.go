package server

import (
	"context"
	"sync"
	"time"

	"tidings/event"
	"tidings/internal/broker"
)

// Mark says when the event of one action was stored.
type Mark struct {
	Actor, Entity, Recipient int64
	At                       time.Time
}

// Progress is what a server has stored since it started, or since Process.Begin.
type Progress struct {
	Count int
	// First is when the first record was taken from the broker, and Last is when the last had committed.
	First, Last time.Time
	// Marks are in the order of storing. Only Process.Marks fills them in.
	Marks []Mark
}

// tally is told of each commit inside the server, so nobody has to poll the database.
type tally struct {
	mu       sync.Mutex
	progress Progress
	target   int
	// reached is closed when the count comes to the target.
	reached chan struct{}
}

func (t *tally) received() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.progress.First.IsZero() {
		t.progress.First = time.Now()
	}
}

func (t *tally) stored(events ...event.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	p := &t.progress
	p.Count, p.Last = p.Count+len(events), time.Now()
	for i := range events {
		p.Marks = append(p.Marks, Mark{Actor: events[i].UserID, Entity: events[i].EntityID, Recipient: events[i].EntityUserID, At: p.Last})
	}
	if t.reached != nil && p.Count >= t.target {
		close(t.reached)
		t.reached = nil
	}
}

func (t *tally) reset() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.progress = Progress{}
}

func (t *tally) snapshot() Progress {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.progress
}

// await returns once count events are stored, or none has been for as long as Patience.
func (t *tally) await(count int) {
	reached := make(chan struct{})
	t.mu.Lock()
	t.target, t.reached = count, reached
	t.mu.Unlock()
	for before := -1; ; {
		now := t.snapshot().Count
		if now >= count || now == before {
			return
		}
		before = now
		select {
		case <-reached:
		case <-time.After(Patience):
		}
	}
}

// watchedTransport tells the tally of each batch before it is decoded, checked for repeats or queued.
type watchedTransport struct {
	broker.Transport
	tally *tally
}

func (w watchedTransport) Consume(ctx context.Context, sub broker.Subscription, handle broker.Handler) error {
	return w.Transport.Consume(ctx, sub, func(ctx context.Context, records []broker.Record) error {
		w.tally.received()
		return handle(ctx, records)
	})
}
