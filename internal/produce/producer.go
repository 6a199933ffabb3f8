// Package produce implements producer.Producer on a transport.
package produce

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"tidings/event"
	"tidings/internal/broker"
	"tidings/producer"
)

// Producer implements producer.Producer.
type Producer struct {
	options producer.Options
	sender  sender
	room    *semaphore.Weighted // bytes of the buffer

	mu      sync.Mutex
	queue   []*outgoing
	flushes int // marks in the queue
	closed  bool

	wake    chan struct{}
	abandon context.CancelCauseFunc
	stopped chan struct{}
}

// outgoing is an accepted event or, with no record, the mark that a Flush waits for.
type outgoing struct {
	record   broker.Record
	unplaced *event.Event // set until the Partitioner has been asked
	accepted time.Time
	err      error
	done     func(error)
}

func (o *outgoing) isMark() bool { return o.record.Value == nil }

// New starts a Producer, which must be closed before its transport is. The error wraps
// errors.ErrUnsupported if the transport cannot honour the options.
func New(transport broker.Transport, options producer.Options) (*Producer, error) {
	options, err := withDefaults(options)
	if err != nil {
		return nil, fmt.Errorf("producer: %w", err)
	}
	ctx, abandon := context.WithCancelCause(context.Background())
	sender, err := newSender(ctx, transport, options)
	if err != nil {
		abandon(nil)
		return nil, fmt.Errorf("producer: %w", err)
	}
	p := &Producer{
		options: options, sender: sender, room: semaphore.NewWeighted(options.BufferBytes),
		wake: make(chan struct{}, 1), abandon: abandon, stopped: make(chan struct{}),
	}
	go p.run(ctx)
	return p, nil
}

// Send implements producer.Producer.
func (p *Producer) Send(ctx context.Context, e *event.Event) error {
	result := make(chan error, 1)
	if err := p.SendAsync(ctx, e, func(err error) { result <- err }); err != nil {
		return err
	}
	return awaitResult(ctx, result)
}

// SendAsync implements producer.Producer.
func (p *Producer) SendAsync(ctx context.Context, e *event.Event, done func(error)) error {
	return p.accept(e, done, func(size int64) error { return p.room.Acquire(ctx, size) })
}

// Fire implements producer.Producer.
func (p *Producer) Fire(e *event.Event) error {
	return p.accept(e, nil, func(size int64) error {
		if !p.room.TryAcquire(size) {
			return producer.ErrBufferFull
		}
		return nil
	})
}

// Flush implements producer.Producer.
func (p *Producer) Flush(ctx context.Context) error {
	result := make(chan error, 1)
	if err := p.enqueue(&outgoing{done: func(error) { result <- nil }}); err != nil {
		return err
	}
	return awaitResult(ctx, result)
}

// Close implements producer.Producer.
func (p *Producer) Close(ctx context.Context) error {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	p.nudge()
	defer p.abandon(producer.ErrClosed)
	select {
	case <-p.stopped:
		return nil
	case <-ctx.Done():
		p.abandon(producer.ErrClosed)
		<-p.stopped
		return ctx.Err()
	}
}

func awaitResult(ctx context.Context, result <-chan error) error {
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p *Producer) accept(e *event.Event, done func(error), reserve func(size int64) error) error {
	if err := e.Validate(); err != nil {
		return err
	}
	e.Stamp(time.Now())
	value, err := event.Encode(e)
	if err != nil {
		return err
	}
	o := &outgoing{record: broker.Record{Topic: e.Topic, Key: e.Key(), Value: value}, done: done}
	if p.options.Partitioner != nil {
		snapshot := *e // The caller may reuse e before the Partitioner sees it.
		snapshot.Data = maps.Clone(e.Data)
		o.unplaced = &snapshot
	}
	if err := reserve(int64(len(value))); err != nil {
		return err
	}
	if err = p.enqueue(o); err != nil {
		p.room.Release(int64(len(value)))
	}
	return err
}

func (p *Producer) enqueue(o *outgoing) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return producer.ErrClosed
	}
	if o.isMark() {
		p.flushes++
	}
	o.accepted = time.Now()
	p.queue = append(p.queue, o)
	p.nudge()
	return nil
}

func (p *Producer) nudge() {
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

// run sends one batch at a time, so that a retry is never overtaken.
func (p *Producer) run(ctx context.Context) {
	defer close(p.stopped)
	for {
		batch, due, more := p.nextBatch()
		switch {
		case len(batch) > 0:
			p.sender.send(ctx, batch)
			p.settle(batch)
		case !more:
			return
		default:
			select {
			case <-p.wake:
			case <-due:
			}
		}
	}
}

// nextBatch takes a batch if one is ready. If not, due fires when the oldest event has lingered enough.
func (p *Producer) nextBatch() (batch []*outgoing, due <-chan time.Time, more bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.queue) == 0 {
		p.queue = nil
		return nil, nil, !p.closed
	}
	wait := p.options.Linger - time.Since(p.queue[0].accepted)
	if wait > 0 && len(p.queue) < p.options.BatchSize && p.flushes == 0 && !p.closed {
		return nil, time.After(wait), true
	}
	n := min(len(p.queue), p.options.BatchSize)
	batch, p.queue = p.queue[:n:n], p.queue[n:]
	for _, o := range batch {
		if o.isMark() {
			p.flushes--
		}
	}
	return batch, nil, true
}

func (p *Producer) settle(batch []*outgoing) {
	var lost []*outgoing
	for _, o := range batch {
		if o.err != nil && o.done == nil {
			lost = append(lost, o)
		}
	}
	if len(lost) > 0 {
		p.options.Logger.Error("events could not be sent", "events", len(lost), "topic", lost[0].record.Topic, "error", lost[0].err)
	}
	for _, o := range batch {
		p.room.Release(int64(len(o.record.Value)))
		if o.done != nil {
			o.done(o.err)
		}
	}
	clear(batch) // It shares an array with the queue.
}

func withDefaults(o producer.Options) (producer.Options, error) {
	o.BatchSize = cmp.Or(o.BatchSize, 1000)
	o.Retries = cmp.Or(o.Retries, 15)
	o.BufferBytes = cmp.Or(o.BufferBytes, 32<<20)
	o.Logger = cmp.Or(o.Logger, slog.Default())
	switch {
	case o.Acks < producer.AcksAll || o.Acks > producer.AcksNone:
		return o, errors.New("acks must be AcksAll, AcksLeader or AcksNone")
	case o.BatchSize < 0 || o.Linger < 0 || o.Retries < producer.NoRetries:
		return o, errors.New("the batch size, linger and retries cannot be negative")
	case o.BufferBytes < event.MaxSize:
		return o, fmt.Errorf("the buffer must hold the largest event, of %d bytes", event.MaxSize)
	}
	o.Retries = max(o.Retries, 0)
	return o, nil
}
