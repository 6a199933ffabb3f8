// Package batch lets concurrent callers share one expensive step, such as a commit.
package batch

import (
	"context"
	"sync"

	"tidings/model"
)

var (
	errFull    = model.Errorf(model.Unavailable, "overloaded", "too many requests are waiting: try again shortly")
	errStopped = model.Errorf(model.Unavailable, "stopping", "the server is stopping")
)

// Batcher runs items in batches, one batch at a time. It has no timer: a lone item goes at once, and
// those that arrive meanwhile form the next batch.
type Batcher[T any] struct {
	run     func(ctx context.Context, items []T) []error
	size    int
	queue   chan call[T]
	mu      sync.RWMutex
	stopped bool
}

type call[T any] struct {
	item      T
	abandoned <-chan struct{}
	done      chan error
}

// New returns a Batcher that passes run up to size items, in order of arrival, and lets up to backlog
// more wait. run returns one error, or nil, for each item.
func New[T any](size, backlog int, run func(ctx context.Context, items []T) []error) *Batcher[T] {
	return &Batcher[T]{run: run, size: size, queue: make(chan call[T], backlog)}
}

// Do runs the item in a batch and returns its result. When the backlog is full it fails at once. If
// ctx ends first the item may still run, so the caller must not touch what it shares with run.
func (b *Batcher[T]) Do(ctx context.Context, item T) error {
	c := call[T]{item: item, abandoned: ctx.Done(), done: make(chan error, 1)}
	if err := b.enqueue(c); err != nil {
		return err
	}
	select {
	case err := <-c.done:
		return err
	case <-ctx.Done():
		return &model.Error{Kind: model.Unavailable, Code: "timeout", Message: "the request took too long", Cause: ctx.Err()}
	}
}

func (b *Batcher[T]) enqueue(c call[T]) error {
	b.mu.RLock()
	defer b.mu.RUnlock()
	if b.stopped {
		return errStopped
	}
	select {
	case b.queue <- c:
		return nil
	default:
		return errFull
	}
}

// Run runs batches until ctx is cancelled and every item accepted by then has its result. Call it once.
func (b *Batcher[T]) Run(ctx context.Context) error {
	context.AfterFunc(ctx, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.stopped = true
		close(b.queue)
	})
	for first := range b.queue {
		items, results := b.gather(first)
		if len(items) == 0 {
			continue
		}
		for i, err := range b.run(context.WithoutCancel(ctx), items) {
			results[i] <- err
		}
	}
	return nil
}

// gather takes what is waiting, and leaves out the items whose callers have given up.
func (b *Batcher[T]) gather(c call[T]) (items []T, results []chan error) {
	for {
		select {
		case <-c.abandoned:
		default:
			items, results = append(items, c.item), append(results, c.done)
		}
		if len(items) == b.size || len(b.queue) == 0 {
			return items, results
		}
		c = <-b.queue
	}
}
