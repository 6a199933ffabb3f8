// Package inbox turns events into notifications, and holds the rules for reading them.
//
// Receive takes a batch of events. recipients.go decides who is told of each, and deliver.go adds the
// actor to an item in each recipient's inbox. The other files list, mark, stream and remove items.
package inbox

import (
	"cmp"
	"context"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"tidings/internal/metrics"
	"tidings/internal/store"
	"tidings/internal/task"
	"tidings/internal/wake"
	"tidings/model"
	"tidings/service"
	"tidings/service/forum"
	"tidings/service/internal/commit"
	"tidings/service/text"
)

// Options are what a Service needs, and the settings that change its rules.
type Options struct {
	Store   *store.Store
	Tasks   *task.Runner
	Bus     *wake.Bus
	Metrics *metrics.Metrics
	Types   *Types
	Catalog *text.Catalog

	// Locale is the language for users who have not chosen one.
	Locale string
	// FanoutRate caps the recipients a second of this process's fan-outs. Zero is no cap.
	FanoutRate int
	// Retention is how long notifications are kept. Zero is for ever.
	Retention time.Duration
	Links     forum.Links
	// Lookups has the forum asked about what notifications name and Tidings does not know.
	Lookups bool
	// Routes has an entry for each channel.
	Routes []Route
	Push   PushOptions
	// TimeZone is that of the users who have none. Nil means UTC.
	TimeZone *time.Location
}

// Service is safe for concurrent use.
type Service struct {
	opts    Options
	store   *store.Store
	streams streams
	types   *Types
	fanout  *rate.Limiter
	// marks commits the changes to what users have seen and read.
	marks *commit.Group
}

// New returns a Service, and registers its tasks.
func New(opts Options) *Service {
	opts.TimeZone = cmp.Or(opts.TimeZone, time.UTC)
	s := &Service{opts: opts, store: opts.Store, types: opts.Types, fanout: fanoutLimiter(opts.FanoutRate)}
	s.marks = commit.NewGroup(commit.Options{Transact: s.writeInboxes, Busy: opts.Store.Busy, Sizes: opts.Metrics.BatchSize.WithLabelValues("marks")})
	s.streams.byUser = map[model.ID][]*Stream{}
	opts.Tasks.Register(
		func() task.Task { return &fanOut{service: s} },
		func() task.Task { return &itemSweep{} },
		func() task.Task { return &actorSweep{} },
		func() task.Task { return &unlikeSweep{} },
		func() task.Task { return &refresh{} },
		func() task.Task { return &readPost{} },
		func() task.Task { return &erase{} },
		func() task.Task { return &expire{retention: opts.Retention} },
	)
	return s
}

// Run commits read marks and keeps streams up to date, until ctx is cancelled.
func (s *Service) Run(ctx context.Context) error {
	var polling sync.WaitGroup
	defer polling.Wait()
	polling.Go(func() { s.pollStreams(ctx) })
	return s.marks.Run(ctx)
}

// view runs a read on one snapshot.
func view[R any](ctx context.Context, s *Service, read func(tx *store.Tx) (R, error)) (result R, err error) {
	err = s.store.CachedView(ctx, func(tx *store.Tx) (err error) {
		result, err = read(tx)
		return err
	})
	return result, err
}

// viewInbox is view with the caller's inbox.
func viewInbox[R any](ctx context.Context, s *Service, caller service.Caller, read func(tx *store.Tx, box *model.Inbox) (R, error)) (R, error) {
	return view(ctx, s, func(tx *store.Tx) (R, error) {
		box, err := inboxOf(tx, caller)
		if err != nil {
			return *new(R), err
		}
		return read(tx, box)
	})
}

// cachedAnswer returns the JSON of a read of the caller's inbox, from the cache if it can. The question must
// hold all that read depends on, besides the caller.
func cachedAnswer[R any](tx *store.Tx, caller service.Caller, question string, read func(box *model.Inbox) (R, error)) (service.Encoded[R], error) {
	question += "\n" + strconv.Quote(caller.Language) + caller.AcceptLanguage
	return service.Cached(tx, caller.UserID, question, func() (R, error) {
		box, err := inboxOf(tx, caller)
		if err != nil {
			return *new(R), err
		}
		return read(box)
	})
}

// writeInboxes runs a transaction that counts as a delivery, so that an erasure waits for it, and finds any
// inbox or mute that it adds.
func (s *Service) writeInboxes(ctx context.Context, write func(tx *store.Tx) error) error {
	return s.store.Write(ctx, func(tx *store.Tx) error {
		tx.BeginDelivery()
		return write(tx)
	})
}

// changeInbox runs change with the caller's inbox locked.
func (s *Service) changeInbox(ctx context.Context, caller service.Caller, change func(tx *store.Tx, box *model.Inbox) error) error {
	return s.writeInboxes(ctx, func(tx *store.Tx) error {
		box, err := inboxOf(tx, caller)
		if err != nil {
			return err
		}
		return change(tx, box)
	})
}

func inboxOf(tx *store.Tx, caller service.Caller) (*model.Inbox, error) {
	tx.Inboxes.Preload(caller.UserID)
	if err := forum.Read(tx).CheckCaller(caller); err != nil {
		return nil, err
	}
	return tx.Inbox(caller.UserID), nil
}
