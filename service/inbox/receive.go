package inbox

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"tidings/event"
	"tidings/internal/jobs"
	"tidings/internal/store"
	"tidings/internal/task"
	"tidings/model"
)

// Group is the consumer group whose listener is Receive, and the queue of its retries.
const Group = "inbox"

// A few watchers are told with the comment itself, up to a total for the batch. More take a task.
const (
	inlineWatchers         = 50
	inlineWatchersPerBatch = 5000
)

// One transaction keeps only one of MySQL's cores busy, so a large batch, as when a backlog drains, is
// split by key into parts that run side by side.
const (
	eventsPerPart = 1500
	maxParts      = 4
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

	parts := make([][]*event.Event, max(min(len(ordered)/eventsPerPart, maxParts, s.store.Writers()), 1))
	for _, e := range ordered {
		part := &parts[e.EntityUserID%int64(len(parts))]
		*part = append(*part, e)
	}
	var group errgroup.Group
	for _, part := range parts {
		group.Go(func() error { return jobs.Guard(func() error { return s.receive(ctx, part) }) })
	}
	return group.Wait()
}

func (s *Service) receive(ctx context.Context, events []*event.Event) error {
	var result deliveryResult
	err := s.store.Write(ctx, func(tx *store.Tx) error {
		tx.BeginDelivery()
		planned, err := s.plan(tx, events)
		if err != nil {
			return err
		}
		result = s.deliver(tx, planned)
		if s.opts.Lookups {
			lookUpChanges(tx, events)
		}
		return nil
	})
	if err == nil {
		s.observe(result)
	}
	return err
}

// plan records the batch's deletions, starts its fan-outs, and returns the deliveries left to make.
func (s *Service) plan(tx *store.Tx, events []*event.Event) ([]plannedDelivery, error) {
	var fanOuts []*fanOut
	var deletions []activity
	planned := make([]plannedDelivery, 0, len(events))
	for _, e := range events {
		if !event.IsBuiltIn(e.Topic) {
			d, err := s.planDeclared(e)
			if err != nil {
				return nil, err
			}
			if d.to != d.ActorID {
				planned = append(planned, d)
			}
			continue
		}
		a := activityOf(e)
		if e.Topic == event.Delete {
			if a.Kind.IsForeign() {
				a.EntityType = model.EntityForeignComment
			}
			deletions = append(deletions, a)
			continue
		}
		var others recipientSet
		planned, others = recipients(e, a, planned)
		if others != nobody {
			tx.Posts.Preload(a.PostID)
			s.preloadLookupOfPost(tx, a.PostID)
			fanOuts = append(fanOuts, &fanOut{Activity: a, Recipients: others})
		}
	}
	applyDeletions(tx, deletions)
	// The users whom an event names come first, so that a watcher's "comment" finds them told already.
	return append(planned, startFanOuts(tx, fanOuts)...), nil
}

// planDeclared fails for good, so the event becomes a dead letter, which can be replayed once the
// settings declare its type.
func (s *Service) planDeclared(e *event.Event) (plannedDelivery, error) {
	rule, declared := s.types.byTopic[e.Topic]
	if !declared {
		return plannedDelivery{}, jobs.Permanent(fmt.Errorf("no notification type is declared for the topic %s", e.Topic))
	}
	d, err := rule.read(e)
	if err != nil {
		return d, jobs.Permanent(err)
	}
	return d, nil
}

// startFanOuts queues the fan-outs, except those to a few watchers, whose deliveries it returns.
func startFanOuts(tx *store.Tx, fanOuts []*fanOut) (planned []plannedDelivery) {
	budget := int64(inlineWatchersPerBatch)
	watching := map[model.ID][]store.Recipient{}
	for _, f := range fanOuts {
		if f.Recipients != watchers {
			task.Enqueue(tx, f)
			continue
		}
		post := tx.Posts.Get(f.Activity.PostID)
		if post == nil || post.WatcherCount == 0 {
			continue
		}
		if post.WatcherCount > min(inlineWatchers, budget) {
			task.Enqueue(tx, f)
			continue
		}
		budget -= post.WatcherCount
		if watching[post.ID] == nil {
			watching[post.ID] = tx.WatchersOf(post.ID, 0, 2*inlineWatchers)
		}
		if len(watching[post.ID]) == 2*inlineWatchers { // The count was out of date.
			task.Enqueue(tx, f)
			continue
		}
		planned = append(planned, f.deliveriesTo(watching[post.ID])...)
	}
	return planned
}

func (s *Service) observe(o deliveryResult) {
	now := model.Now()
	for _, at := range o.joined {
		s.opts.Metrics.DeliveryDelay.Observe(max(float64(now-at), 0) / 1e6)
	}
	s.opts.Metrics.Duplicates.WithLabelValues(Group, "database").Add(float64(o.repeats))
}
