package channel

import (
	"context"
	"slices"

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
func newBatched[In, Out any](callers int, all func(context.Context, []In) ([]Out, error)) batched[In, Out] {
	run := func(ctx context.Context, fill func() []*call[In, Out]) []error {
		calls := fill()
		results, err := all(ctx, slicesx.Map(calls, func(c *call[In, Out]) In { return c.in }))
		for i, result := range results {
			calls[i].out = result
		}
		return slices.Repeat([]error{err}, len(calls))
	}
	return batched[In, Out]{batch.New(callsPerBatch, max(callers, 1), run)}
}

func (b batched[In, Out]) call(ctx context.Context, in In) (out Out, err error) {
	c := &call[In, Out]{in: in}
	if err := b.Do(ctx, c); err != nil {
		return out, err
	}
	return c.out, nil
}
