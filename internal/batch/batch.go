// Package batch lets concurrent callers share one expensive step, such as a commit.
package batch

import (
	"context"
	"sync"
	"time"

	"tidings/model"
)

var (
	errFull    = model.Errorf(model.Unavailable, "overloaded", "too many requests are waiting: try again shortly")
	errStopped = model.Errorf(model.Unavailable, "stopping", "the server is stopping")
)

// Batcher runs items in batches, one batch at a time. Those that arrive during one batch form the next.
type Batcher[T any] struct {
	opts    Options
	run     func(ctx context.Context, items []T) []error
	queue   chan call[T]
	mu      sync.RWMutex
	stopped bool
}

// Options say how large batches get.
type Options struct {
	// Size is the most items in a batch, and Backlog how many more may wait.
	Size, Backlog int
	// Gather, if set, is called when a batch has its first item. The batch then waits until it has enough
	// items, or until the deadline.
	Gather func(last Last) (enough int, deadline time.Time)
}

// Last describes the latest batch. It is zero before the first.
type Last struct {
	Began, Ended time.Time
	// Callers counts its items, and those that were waiting when it ended.
	Callers int
}

type call[T any] struct {
	item      T
	abandoned <-chan struct{}
	done      chan error
}

// New returns a Batcher. run is given the items in order of arrival, and returns one error, or nil, for each.
func New[T any](opts Options, run func(ctx context.Context, items []T) []error) *Batcher[T] {
	return &Batcher[T]{opts: opts, run: run, queue: make(chan call[T], opts.Backlog)}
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
	var last Last
	for first := range b.queue {
		current := b.gather(first, last)
		if len(current.items) == 0 {
			continue
		}
		began := time.Now()
		results := b.run(context.WithoutCancel(ctx), current.items)
		last = Last{Began: began, Ended: time.Now(), Callers: len(current.items) + len(b.queue)}
		for i, done := range current.done {
			done <- results[i]
		}
	}
	return nil
}

func (b *Batcher[T]) gather(first call[T], last Last) (current batch[T]) {
	current.add(first)
	if b.opts.Gather != nil {
		enough, deadline := b.opts.Gather(last)
		b.await(&current, min(enough, b.opts.Size), deadline)
	}
	for len(current.items) < b.opts.Size && len(b.queue) > 0 {
		current.add(<-b.queue)
	}
	return current
}

// await adds items as they arrive. It also returns when the Batcher stops.
func (b *Batcher[T]) await(current *batch[T], enough int, deadline time.Time) {
	if len(current.items) >= enough || time.Now().After(deadline) {
		return
	}
	late := time.After(time.Until(deadline))
	for len(current.items) < enough {
		select {
		case c, open := <-b.queue:
			if !open {
				return
			}
			current.add(c)
		case <-late:
			return
		}
	}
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
