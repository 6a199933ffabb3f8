package listen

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
	"tidings/internal/outage"
	"tidings/internal/store"
	"tidings/internal/wait"
	"tidings/model"
)

// A batch is acknowledged whole, so one that is handled event by event must be short enough to end
// within the grace of a stop.
const maxSerialBatch = 100

// group is this process's member of one group.
type group struct {
	name      string
	listeners []*listener
	options   *Options
	logger    *slog.Logger

	sub broker.Subscription
	// epoch scopes the dedup cache.
	epoch string
}

func (g *group) run(ctx context.Context) error {
	g.options.Metrics.Consumed.WithLabelValues(g.name)
	g.options.Metrics.Expired.WithLabelValues(g.name)
	if !g.retry(ctx, "preparing to join a group", g.prepare) {
		return nil
	}
	if g.isInboxOnBroker() && !g.retry(ctx, "noting the topics' names", g.startRenamedTopics) {
		return nil
	}
	if g.options.Broker != "" && !g.retry(ctx, "comparing a group's offsets with the broker's", g.countForgotten) {
		return nil
	}

	consuming, stop := context.WithCancel(context.WithoutCancel(ctx))
	var saving sync.WaitGroup
	if g.options.Broker != "" {
		saving.Go(func() { g.rememberOffsets(consuming) })
	}
	err := g.options.Transport.Consume(ctx, g.sub, g.handle)
	stop()
	saving.Wait()
	if errors.Is(err, broker.ErrOtherDatabase) {
		return OtherDatabaseError(g.name)
	}
	if err != nil {
		return fmt.Errorf("group %q: %w", g.name, err)
	}
	return nil
}

// retry repeats a step until it succeeds, and reports false if ctx ended first.
func (g *group) retry(ctx context.Context, operation string, step func(ctx context.Context) error) bool {
	outageLog := outage.New(g.logger, operation)
	for {
		err := step(ctx)
		outageLog.ReportContext(ctx, err)
		if err == nil {
			return true
		}
		if !wait.Pause(ctx, time.Second) {
			return false
		}
	}
}

// prepare builds the subscription from what the database remembers of the group.
func (g *group) prepare(ctx context.Context) error {
	var identity model.Identity
	var state *model.GroupState
	err := g.options.Store.Read(ctx, func(tx *store.Tx) error {
		identity, state = tx.Identity(), tx.GroupState(g.name)
		g.epoch = strconv.FormatInt(tx.Head().Epoch, 36)
		return nil
	})
	if err != nil {
		return err
	}

	// Every group names its database, since its retries, pooled events and dead letters are stored there.
	g.sub = broker.Subscription{Group: g.name, Topics: topicsOf(g.listeners), Database: identity.DatabaseID, Expired: g.expired}
	if slices.ContainsFunc(g.listeners, func(l *listener) bool { return l.Handle != nil && !l.pooled() }) {
		g.sub.MaxBatch = maxSerialBatch
	}
	if state != nil {
		g.startFrom(state)
		return nil
	}

	state = &model.GroupState{Name: g.name}
	switch {
	case g.listeners[0].Latest:
		state.StartAt, g.sub.Latest = model.Now(), true
	case g.name == g.options.Inbox.Group:
		// It is stored on the in-process queue too, since the site may move to a broker that holds history.
		state.StartAt = identity.CreatedAt
		g.startFrom(state)
	}
	return g.options.Store.Write(ctx, func(tx *store.Tx) error {
		tx.AddGroupState(state)
		return nil
	})
}

// startFrom sets where the group starts if the transport has no position for it. The inbox skips nothing
// on the in-process queue, where every event is this database's own.
func (g *group) startFrom(state *model.GroupState) {
	ownEvents := g.name == g.options.Inbox.Group && g.options.Broker == ""
	if state.StartAt != 0 && !ownEvents {
		g.sub.Since = state.StartAt.Std()
	}
}

func (g *group) isInboxOnBroker() bool {
	return g.name == g.options.Inbox.Group && g.options.Broker != ""
}

func (g *group) handle(ctx context.Context, records []broker.Record) (err error) {
	if g.isInboxOnBroker() {
		records, err = withArrivalTimes(ctx, g.options.Store, records)
		if err != nil {
			return err
		}
	}
	var all errgroup.Group
	for _, l := range g.listeners {
		all.Go(func() error { return l.receive(ctx, records, g.epoch) })
	}
	if err := all.Wait(); err != nil {
		return err
	}
	if inbox := g.options.Inbox; g.name == inbox.Group && inbox.Confirm != nil {
		inbox.Confirm(records)
	}
	g.options.Metrics.Consumed.WithLabelValues(g.name).Add(float64(len(records)))
	g.options.Metrics.BatchSize.WithLabelValues(g.name).Observe(float64(len(records)))
	return nil
}

func (g *group) expired(topic string, count int64) {
	g.options.Metrics.Expired.WithLabelValues(g.name).Add(float64(count))
	g.logger.Error("records expired before the group read them", "topic", topic, "count", count)
}
