package store

import (
	"context"
	"math"

	"golang.org/x/sync/semaphore"
)

const allWrites = math.MaxInt32

// writesUnderWay has one unit taken for each write transaction of the process. A process that is
// suspended inside one would keep its locks, on SQLite for as long as it stays suspended, so the handler
// of Ctrl-Z first takes all the units. It is global because a signal is.
var writesUnderWay = semaphore.NewWeighted(allWrites)

// withoutSuspension runs write, and makes a Ctrl-Z that comes meanwhile wait until it has returned.
func withoutSuspension(ctx context.Context, write func() error) error {
	if err := writesUnderWay.Acquire(ctx, 1); err != nil {
		return failure{err}
	}
	defer writesUnderWay.Release(1)
	return write()
}
