package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/segmentio/kafka-go/protocol/listgroups"

	"tidings/internal/broker"
	"tidings/internal/outage"
	"tidings/internal/wait"
)

// Ping implements broker.Admin.
func (t *Transport) Ping(ctx context.Context) error {
	_, err := t.cluster.describe(ctx, []string{})
	return err
}

// Topics implements broker.Admin.
func (t *Transport) Topics(ctx context.Context) ([]broker.Topic, error) {
	l, err := t.cluster.describe(ctx, nil)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(l.leaders, func(topic string, _ []string) bool { return !strings.HasPrefix(topic, t.prefix) })
	partitions := l.leaders.partitions()
	first, end, err := t.cluster.bounds(ctx, partitions)
	if err != nil {
		return nil, err
	}
	topics := []broker.Topic{}
	for _, p := range partitions {
		if p.id == 0 {
			topics = append(topics, broker.Topic{Name: strings.TrimPrefix(p.topic, t.prefix)})
		}
		topic := &topics[len(topics)-1]
		topic.Partitions = append(topic.Partitions, broker.Partition{ID: int(p.id), First: first[p], End: end[p]})
	}
	return topics, nil
}

// TopicIDs implements broker.Remote.
func (t *Transport) TopicIDs(ctx context.Context, topics []string) (map[string]string, error) {
	prefixed, err := t.cluster.topicIDs(ctx, t.prefixed(topics))
	ids := map[string]string{}
	for topic, id := range prefixed {
		ids[strings.TrimPrefix(topic, t.prefix)] = id
	}
	return ids, err
}

// CreateTopic implements broker.Admin.
func (t *Transport) CreateTopic(ctx context.Context, name string, partitions int) error {
	if partitions < 0 || partitions > math.MaxInt32 {
		return fmt.Errorf("a topic cannot have %d partitions", partitions)
	}
	_, err := t.cluster.ensure(ctx, []string{t.prefix + name}, partitions)
	return err
}

// Groups implements broker.Admin.
func (t *Transport) Groups(ctx context.Context) ([]string, error) {
	return settle(ctx, func() ([]string, error) {
		l, err := t.cluster.describe(ctx, []string{})
		if err != nil {
			return nil, err
		}
		names := []string{}
		for _, addr := range l.brokers {
			res, err := call[*listgroups.Response](ctx, t.cluster.pool, addr, &listgroups.Request{})
			if err == nil {
				err = codeError(res.ErrorCode, "list groups on", addr)
			}
			if err != nil {
				return nil, err
			}
			for _, g := range res.Groups {
				if name, ok := strings.CutPrefix(g.GroupID, t.prefix); ok {
					names = append(names, name)
				}
			}
		}
		slices.Sort(names)
		return slices.Compact(names), nil
	})
}

// standing returns a group's positions, and the shape of the topics or, with none, of those on
// which it has a position.
func (t *Transport) standing(ctx context.Context, group string, topics []string) (map[partition]bookmark, shape, error) {
	positions, err := t.cluster.ledger(t.prefix + group).read(ctx)
	if err != nil {
		return nil, shape{}, err
	}
	var l layout
	if len(topics) > 0 {
		l.leaders, err = t.cluster.existing(ctx, t.prefixed(topics))
	} else {
		placed := slices.DeleteFunc(slices.Collect(maps.Keys(positions)), func(p partition) bool { return positions[p].offset < 0 })
		names := topicsOf(placed)
		l, err = t.cluster.describe(ctx, slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, t.prefix) }))
	}
	if err != nil {
		return nil, shape{}, err
	}
	s, err := t.cluster.shapeOf(ctx, l.leaders)
	return positions, s, err
}

