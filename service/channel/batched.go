package channel

import (
	"context"
	"slices"
	"time"

	"tidings/internal/batch"
	"tidings/internal/slicesx"
)

const callsPerBatch = 250

// batched lets a thousand jobs that start together share a few queries. It works only while Run is running.
type batched[In, Out any] struct {
	*batch.Batcher[*call[In, Out]]
}

type call[In, Out any] struct {
	in  In
	out Out
}

// newBatched takes the most calls that are made at once, and a function that gives one result for each input.
// A batch starts no sooner than pace after the one before it, unless half of the callers are in it.
func newBatched[In, Out any](callers int, pace time.Duration, all func(context.Context, []In) ([]Out, error)) batched[In, Out] {
	run := func(ctx context.Context, calls []*call[In, Out]) []error {
		results, err := all(ctx, slicesx.Map(calls, func(c *call[In, Out]) In { return c.in }))
		for i, result := range results {
			calls[i].out = result
		}
		return slices.Repeat([]error{err}, len(calls))
	}
	gather := func(last batch.Last) (int, time.Time) { return callers / 2, last.Began.Add(pace) }
	return batched[In, Out]{batch.New(batch.Options{Size: callsPerBatch, Backlog: max(callers, 1), Gather: gather}, run)}
}

func (b batched[In, Out]) call(ctx context.Context, in In) (out Out, err error) {
	c := &call[In, Out]{in: in}
	if err := b.Do(ctx, c); err != nil {
		return out, err
	}
	return c.out, nil
}
