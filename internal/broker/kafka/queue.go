package kafka

import (
	"context"
	"sync"

	"tidings/internal/broker"
)

const (
	// maxQueued is the weight at which fetching pauses: some 20,000 ordinary events, so a full
	// batch is ready whenever the handler returns.
	maxQueued = 8 << 20
	// maxHandledBytes bounds the keys and values in one call of a handler.
	maxHandledBytes = 8 << 20
)

// queue holds what has been fetched and not yet handled. Many may add to it, and one takes.
type queue struct {
	mu      sync.Mutex
	ranges  []fetchedRange
	weight  int
	changed chan struct{} // closed and replaced at each change
}

func newQueue() *queue { return &queue{changed: make(chan struct{})} }

// handlerBatch is one batch for a handler, with what acknowledging it means. It has no records when
// the log held only markers, aborted records or a gap.
type handlerBatch struct {
	records []broker.Record
	next    positions
	expired map[string]int64 // by topic
}

// await returns true, with the lock held, once ready does. It returns false if ctx ends first.
func (q *queue) await(ctx context.Context, ready func() bool) bool {
	for ctx.Err() == nil {
		q.mu.Lock()
		if ready() {
			return true
		}
		changed := q.changed
		q.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return false
}

func (q *queue) announce() {
	close(q.changed)
	q.changed = make(chan struct{})
}

// awaitRoom reports whether there is room for another fetch before ctx ends.
func (q *queue) awaitRoom(ctx context.Context) bool {
	if !q.await(ctx, func() bool { return q.weight < maxQueued }) {
		return false
	}
	q.mu.Unlock()
	return true
}

func (q *queue) add(ranges []fetchedRange) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, c := range ranges {
		q.weight += c.weight
	}
	q.ranges = append(q.ranges, ranges...)
	q.announce()
}

// take waits for ranges and returns up to limit of their records. It reports false if ctx ends.
func (q *queue) take(ctx context.Context, limit int) (handlerBatch, bool) {
	if !q.await(ctx, func() bool { return len(q.ranges) > 0 }) {
		return handlerBatch{}, false
	}
	defer q.mu.Unlock()
	defer q.announce()
	ready := 0
	for _, c := range q.ranges {
		ready += len(c.records)
	}
	p := handlerBatch{
		records: make([]broker.Record, 0, min(ready, limit)),
		next:    positions{},
		expired: map[string]int64{},
	}
	for size := 0; len(q.ranges) > 0; {
		c := &q.ranges[0]
		if c.expired > 0 {
			p.expired[c.topic] += c.expired
		}
		for ; len(c.records) > 0; c.records = c.records[1:] {
			r := c.records[0]
			size += len(r.Key) + len(r.Value)
			if len(p.records) == limit || (size > maxHandledBytes && len(p.records) > 0) {
				p.next[c.partition] = position{offset: r.Offset, epoch: c.next.epoch, seenEnd: c.next.seenEnd}
				return p, true
			}
			p.records = append(p.records, r)
		}
		p.next[c.partition] = c.next
		q.weight -= c.weight
		*c = fetchedRange{}
		q.ranges = q.ranges[1:]
	}
	return p, true
}
