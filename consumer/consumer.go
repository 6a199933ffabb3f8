// Package consumer hands events to listeners: plain functions, each registered with a group and its
// topics. The members of a group share its events, and every group gets them all.
//
// A listener gets each event at least once, and in order by key unless one is parked for a retry.
// An event that it cannot handle is retried apart from the rest, and then kept as a dead letter.
package consumer

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"tidings/internal/broker"
	"tidings/internal/dedup"
	"tidings/internal/jobs"
	"tidings/internal/metrics"
	"tidings/internal/store"
	"tidings/internal/wait"
	"tidings/model"
)

// A batch is acknowledged whole, so one that is handled event by event must be short enough to end
// within the grace of a stop.
const maxSerialBatch = 100

// Options are what a Registry stands on. Only Dedup may be nil.
type Options struct {
	Transport broker.Transport
	Store     *store.Store
	// Jobs runs the retries and the pooled listeners. The caller runs it, after the last Listen.
	Jobs    *jobs.Runner
	Dedup   *dedup.Cache
	Metrics *metrics.Metrics
	Logger  *slog.Logger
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
func (r *Registry) Listen(l Listener) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	l.Topics = slices.Clone(l.Topics)
	added := &listener{Listener: l, options: &r.options, queue: QueueOf(l.Group, l.Name)}
	err := l.validate()
	switch peers := r.groups[l.Group]; {
	case err != nil:
	case r.started:
		err = errors.New("the listeners have already started")
	case slices.ContainsFunc(peers, func(peer *listener) bool { return peer.Name == l.Name }):
		err = errors.New("each listener of a group needs a Name of its own")
	case len(peers) > 0 && peers[0].Latest != l.Latest:
		err = errors.New("the listeners of a group must agree on Latest")
	default:
		err = r.options.Jobs.Add(jobs.Queue{Name: added.queue, Handle: added.runJob, Concurrency: l.Concurrency, Rate: l.Rate, Retry: l.Retry})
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

// Run consumes until ctx is cancelled and the batches in hand are settled. It rides out outages, and
// fails only for a subscription that can never work.
func (r *Registry) Run(ctx context.Context) error {
	r.mu.Lock()
	r.started = true
	r.mu.Unlock()
	epoch, err := r.epoch(ctx)
	if err != nil && ctx.Err() == nil {
		return err
	}
	members, ctx := errgroup.WithContext(ctx)
	for group, listeners := range r.groups {
		members.Go(func() error { return r.consume(ctx, group, listeners, epoch) })
	}
	<-ctx.Done()
	return members.Wait()
}

func (r *Registry) epoch(ctx context.Context) (epoch string, err error) {
	for {
		err = r.options.Store.Read(ctx, func(tx *store.Tx) error {
			epoch = strconv.FormatInt(tx.Head().Epoch, 36)
			return nil
		})
		if model.KindOf(err) != model.Unavailable || !wait.Pause(ctx, time.Second) {
			return epoch, err
		}
		r.options.Logger.Warn("the listeners are waiting for the database", "error", err)
	}
}

func (r *Registry) consume(ctx context.Context, group string, listeners []*listener, epoch string) error {
	if ctx.Err() != nil {
		return nil //nolint:nilerr // A stop is no failure.
	}
	m := r.options.Metrics
	consumed, expired, sizes := m.Consumed.WithLabelValues(group), m.Expired.WithLabelValues(group), m.BatchSize.WithLabelValues(group)
	sub := broker.Subscription{Group: group, Topics: topicsOf(listeners), Latest: listeners[0].Latest}
	if slices.ContainsFunc(listeners, func(l *listener) bool { return l.Handle != nil && !l.pooled() }) {
		sub.MaxBatch = maxSerialBatch
	}
	sub.Expired = func(topic string, count int64) {
		expired.Add(float64(count))
		r.options.Logger.Error("records expired before the group read them", "group", group, "topic", topic, "count", count)
	}
	err := r.options.Transport.Consume(ctx, sub, func(ctx context.Context, records []broker.Record) error {
		var all errgroup.Group
		for _, l := range listeners {
			all.Go(func() error { return l.receive(ctx, records, epoch) })
		}
		if err := all.Wait(); err != nil {
			return err
		}
		consumed.Add(float64(len(records)))
		sizes.Observe(float64(len(records)))
		return nil
	})
	if err != nil {
		return fmt.Errorf("group %q: %w", group, err)
	}
	return nil
}

// Reset moves a stopped group, as broker.Admin.Reset does. It first makes the dedup cache forget,
// which would otherwise hide the very events that are to be delivered again.
func Reset(ctx context.Context, admin broker.Admin, s *store.Store, group string, topics []string, to broker.Position) error {
	if err := RenewEpoch(ctx, s); err != nil {
		return err
	}
	return admin.Reset(ctx, group, topics, to)
}

// RenewEpoch makes the dedup cache forget, for every worker that starts afterwards.
func RenewEpoch(ctx context.Context, s *store.Store) error {
	return s.Act(ctx, func(tx *store.Tx) error {
		// A time, unlike a count, is not used again after the database is restored from a backup.
		tx.Head().Epoch = int64(tx.Tick())
		return nil
	})
}
