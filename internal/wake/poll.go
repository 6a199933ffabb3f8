package wake

import (
	"context"
	"time"
)

// Poll paces a loop that looks for work. A hint ends its wait at once. Behind the hints it polls,
// quickly just after work and slowly when idle, so the loop also works where no hint arrives.
type Poll struct {
	// Pace is the least time from the start of one round that found work to the start of the next.
	// A lone piece of work is taken at once, while under load the pieces gather into batches.
	Pace time.Duration
	// Idle is the longest wait.
	Idle time.Duration

	began time.Time
	wait  time.Duration
}

// Wait is called after each round, and reports false if ctx ended. Either channel may be nil.
func (p *Poll) Wait(ctx context.Context, worked bool, hints, more <-chan struct{}) bool {
	if worked {
		p.wait = 0
		time.Sleep(p.Pace - time.Since(p.began))
	} else {
		p.wait = min(max(2*p.wait, 2*p.Pace), p.Idle)
		select {
		case <-hints:
		case <-more:
		case <-time.After(p.wait):
		case <-ctx.Done():
		}
	}
	select {
	case <-hints: // The coming round will see whatever this announced.
	default:
	}
	p.began = time.Now()
	return ctx.Err() == nil
}
