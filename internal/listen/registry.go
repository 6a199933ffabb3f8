// Package listen runs listeners, and keeps the promises that package consumer makes to them.
package listen

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"tidings/consumer"
	"tidings/internal/broker"
	"tidings/internal/dedup"
	"tidings/internal/jobs"
	"tidings/internal/metrics"
	"tidings/internal/store"
	"tidings/model"
)

// Options are what a Registry needs. Dedup and Inbox are optional.
type Options struct {
	Transport broker.Transport
	// Broker names a remote transport and its prefix, so that offsets remembered from one are not compared
	// with another's. It is empty for the in-process queue, which never forgets a position.
	Broker string
	Inbox  Inbox
	Store  *store.Store
	// Jobs runs the retries and the pooled listeners. The caller runs it, after the last Listen.
	Jobs    *jobs.Runner
	Dedup   *dedup.Cache
	Metrics *metrics.Metrics
	Logger  *slog.Logger
}

// Inbox is the group that the outbox answers to. When it is new, it starts from when the database was made.
type Inbox struct {
	Group string
	// TopicSince holds a later start for the topics that the inbox has not always read.
	TopicSince map[string]time.Time
	// Renamed holds the name on the broker of each topic that has another there.
	Renamed map[string]string
	// Confirm, if set, is given each batch once every record of it is handled, parked or a dead letter.
	Confirm func(records []broker.Record)
}

// Registry holds the listeners, and runs one member of each of their groups.
type Registry struct {
	options Options

	mu      sync.Mutex
	groups  map[string][]*listener
	started bool
}

// New returns a Registry with no listeners.
func New(options Options) *Registry {
	if options.Dedup == nil {
		options.Dedup = dedup.New(nil, "", options.Logger)
	}
	return &Registry{options: options, groups: map[string][]*listener{}}
}

// Listen registers a listener. Call it before Run.
func (r *Registry) Listen(l consumer.Listener) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	l.Topics = slices.Clone(l.Topics)
	added := &listener{Listener: l, options: &r.options, queue: QueueOf(l.Group, l.Name)}
	err := added.validate()
	switch peers := r.groups[l.Group]; {
	case err != nil:
	case r.started:
		err = errors.New("the listeners have already started")
	case slices.ContainsFunc(peers, func(peer *listener) bool { return peer.Name == l.Name }):
		err = errors.New("each listener of a group needs a Name of its own")
	case len(peers) > 0 && peers[0].Latest != l.Latest:
		err = errors.New("the listeners of a group must agree on Latest")
	default:
		err = r.options.Jobs.Add(jobs.Queue{Name: added.queue, Handle: added.runJob, Concurrency: l.Concurrency, Rate: l.Rate, Retry: jobs.Retry(l.Retry)})
	}
	if err != nil {
		return fmt.Errorf("listener %q: %w", added.queue, err)
	}
	r.groups[l.Group] = append(r.groups[l.Group], added)
	return nil
}

// Groups returns each group's topics, sorted.
func (r *Registry) Groups() map[string][]string {
	r.mu.Lock()
	defer r.mu.Unlock()
	groups := map[string][]string{}
	for name, listeners := range r.groups {
		groups[name] = topicsOf(listeners)
	}
	return groups
}

func topicsOf(listeners []*listener) (topics []string) {
	for _, l := range listeners {
		topics = append(topics, l.Topics...)
	}
	slices.Sort(topics)
	return slices.Compact(topics)
}

// Run consumes until ctx is cancelled and the current batches are finished. It retries through outages, and
// fails only for a subscription that can never work.
func (r *Registry) Run(ctx context.Context) error {
	r.mu.Lock()
	r.started = true
	r.mu.Unlock()
	members, ctx := errgroup.WithContext(ctx)
	for name, listeners := range r.groups {
		g := &group{name: name, listeners: listeners, options: &r.options, logger: r.options.Logger.With("group", name)}
		members.Go(func() error { return g.run(ctx) })
	}
	<-ctx.Done()
	return members.Wait()
}

// Reset moves a stopped group, as broker.Admin.Reset does. The database remembers the move, so a broker
// that forgets the group's offsets does not bring back what it skipped.
func Reset(ctx context.Context, admin broker.Admin, s *store.Store, group string, topics []string, to broker.Position) error {
	// The dedup cache would hide the very events that are to be delivered again.
	if err := RenewEpoch(ctx, s); err != nil {
		return err
	}
	state := &model.GroupState{Name: group}
	if to.Latest {
		state.StartAt = model.Now()
	} else if !to.Time.IsZero() {
		state.StartAt = min(model.TimeOf(to.Time), model.Now())
	}
	if err := admin.Reset(ctx, group, topics, to); err != nil {
		return err
	}
	return s.Write(ctx, func(tx *store.Tx) error {
		tx.SaveGroupState(state)
		return nil
	})
}

// RenewEpoch makes the dedup cache forget, for every worker that starts afterwards.
func RenewEpoch(ctx context.Context, s *store.Store) error {
	return s.Act(ctx, func(tx *store.Tx) error {
		// A time, unlike a count, is not used again after the database is restored from a backup.
		tx.Head().Epoch = int64(tx.Tick())
		return nil
	})
}
