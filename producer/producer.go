// Package producer is for Go code that sends events straight to the broker, and wants to choose its acks,
// batching and partitions. Package app opens a Producer.
package producer

import (
	"context"
	"errors"

	"tidings/event"
)

// Errors with which a Producer turns an event away.
var (
	ErrClosed     = errors.New("the producer is closed")
	ErrBufferFull = errors.New("the producer's buffer is full")
)

// Producer sends events in the order in which it accepts them. Its buffer is in memory, so an event that
// must survive a crash belongs in POST /events.
//
// Every way of sending first gives the event an id and a time, where it has none. Sending the same
// event again after an error is therefore safe: listeners know it by its id.
//
// A Producer is safe for concurrent use.
type Producer interface {
	// Send returns once the event is acknowledged or has failed. If ctx ends first, it may still be sent.
	Send(ctx context.Context, e *event.Event) error

	// SendAsync waits only for room in the buffer. Unless it returns an error, done is later called
	// once with the outcome. Callbacks run one at a time, in order, and hold up sending, so they must
	// not block, nor call any method here but Fire. With a nil done, a failure is logged.
	SendAsync(ctx context.Context, e *event.Event, done func(error)) error

	// Fire never waits. It returns ErrBufferFull if there is no room, and a later failure is only logged.
	Fire(e *event.Event) error

	// Flush returns when every event that was accepted before it has been sent or has failed.
	Flush(ctx context.Context) error

	// Close does what Flush does, and accepts no more. If ctx ends first, the remaining events fail with
	// ErrClosed.
	Close(ctx context.Context) error
}
