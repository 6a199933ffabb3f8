package service

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"tidings/event"
	"tidings/internal/jobs"
	"tidings/internal/store"
	"tidings/model"
)

// InboxGroup is the consumer group whose listener is Receive, and the queue of its retries.
const InboxGroup = "inbox"

// A few watchers are told with the comment itself, up to a total for the batch. More take a task.
const (
	inlineWatchers         = 50
	inlineWatchersPerBatch = 5000
)

// One transaction keeps only one of MySQL's cores busy, so a large batch, as when a backlog drains, is
// split by key into lanes that run side by side.
const (
	eventsPerLane = 1500
	maxLanes      = 4
)

// Receive turns a batch of events into notifications. However often and in whatever order events
// arrive, each person ends up told of the same actions, once each. After an error, some of the batch
// may be stored, and it is safe to offer all of it again.
func (s *Service) Receive(ctx context.Context, events []event.Event) error {
	// A batch joins several topics, and in time order its items are listed as things happened.
	ordered := make([]*event.Event, 0, len(events))
	for i := range events {
		if e := &events[i]; e.Topic == event.Delete || s.opts.Retention == 0 || time.Since(e.Time) < s.opts.Retention {
			ordered = append(ordered, e)
		}
	}
	slices.SortStableFunc(ordered, func(a, b *event.Event) int { return a.Time.Compare(b.Time) })

	lanes := make([][]*event.Event, max(min(len(ordered)/eventsPerLane, maxLanes, s.store.Writers()), 1))
	for _, e := range ordered {
		lane := &lanes[e.EntityUserID%int64(len(lanes))]
		*lane = append(*lane, e)
	}
	var group errgroup.Group
	for _, lane := range lanes {
		group.Go(func() error { return jobs.Guard(func() error { return s.receive(ctx, lane) }) })
	}
	return group.Wait()
}

func (s *Service) receive(ctx context.Context, events []*event.Event) error {
	var outcome outcome
	err := s.store.Write(ctx, func(tx *store.Tx) error {
		tx.BeginDelivery()
		outcome = s.deliver(tx, plan(tx, events))
		return nil
	})
	if err == nil {
		s.observe(outcome)
	}
	return err
}

// plan records the batch's deletions, starts its fan-outs, and returns the deliveries left to make.
func plan(tx *store.Tx, events []*event.Event) []delivery {
	type broadcast struct {
		cause
		crowd crowd
	}
	var broadcasts []broadcast
	var deletions []model.Entity
	deliveries := make([]delivery, 0, len(events))
	for _, e := range events {
		c := causeOf(e)
		var more crowd
		if e.Topic == event.Delete {
			tx.Tombstones.Want(c.Entity)
			deletions = append(deletions, c.Entity)
		} else if deliveries, more = recipients(e, c, deliveries); more != nobody {
			tx.Posts.Want(c.PostID)
			broadcasts = append(broadcasts, broadcast{c, more})
		}
	}
	for _, entity := range deletions {
		bury(tx, entity)
	}

	// The users whom an event names come first, so that a watcher's "comment" finds them told already.
	budget := int64(inlineWatchersPerBatch)
	watching := map[model.ID][]store.Member{}
	for _, c := range broadcasts {
		f := &fanOut{Cause: c.cause, Crowd: c.crowd}
		switch post := tx.Posts.Get(c.PostID); {
		case c.crowd == watchers && (post == nil || post.WatcherCount == 0):
		case c.crowd == watchers && post.WatcherCount <= min(inlineWatchers, budget):
			if watching[post.ID] == nil {
				watching[post.ID] = tx.WatchersOf(post.ID, 0, 2*inlineWatchers)
			}
			if budget -= post.WatcherCount; len(watching[post.ID]) < 2*inlineWatchers {
				deliveries = append(deliveries, f.deliveriesTo(watching[post.ID])...)
				break
			}
			fallthrough // The count was out of date.
		default:
			enqueue(tx, f)
		}
	}
	return deliveries
}

func (s *Service) observe(o outcome) {
	now := model.Now()
	for _, at := range o.joined {
		s.opts.Metrics.DeliveryDelay.Observe(max(float64(now-at), 0) / 1e6)
	}
	s.opts.Metrics.Duplicates.WithLabelValues(InboxGroup, "database").Add(float64(o.repeats))
}