// Lag implements broker.Admin.
func (t *Transport) Lag(ctx context.Context, group string, topics []string) ([]broker.Lag, error) {
	// Positions are read before ends, so a position past the end can only be a void one.
	positions, s, err := t.standing(ctx, group, topics)
	if err != nil {
		return nil, err
	}
	partitions := s.leaders.partitions()
	first, end, err := t.cluster.bounds(ctx, partitions)
	if err != nil {
		return nil, err
	}
	lags := make([]broker.Lag, len(partitions))
	for i, p := range partitions {
		offset := first[p]
		if at, ok := positions[p]; ok && at.holds(s.ids[p.topic]) && at.offset <= end[p] {
			offset = max(offset, at.offset)
		}
		lags[i] = broker.Lag{
			Topic: strings.TrimPrefix(p.topic, t.prefix), Partition: int(p.id),
			Offset: offset, End: end[p], Behind: end[p] - offset,
		}
	}
	return lags, nil
}

// Reset implements broker.Admin. With no topics, it moves those on which the group has a position.
func (t *Transport) Reset(ctx context.Context, group string, topics []string, to broker.Position) error {
	if _, err := t.cluster.ensure(ctx, t.prefixed(topics), 0); err != nil {
		return err
	}
	positions, s, err := t.standing(ctx, group, topics)
	if err != nil {
		return err
	}
	if len(s.topics) == 0 {
		return fmt.Errorf("the group %s has no position yet, so its topics must be named", group)
	}
	next, err := t.cluster.locate(ctx, s.leaders.partitions(), to)
	if err != nil {
		return err
	}
	ledger := t.cluster.ledger(t.prefix + group)
	ledger.database = ownerOf(positions)
	if err = ledger.write(ctx, next, s.ids); notMember(err) {
		return fmt.Errorf("reset %s: %w", group, broker.ErrGroupActive)
	}
	return err
}

// Tail implements broker.Admin.
func (t *Transport) Tail(ctx context.Context, topics []string, from broker.Position, handle broker.Handler) error {
	var s shape
	next := offsets{}
	trouble := outage.New(t.log, "tailing kafka")
	for {
		now, err := t.resume(ctx, topics, from, s.ids, next)
		switch {
		case ctx.Err() != nil:
			return nil //nolint:nilerr // Being cancelled is how a tail ends.
		case err == nil:
			s, from = now, broker.Position{}
			if err := t.tail(ctx, s, next, handle, trouble); err != nil {
				return err
			}
		case s.topics == nil || errors.Is(err, broker.ErrUnknownTopic):
			return err
		default:
			trouble.Report(err)
			wait.Pause(ctx, time.Second)
		}
	}
}

// resume returns the topics' shape, and sets in next the partitions that it does not yet cover or
// whose topic no longer has the id that it had.
func (t *Transport) resume(ctx context.Context, topics []string, from broker.Position, had topicIDs, next offsets) (shape, error) {
	l, err := t.cluster.existing(ctx, t.prefixed(topics))
	if err != nil {
		return shape{}, err
	}
	s, err := t.cluster.shapeOf(ctx, l)
	if err != nil {
		return shape{}, err
	}
	maps.DeleteFunc(next, func(p partition, _ int64) bool { return had[p.topic] != s.ids[p.topic] })
	fresh, err := t.cluster.locate(ctx, slices.DeleteFunc(l.partitions(), func(p partition) bool {
		_, covered := next[p]
		return covered
	}), from)
	maps.Copy(next, fresh)
	return s, err
}

// tail hands over records, and moves next past them, until the reader stops or handle fails.
func (t *Transport) tail(ctx context.Context, s shape, next offsets, handle broker.Handler, trouble *outage.Log) error {
	r := t.newReader(s, next, t.log)
	reading, stop := context.WithCancelCause(ctx)
	var running sync.WaitGroup
	running.Go(func() { stop(r.run(reading)) })
	defer running.Wait()
	defer stop(nil)
	for {
		p, ok := r.queue.take(reading, broker.DefaultMaxBatch)
		if !ok {
			if cause := context.Cause(reading); !errors.Is(cause, errTopicsChanged) {
				trouble.ReportContext(ctx, cause)
			}
			return nil
		}
		trouble.Report(nil)
		if len(p.records) > 0 {
			if err := handle(ctx, p.records); err != nil {
				return err
			}
		}
		maps.Copy(next, p.next)
	}
}
