// Package lease is a holder's side of a lease: the right to do some work until a time, which the holder
// keeps extending. The caller stores the lease where its rivals can see it. This package makes sure that
// the work stops when the time is up, even if a call to that store is hanging.
package lease

import (
	"context"
	"errors"
	"time"
)

// ErrLost says that another holder has taken the lease.
var ErrLost = errors.New("another process has taken the lease")

// releaseTimeout bounds the last write of a holder that is stopping.
const releaseTimeout = 2 * time.Second

// Lease is safe for concurrent use. Once it has ended, nothing revives it.
type Lease struct {
	cancel context.CancelFunc
	expiry *time.Timer
}

// Hold starts a lease. The context is cancelled when the lease runs out or is ended, or when ctx is. The
// caller must call End.
func Hold(ctx context.Context, until time.Time) (context.Context, *Lease) {
	held, cancel := context.WithCancel(ctx)
	return held, &Lease{cancel: cancel, expiry: time.AfterFunc(time.Until(until), cancel)}
}

// Extend sets when the lease runs out. Choose the time before storing it, and call Extend afterwards, so
// that the holder never counts on longer than its rivals do.
func (l *Lease) Extend(until time.Time) { l.expiry.Reset(time.Until(until)) }

// Suspend keeps the lease from running out until the next Extend, for a holder that has no work under it.
func (l *Lease) Suspend() { l.expiry.Stop() }

// End ends the lease now.
func (l *Lease) End() {
	l.expiry.Stop()
	l.cancel()
}

// Releasing returns a context for handing work back, which lasts a short time even if ctx is cancelled.
func Releasing(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
}
