package redisstream

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"

	"tidings/configs"
	"tidings/internal/broker"
)

// stream is one partition of a topic.
type stream struct {
	topic     string
	partition int
	key       string
}

func withKeys(streams []stream, first ...string) []string {
	for _, s := range streams {
		first = append(first, s.key)
	}
	return first
}

// layout holds each topic's streams.
type layout map[string][]stream

func (l layout) of(topic string) ([]stream, error) {
	if len(l[topic]) == 0 {
		return nil, fmt.Errorf("%w: %q", broker.ErrUnknownTopic, topic)
	}
	return l[topic], nil
}

// catalog remembers the topics that this process has seen, to make them again if Redis is wiped.
type catalog struct {
	mu     sync.Mutex
	layout layout
}

func (c *catalog) snapshot() layout {
	c.mu.Lock()
	defer c.mu.Unlock()
	known := layout{}
	maps.Copy(known, c.layout)
	return known
}

func (c *catalog) note(topic string, streams []stream) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.layout == nil {
		c.layout = layout{}
	}
	c.layout[topic] = streams
}

// CreateTopic makes a topic unless it exists. Its number of partitions never changes.
func (t *Transport) CreateTopic(ctx context.Context, name string, partitions int) error {
	partitions = cmp.Or(partitions, t.options.Partitions)
	if partitions < 1 || partitions > configs.MaxRedisPartitions {
		return fmt.Errorf("a topic on Redis has 1 to %d partitions, not %d", configs.MaxRedisPartitions, partitions)
	}
	if err := t.client.HSetNX(ctx, t.topicsKey(), name, partitions).Err(); err != nil {
		return fmt.Errorf("create topic %q: %w", name, err)
	}
	_, err := t.layout(ctx)
	return err
}

// TopicIDs implements broker.TopicIdentifier. All topics share one id, which lasts until Redis is wiped.
func (t *Transport) TopicIDs(ctx context.Context, topics []string) (map[string]string, error) {
	tx := t.client.TxPipeline()
	tx.SetNX(ctx, t.key("id"), rand.Text(), 0)
	id := tx.Get(ctx, t.key("id"))
	if _, err := tx.Exec(ctx); err != nil {
		return nil, fmt.Errorf("ask Redis for its id: %w", err)
	}
	ids := make(map[string]string, len(topics))
	for _, topic := range topics {
		ids[topic] = id.Val()
	}
	return ids, nil
}

// ensure makes those of the topics that are missing. One that Redis has lost keeps its size.
func (t *Transport) ensure(ctx context.Context, topics []string) error {
	layout, err := t.layout(ctx)
	if err != nil {
		return err
	}
	for _, topic := range topics {
		if len(layout[topic]) > 0 {
			continue
		}
		if err := t.CreateTopic(ctx, topic, 0); err != nil {
			return err
		}
	}
	return nil
}

// layout asks Redis for the topics, after making again any that it has lost.
func (t *Transport) layout(ctx context.Context) (layout, error) {
	known := t.catalog.snapshot()
	counts, err := t.client.HGetAll(ctx, t.topicsKey()).Result()
	if err != nil {
		return nil, fmt.Errorf("list the topics in Redis: %w", err)
	}
	for topic, streams := range known {
		if counts[topic] != "" {
			continue
		}
		remade, err := t.client.HSetNX(ctx, t.topicsKey(), topic, len(streams)).Result()
		if err != nil {
			return nil, fmt.Errorf("create topic %q again: %w", topic, err)
		}
		if remade {
			t.options.Logger.Error("Redis has lost a topic and its records", "topic", topic)
		}
	}
	for topic, text := range counts {
		count, err := strconv.Atoi(text)
		if err != nil {
			return nil, fmt.Errorf("partitions of topic %q: %w", topic, err)
		}
		if count == len(known[topic]) {
			continue
		}
		known[topic] = make([]stream, count)
		for p := range count {
			known[topic][p] = stream{topic, p, t.key(fmt.Sprintf("stream:%s:%d", topic, p))}
		}
		t.catalog.note(topic, known[topic])
	}
	return known, nil
}

// streams lists the streams of the topics, or of all topics if none is named, by topic and partition.
func (t *Transport) streams(ctx context.Context, topics []string) ([]stream, error) {
	layout, err := t.layout(ctx)
	if err != nil {
		return nil, err
	}
	if len(topics) == 0 {
		topics = slices.Collect(maps.Keys(layout))
	}
	var all []stream
	for _, topic := range slices.Compact(slices.Sorted(slices.Values(topics))) {
		streams, err := layout.of(topic)
		if err != nil {
			return nil, err
		}
		all = append(all, streams...)
	}
	return all, nil
}
