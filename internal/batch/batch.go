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
	run     func(ctx context.Context, fill func() []T) []error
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

// New returns a Batcher whose batches hold up to size items, in order of arrival, and that lets up to
// backlog more wait.
//
// run calls fill, which adds what is waiting to the batch and returns the whole of it. A run that has
// had to wait, as for a lock, can thus call it again to take in the items that came meanwhile. It
// returns one error, or nil, for each item that fill last returned.
func New[T any](size, backlog int, run func(ctx context.Context, fill func() []T) []error) *Batcher[T] {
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
		return Abandoned(ctx.Err())
	}
}

// Abandoned returns the result of an item whose caller's context has ended with the cause.
func Abandoned(cause error) error {
	return &model.Error{Kind: model.Unavailable, Code: "timeout", Message: "the request took too long", Cause: cause}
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
		var current batch[T]
		current.add(first)
		if len(current.items) == 0 {
			continue
		}
		results := b.run(context.WithoutCancel(ctx), func() []T {
			for len(current.items) < b.size && len(b.queue) > 0 {
				current.add(<-b.queue)
			}
			return current.items
		})
		for i, done := range current.done {
			done <- results[i]
		}
	}
	return nil
}

type batch[T any] struct {
	items []T
	done  []chan error
}

// add leaves out an item whose caller has given up.
func (b *batch[T]) add(c call[T]) {
	select {
	case <-c.abandoned:
	default:
		b.items, b.done = append(b.items, c.item), append(b.done, c.done)
	}
}
