package kafka

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	kafkago "github.com/segmentio/kafka-go"

	"tidings/internal/broker"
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
		topic.Partitions = append(topic.Partitions, broker.Partition{ID: int(p.id), First: first[p].offset, End: end[p].offset})
	}
	return topics, nil
}

// TopicIDs implements broker.TopicIdentifier.
func (t *Transport) TopicIDs(ctx context.Context, topics []string) (map[string]string, error) {
	prefixed, err := t.cluster.topicIDs(ctx, t.prefixed(topics))
	ids := make(map[string]string, len(prefixed))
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
	return retryTemporary(ctx, func() ([]string, error) {
		l, err := t.cluster.describe(ctx, []string{})
		if err != nil {
			return nil, err
		}
		names := []string{}
		for _, addr := range l.brokers {
			res, err := t.cluster.connections.client(addr).ListGroups(ctx, &kafkago.ListGroupsRequest{})
			if err != nil {
				return nil, err
			}
			if res.Error != nil {
				return nil, fmt.Errorf("list groups on %s: %w", addr, res.Error)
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

// groupState returns a group's commits, and the topology of the topics or, with none, of those on
// which it has a position.
func (t *Transport) groupState(ctx context.Context, group string, topics []string) (commits, topology, error) {
	stored, err := t.cluster.offsetStore(t.prefix + group).read(ctx)
	if err != nil {
		return nil, topology{}, err
	}
	var l layout
	if len(topics) > 0 {
		l.leaders, err = t.cluster.existing(ctx, t.prefixed(topics))
	} else {
		names := stored.topics()
		l, err = t.cluster.describe(ctx, slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, t.prefix) }))
	}
	if err != nil {
		return nil, topology{}, err
	}
	s, err := t.cluster.topologyOf(ctx, l.leaders)
	return stored, s, err
}

// Lag implements broker.Admin.
func (t *Transport) Lag(ctx context.Context, group string, topics []string) ([]broker.Lag, error) {
	// Positions are read before ends, so a position past the end means that the log has shrunk.
	stored, s, err := t.groupState(ctx, group, topics)
	if err != nil {
		return nil, classify(err)
	}
	partitions := s.leaders.partitions()
	from := positions{}
	for _, p := range partitions {
		at, ok := stored.positionIn(p, s.ids)
		if !ok {
			at = position{epoch: -1}
		}
		from[p] = at
	}
	checked, err := t.cluster.check(ctx, from)
	if err != nil {
		return nil, err
	}
	lags := make([]broker.Lag, len(partitions))
	for i, p := range partitions {
		at := checked[p]
		lags[i] = broker.Lag{
			Topic: strings.TrimPrefix(p.topic, t.prefix), Partition: int(p.id),
			Offset: at.offset, End: at.seenEnd, Behind: max(at.seenEnd-at.offset, 0),
		}
	}
	return lags, nil
}

// Reset implements broker.Admin. With no topics, it moves those on which the group has a position.
func (t *Transport) Reset(ctx context.Context, group string, topics []string, to broker.Position) error {
	if _, err := t.cluster.ensure(ctx, t.prefixed(topics), 0); err != nil {
		return err
	}
	stored, s, err := t.groupState(ctx, group, topics)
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
	offsets := t.cluster.offsetStore(t.prefix + group)
	offsets.database = stored.owner()
	err = offsets.write(ctx, next.asCommits(s.ids))
	if notMember(err) {
		return fmt.Errorf("reset %s: %w", group, broker.ErrGroupActive)
	}
	return err
}
