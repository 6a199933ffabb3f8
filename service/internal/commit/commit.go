// Package commit lets the requests that arrive together share one transaction. A commit costs about the
// same whatever it holds, so the cost of a request falls as the load rises.
package commit

import (
	"context"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"tidings/internal/batch"
	"tidings/internal/jobs"
	"tidings/internal/slicesx"
	"tidings/internal/store"
	"tidings/model"
)

const (
	changesPerCommit = 1024
	// backlog is about half a second's work. Past it, a quick 503 beats a slow answer.
	backlog = 4096
	// A commit takes as much CPU as twenty reads. So while reads are queueing, a batch that is smaller than
	// worthCommitting waits for more, until busyPace after the last one.
	busyPace        = 50 * time.Millisecond
	worthCommitting = 16
	// longestGather bounds the wait for the callers of the last commit.
	longestGather = 10 * time.Millisecond
)

// Options say how a Group's transactions begin.
type Options struct {
	// Transact runs a transaction, as store.Store.Write does.
	Transact func(ctx context.Context, fn func(tx *store.Tx) error) error
	// Busy is store.Store.Busy.
	Busy func() bool
	// Sizes is told how many changes each commit held.
	Sizes prometheus.Observer
}

// Group commits changes, while Run is running.
type Group struct {
	opts    Options
	batcher *batch.Batcher[change]
}

// change is one request's part in a commit.
type change struct {
	preload func(tx *store.Tx)
	apply   func(tx *store.Tx) error
}

// NewGroup returns a Group.
func NewGroup(opts Options) *Group {
	g := &Group{opts: opts}
	g.batcher = batch.New(batch.Options{Size: changesPerCommit, Backlog: backlog, Gather: g.gather}, g.commit)
	return g
}

// Run returns once ctx is cancelled and every change accepted by then has its answer.
func (g *Group) Run(ctx context.Context) error { return g.batcher.Run(ctx) }

// Do makes a change, and returns once it is durable or refused.
//
// preload names the rows that apply will read, so that the whole batch reads them together. apply must
// refuse, if it is going to, before it changes anything, because its neighbours commit.
func Do[R any](ctx context.Context, g *Group, preload func(tx *store.Tx), apply func(tx *store.Tx) (R, error)) (R, error) {
	var result R
	err := g.batcher.Do(ctx, change{preload: preload, apply: func(tx *store.Tx) (err error) {
		if err := ctx.Err(); err != nil {
			return batch.Abandoned(err) // The caller has had an error, and may since have done the opposite.
		}
		result, err = apply(tx)
		return err
	}})
	if err != nil {
		return *new(R), err // The change may still be running, and writing to result.
	}
	return result, nil
}

// gather says how long a batch waits for more changes. Under load, those whom a commit has just answered are
// soon back. Starting without them would split the callers over two commits, and double the cost of committing.
// So a batch waits for nearly all of them, but no longer than that commit took. A lone caller never waits.
func (g *Group) gather(last batch.Last) (enough int, deadline time.Time) {
	if g.opts.Busy() && last.Callers < worthCommitting {
		return worthCommitting, last.Began.Add(busyPace)
	}
	return last.Callers * 9 / 10, last.Ended.Add(min(last.Ended.Sub(last.Began), longestGather))
}

// commit applies a batch of changes in order, in one transaction, and returns each one's result.
func (g *Group) commit(ctx context.Context, changes []change) []error {
	var results []error
	// The database's own timeouts bound this. A deadline here would cost every statement a goroutine.
	err := g.opts.Transact(ctx, func(tx *store.Tx) error {
		return jobs.Guard(func() (err error) {
			tx.PreloadAll(func() {
				for _, c := range changes {
					c.preload(tx)
				}
			})
			results, err = applyAll(tx, changes)
			return err
		})
	})
	g.opts.Sizes.Observe(float64(len(changes)))
	if err == nil {
		return results
	}
	// An outage may have hidden a commit that went through. Any other failure stored nothing, and
	// one change is to blame for it, so each gets a transaction of its own.
	isolate := len(changes) > 1 && model.KindOf(err) != model.Unavailable
	return slicesx.Map(changes, func(c change) error {
		if isolate {
			return g.commit(ctx, []change{c})[0]
		}
		return err
	})
}

func applyAll(tx *store.Tx, changes []change) (results []error, err error) {
	results = make([]error, len(changes))
	for i, c := range changes {
		results[i] = c.apply(tx)
		if results[i] == nil {
			continue
		}
		if model.KindOf(results[i]) == model.Internal {
			return nil, results[i] // Not a refusal, so it may have left its work half done.
		}
		// Only a change that is alone can be checked cheaply, and that is nearly every one in the tests.
		if len(changes) == 1 && tx.Changed() {
			return nil, fmt.Errorf("a request changed rows and then refused: %v", results[i]) //nolint:errorlint // It must not pass for that refusal.
		}
	}
	return results, nil
}
