// Package forum holds the rules for users, posts, comments, likes and follows, and for who may see them.
//
// A request that changes any of these is an action. Actions that arrive together share one transaction,
// which also stores their events. The forum knows the inbox only through those events and through the
// tasks in change.go. The inbox reads the forum through a Reader.
package forum

import (
	"context"

	"tidings/event"
	"tidings/internal/metrics"
	"tidings/internal/store"
	"tidings/internal/task"
	"tidings/service"
	"tidings/service/internal/commit"
	"tidings/service/internal/idempotency"
	"tidings/service/text"
)

// Options are what a Service needs, and the settings that change its rules.
type Options struct {
	Store   *store.Store
	Tasks   *task.Runner
	Metrics *metrics.Metrics

	Links Links
	// Topics are those that Fire accepts.
	Topics []string
	// CheckEvent refuses an event that its topic's readers could not use.
	CheckEvent func(*event.Event) error
	// BackendComments refuses comment writes that do not come through the forum.
	BackendComments bool
	// Review says whose comments wait for approval. One that holds any of ReviewWords always does.
	Review      ReviewPolicy
	ReviewWords *text.WordList
}

// Service is safe for concurrent use. Its actions work only while Run is running.
type Service struct {
	opts    Options
	store   *store.Store
	actions *commit.Group
}

// New returns a Service, and registers its tasks.
func New(opts Options) *Service {
	s := &Service{opts: opts, store: opts.Store}
	s.actions = commit.NewGroup(commit.Options{Transact: opts.Store.Act, Busy: opts.Store.Busy, Sizes: opts.Metrics.BatchSize.WithLabelValues("commit")})
	opts.Tasks.Register(
		func() task.Task { return &eraseActions{} },
		func() task.Task { return &purgePost{} },
		func() task.Task { return &purgeLikes{} },
		func() task.Task { return &purgeReports{} },
		func() task.Task { return &copyAudience{} },
		func() task.Task { return &EndFollow{} },
	)
	return s
}

// Run commits actions. It returns once ctx is cancelled and every action accepted by then has its answer.
func (s *Service) Run(ctx context.Context) error { return s.actions.Run(ctx) }

// ExpireIdempotencyKeys forgets the Idempotency-Keys that are over a day old.
func (s *Service) ExpireIdempotencyKeys(ctx context.Context) error {
	return idempotency.Expire(ctx, s.store)
}

// view runs a read on one snapshot, as the caller.
func view[R any](ctx context.Context, s *Service, caller service.Caller, read func(tx *store.Tx, v viewer) (R, error)) (R, error) {
	return viewIn(ctx, s.store.CachedView, caller, read)
}

// viewIn is view in a transaction of another kind.
func viewIn[R any](ctx context.Context, transact func(context.Context, func(*store.Tx) error) error, caller service.Caller, read func(tx *store.Tx, v viewer) (R, error)) (R, error) {
	var result R
	err := transact(ctx, func(tx *store.Tx) error {
		v, err := identify(tx, caller)
		if err == nil {
			result, err = read(tx, v)
		}
		return err
	})
	return result, err
}
