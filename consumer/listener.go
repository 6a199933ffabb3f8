// Package consumer describes listeners: plain functions, each registered with a group and its
// topics. The members of a group share its events, and every group gets them all.
//
// A listener gets each event at least once, and in order by key unless one is parked for a retry.
// An event that it cannot handle is retried apart from the rest, and then kept as a dead letter.
package consumer

import (
	"context"

	"tidings/event"
)

// Listener is a function and the events that it wants. The function must be safe for concurrent use,
// because retries run beside new events, and must return soon after its context is cancelled.
//
// An error or a panic parks the event for a retry. See Permanent and RetryAfter for other
// outcomes. An error of the kind model.Unavailable holds the event in its place until it succeeds.
type Listener struct {
	Group string
	// Name tells apart the listeners of one group. Parked events are stored under it, so keep it stable.
	Name   string
	Topics []string

	// Set either Handle or HandleBatch. A batch should take effect whole or not at all: after an
	// error it is offered again in halves, until the events at fault are found.
	Handle      func(ctx context.Context, e event.Event) error
	HandleBatch func(ctx context.Context, events []event.Event) error

	// Concurrency above one, or a Rate in events a second, passes the events one by one through a
	// pool, which keeps each key in order whatever the partitions. Both apply to each process.
	Concurrency int
	Rate        float64
	// Latest starts a new group at the end of its topics, not the beginning.
	Latest bool
	Retry  Retry
}
