package batch

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/internal/testenv"
	"tidings/model"
)

var errNegative = errors.New("negative")

// held is a running Batcher that is busy with the item 0 until release is closed.
type held struct {
	*Batcher[int]
	t       *testing.T
	batches chan []int
	release chan struct{}
	stop    context.CancelFunc
}

func hold(t *testing.T, opts Options) *held {
	t.Helper()
	h := &held{t: t, batches: make(chan []int, 10), release: make(chan struct{})}
	h.Batcher = New(opts, func(ctx context.Context, items []int) []error {
		h.batches <- items
		<-h.release
		results := make([]error, len(items))
		for i, item := range items {
			if results[i] = ctx.Err(); item < 0 {
				results[i] = errNegative
			}
		}
		return results
	})
	running, stop := context.WithCancel(t.Context())
	h.stop = stop
	testenv.Run(t, func(context.Context) error { return h.Run(running) })
	go h.Do(t.Context(), 0) //nolint:errcheck // It only keeps the Batcher busy.
	require.Equal(t, []int{0}, testenv.Receive(t, h.batches), "a lone item goes at once")
	return h
}

// submit returns once the item is waiting.
func (h *held) submit(ctx context.Context, item int) <-chan error {
	result, before := make(chan error, 1), len(h.queue)
	go func() { result <- h.Do(ctx, item) }()
	testenv.Await(h.t, "the item to queue", func() bool { return len(h.queue) > before })
	return result
}

func TestWaitingItemsRunInOrderAndEachGetsItsOwnResult(t *testing.T) {
	h := hold(t, Options{Size: 3, Backlog: 10})
	var results []<-chan error
	for _, item := range []int{1, -2, 3, 4} {
		results = append(results, h.submit(t.Context(), item))
	}
	close(h.release)
	assert.Equal(t, []int{1, -2, 3}, testenv.Receive(t, h.batches))
	assert.Equal(t, []int{4}, testenv.Receive(t, h.batches))
	for i, want := range []error{nil, errNegative, nil, nil} {
		assert.Equal(t, want, testenv.Receive(t, results[i]))
	}
}

// awaitingCallers has each batch wait for as many items as there were callers at the end of the last.
func awaitingCallers(patience time.Duration) Options {
	return Options{Size: 10, Backlog: 10, Gather: func(last Last) (int, time.Time) { return last.Callers, last.Ended.Add(patience) }}
}

func TestABatchWaitsUntilItHasEnough(t *testing.T) {
	h := hold(t, awaitingCallers(time.Hour))
	h.submit(t.Context(), 1)
	close(h.release)
	testenv.Await(t, "the batch to take the item", func() bool { return len(h.queue) == 0 })
	require.NoError(t, h.Do(t.Context(), 2))
	assert.Equal(t, []int{1, 2}, testenv.Receive(t, h.batches))
}

func TestABatchWaitsNoLongerThanItsDeadlineOrTheStop(t *testing.T) {
	for _, patience := range []time.Duration{time.Millisecond, time.Hour} {
		h := hold(t, awaitingCallers(patience))
		result := h.submit(t.Context(), 1)
		close(h.release)
		if patience == time.Hour {
			h.stop()
		}
		assert.NoError(t, testenv.Receive(t, result))
	}
}

func TestAFullBacklogIsRefusedAtOnce(t *testing.T) {
	h := hold(t, Options{Size: 3, Backlog: 1})
	accepted := h.submit(t.Context(), 1)
	assert.Equal(t, errFull, h.Do(t.Context(), 2))
	close(h.release)
	assert.NoError(t, testenv.Receive(t, accepted))
}

func TestAnAbandonedItemDoesNotRun(t *testing.T) {
	h := hold(t, Options{Size: 3, Backlog: 10})
	ctx, giveUp := context.WithCancel(t.Context())
	abandoned := h.submit(ctx, 1)
	h.submit(t.Context(), 2)
	giveUp()
	assert.Equal(t, model.Unavailable, model.KindOf(testenv.Receive(t, abandoned)))
	close(h.release)
	assert.Equal(t, []int{2}, testenv.Receive(t, h.batches))
}

func TestStoppingDrainsWhatWasAccepted(t *testing.T) {
	h := hold(t, Options{Size: 1, Backlog: 2})
	first, second := h.submit(t.Context(), 1), h.submit(t.Context(), 2)
	h.stop()
	testenv.Await(t, "the stop", func() bool { return errors.Is(h.Do(t.Context(), 3), errStopped) })
	close(h.release)
	assert.NoError(t, testenv.Receive(t, first))
	assert.NoError(t, testenv.Receive(t, second))
}
