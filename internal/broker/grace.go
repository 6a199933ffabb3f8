package broker

import (
	"context"
	"time"
)

// Grace is how long a batch in hand may still take once its member has been told to stop.
const Grace = 5 * time.Second

// WithGrace returns a context that is cancelled Grace after ctx is, for finishing and acknowledging
// the work in hand.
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
