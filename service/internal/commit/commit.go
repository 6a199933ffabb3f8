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
	busyPace        = 25 * time.Millisecond
	worthCommitting = 16
)

// Options say how a Group's transactions begin.
type Options struct {
	// Transact runs a transaction, as store.Store.Write does.
	Transact func(ctx context.Context, fn func(tx *store.Tx) error) error
	// AwaitLock, if set, waits for a lock that all the changes need. Whatever arrives meanwhile joins the
	// batch, so instances that take turns at that lock still make large commits.
	AwaitLock func(tx *store.Tx)
	// Busy is store.Store.Busy.
	Busy func() bool
	// Sizes is told how many changes each commit held.
	Sizes prometheus.Observer
}

// Group commits changes, while Run is running.
type Group struct {
	opts      Options
	batcher   *batch.Batcher[change]
	lastBegan time.Time
}

// change is one request's part in a commit.
type change struct {
	preload func(tx *store.Tx)
	apply   func(tx *store.Tx) error
}

// NewGroup returns a Group.
func NewGroup(opts Options) *Group {
	g := &Group{opts: opts}
	g.batcher = batch.New(changesPerCommit, backlog, g.commitInPace)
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

func (g *Group) commitInPace(ctx context.Context, fill func() []change) []error {
	if g.opts.Busy() && len(fill()) < worthCommitting {
		time.Sleep(busyPace - time.Since(g.lastBegan))
	}
	g.lastBegan = time.Now()
	return g.commit(ctx, fill)
}

// commit applies a batch of changes in order, in one transaction, and returns each one's result.
func (g *Group) commit(ctx context.Context, fill func() []change) []error {
	changes := fill()
	var results []error
	// The database's own timeouts bound this. A deadline here would cost every statement a goroutine.
	err := g.opts.Transact(ctx, func(tx *store.Tx) error {
		return jobs.Guard(func() (err error) {
			if g.opts.AwaitLock != nil {
				preloadAll(tx, changes)
				g.opts.AwaitLock(tx)
			}
			changes = fill()
			tx.PreloadAll(func() { preloadAll(tx, changes) })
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
			return g.commit(ctx, func() []change { return []change{c} })[0]
		}
		return err
	})
}

func preloadAll(tx *store.Tx, changes []change) {
	for _, c := range changes {
		c.preload(tx)
	}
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
