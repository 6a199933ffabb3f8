package testenv

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// patience covers a Kafka rebalance on a busy machine. Only a failing test waits it out.
const patience = time.Minute

// Run starts a long-running part. It is stopped when the test ends, if not before, and must then
// return nil.
func Run(t testing.TB, run func(ctx context.Context) error) (stop func()) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	result := make(chan error, 1)
	go func() { result <- run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		assert.NoError(t, Receive(t, result))
	})
	t.Cleanup(stop)
	return stop
}

// Receive returns a channel's next value, and fails the test if none comes.
func Receive[T any](t testing.TB, values <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-values:
	case <-time.After(patience):
		require.FailNow(t, "gave up waiting on a channel")
	}
	return value
}

// Await polls until done reports true. It does so on the test's goroutine, so done may stop the test.
func Await(t testing.TB, what string, done func() bool) {
	t.Helper()
	for start := time.Now(); !done(); time.Sleep(10 * time.Millisecond) {
		require.Less(t, time.Since(start), patience, "gave up waiting for %s", what)
	}
}
