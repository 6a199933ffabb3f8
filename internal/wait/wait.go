// Package wait holds the ways in which long-running parts pause, back off and stop.
package wait

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Grace is how long the current work may still take once its part has been told to stop.
const Grace = 5 * time.Second

// WithGrace returns a context that is cancelled Grace after ctx is, for finishing and acknowledging
// the current work.
func WithGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	detached, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		Pause(detached, Grace)
		cancel()
	})
	return detached, func() {
		stop()
		cancel()
	}
}

// Pause waits for d, and reports false if ctx ended first.
func Pause(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}

// Growing returns jittered pauses that grow from first to about longest.
func Growing(first, longest time.Duration) *backoff.ExponentialBackOff {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval = first, longest
	return pauses
}
