package redisstream

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"tidings/internal/broker"
	"tidings/internal/redisconn"
	"tidings/internal/wait"
)

// XREAD cannot limit bytes, so a batch is read a page at a time until it passes maxBatchBytes.
const (
	pageSize      = 512
	maxBatchBytes = 8 << 20
)

// cursor is a position on a stream.
type cursor struct {
	stream
	at id
	// tag is that of the entry before the position, if it was read. Each publish has a random tag,
	// which tells an entry that Redis has lost from a later one that took its id.
	tag string
}

// cursors are kept by stream key.
type cursors map[string]cursor

// newCursors pairs streams with a script's positions, leaving out those that have none.
func newCursors(streams []stream, positions []string) (cursors, error) {
	found := cursors{}
	for i, text := range positions {
		if text == "" {
			continue
		}
		at, err := parseID(text)
		if err != nil {
			return nil, err
		}
		found[streams[i].key] = cursor{stream: streams[i], at: at}
	}
	return found, nil
}

type batch struct {
	records []broker.Record
	bytes   int
	// starts are the positions from which the batch was read.
	starts cursors
	// ends are the positions after the records, on the streams that gave any.
	ends cursors
	// missing counts, by topic, the records that were gone when their turn came.
	missing map[string]int64
}

// add appends the entry that follows c, and moves c past it.
func (b *batch) add(c *cursor, entry redis.XMessage) error {
	at, err := parseID(entry.ID)
	if err != nil {
		return err
	}
	offset := at.seq - 1
	if offset > c.at.seq {
		b.missing[c.topic] += offset - c.at.seq
	}
	key, _ := entry.Values["key"].(string)
	value, _ := entry.Values["value"].(string)
	outbox, _ := entry.Values["outbox"].(string)
	b.records = append(b.records, broker.Record{
		Topic: c.topic, Key: []byte(key), Value: []byte(value),
		Partition: c.partition, Offset: offset, Time: time.UnixMilli(at.ms).UTC(),
		Outbox: parseOutbox(outbox),
	})
	b.bytes += len(key) + len(value)
	c.at = at
	c.tag, _ = entry.Values["tag"].(string)
	return nil
}

// reader has a connection of its own. Its waits then take nothing from the shared pool, and can be
// cut short by closing it, which is the only way that go-redis offers.
type reader struct {
	client *redis.Client
	stop   func() bool
}

// newReader returns a reader that fails once ctx is cancelled.
func (t *Transport) newReader(ctx context.Context) (*reader, error) {
	client, err := redisconn.Open(t.options.URL)
	if err != nil {
		return nil, err
	}
	return &reader{client, context.AfterFunc(ctx, func() { _ = client.Close() })}, nil
}

func (r *reader) close() {
	r.stop()
	_ = r.client.Close()
}

// read returns up to limit records that follow the cursors, or none if none comes within patience.
func (r *reader) read(ctx context.Context, from cursors, limit int, patience time.Duration) (*batch, error) {
	b := &batch{starts: maps.Clone(from), ends: cursors{}, missing: map[string]int64{}}
	if len(from) == 0 {
		wait.Pause(ctx, patience)
	}
	// To go-redis, 0 means waiting for ever and a negative duration not at all.
	patience = max(patience, time.Millisecond)
	for len(from) > 0 && len(b.records) < limit && b.bytes < maxBatchBytes {
		count := max(min(limit-len(b.records), pageSize)/len(from), 1)
		pages, err := r.client.XRead(ctx, &redis.XReadArgs{Streams: from.args(), Count: int64(count), Block: patience}).Result()
		if err != nil && !errors.Is(err, redis.Nil) {
			return nil, fmt.Errorf("read from Redis: %w", err)
		}
		unfinished := cursors{}
		for _, page := range pages {
			c := from[page.Stream]
			for _, entry := range page.Messages[:min(len(page.Messages), limit-len(b.records))] {
				if err := b.add(&c, entry); err != nil {
					return nil, err
				}
			}
			if c != from[c.key] {
				b.ends[c.key] = c
			}
			if len(page.Messages) == count {
				unfinished[c.key] = c
			}
		}
		from, patience = unfinished, -1
	}
	return b, nil
}

// args lists the keys and then their ids. The map's random order keeps a small batch from always
// being filled by the same streams.
func (cs cursors) args() []string {
	args := slices.Collect(maps.Keys(cs))
	for _, key := range args {
		at := cs[key].at
		args = append(args, at.String())
	}
	return args
}
