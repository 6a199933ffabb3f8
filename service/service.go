// Package service holds the rules of Tidings: comments, likes and follows, who is told of them, and
// the inbox that they are told in.
//
// An action, such as Like, joins a group commit that stores it together with its event. The event
// comes back through Receive, which works out the deliveries and applies them to inboxes. Work that
// grows with a crowd or a history runs in the background, as a task.
package service

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"tidings/internal/batch"
	"tidings/internal/metrics"
	"tidings/internal/store"
	"tidings/internal/wake"
	"tidings/model"
)

// Options are what a Service stands on, and the settings that change its rules.
type Options struct {
	Store   *store.Store
	Bus     *wake.Bus
	Metrics *metrics.Metrics
	// Backlog counts the accepted events that the inbox's group has not acknowledged yet.
	Backlog func(ctx context.Context) (int64, error)

	// Topics are those that Fire accepts.
	Topics []string
	// BackendComments refuses comment writes that do not come through the forum.
	BackendComments bool
	// Locale is the language for users who have not chosen one.
	Locale string
	// FanoutRate caps the recipients a second of this process's fan-outs. Zero is no cap.
	FanoutRate int
	// Retention is how long notifications are kept. Zero is for ever.
	Retention time.Duration
	// WebhookTypes are the types whose alerts are queued on WebhookQueue.
	WebhookTypes model.TypeSet
}

// Service is safe for concurrent use. Its methods work only while Run is running.
type Service struct {
	opts    Options
	store   *store.Store
	actions *batch.Batcher[action]
	streams streams
	phrases *phrases
	fanout  *rate.Limiter
}

// New returns a Service.
func New(opts Options) *Service {
	s := &Service{opts: opts, store: opts.Store, phrases: newPhrases(), fanout: fanoutLimiter(opts.FanoutRate)}
	s.streams.byUser = map[model.ID][]*Stream{}
	s.actions = batch.New(actionsPerCommit, actionBacklog, s.commit)
	return s
}

// Run commits actions and watches over streams. It returns once ctx is cancelled and every action
// accepted by then is settled.
func (s *Service) Run(ctx context.Context) error {
	var group errgroup.Group
	group.Go(func() error { return s.actions.Run(ctx) })
	group.Go(func() error { return s.pollStreams(ctx) })
	return group.Wait()
}

// view runs a read on one snapshot, as the caller.
func view[R any](ctx context.Context, s *Service, caller Caller, read func(tx *store.Tx, v viewer) (R, error)) (R, error) {
	var result R
	err := s.store.View(ctx, func(tx *store.Tx) error {
		v, err := identify(tx, caller)
		if err == nil {
			result, err = read(tx, v)
		}
		return err
	})
	return result, err
}
