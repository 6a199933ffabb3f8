package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol/fetch"
	"golang.org/x/sync/errgroup"

	"tidings/internal/wait"
)

const (
	// fetchWait is how long the broker holds a fetch when there is nothing to read. It answers as
	// soon as there is, and stopping closes the connection, so a long wait delays nothing.
	fetchWait         = 5 * time.Second
	maxFetchBytes     = 3 << 20
	maxPartitionBytes = 1 << 20
)

var errTopicsChanged = errors.New("a topic was resized, deleted or made again")

// shape is what must stay the same for a set of offsets to cover some topics.
type shape struct {
	topics  []string
	leaders leaders
	ids     topicIDs
}

// shapeOf returns the shape of the topics whose leaders are given.
func (c *cluster) shapeOf(ctx context.Context, l leaders) (shape, error) {
	s := shape{topics: slices.Sorted(maps.Keys(l)), leaders: l}
	var err error
	s.ids, err = c.topicIDs(ctx, s.topics)
	return s, err
}

// same reports whether nothing but leaders differs.
func (s shape) same(other shape) bool {
	return maps.Equal(s.ids, other.ids) &&
		maps.EqualFunc(s.leaders, other.leaders, func(a, b []string) bool { return len(a) == len(b) })
}

// cursor is the next offset to fetch from a partition.
type cursor struct {
	partition
	offset int64
}

// reader keeps a queue filled from some partitions, with one fetch in flight to each of their leaders.
type reader struct {
	t       *Transport
	log     *slog.Logger
	shape   shape
	cursors []*cursor
	queue   *queue
	trouble chan struct{} // asks for an early look at the leaders
}

func (t *Transport) newReader(s shape, from offsets, log *slog.Logger) *reader {
	r := &reader{t: t, log: log, shape: s, queue: newQueue(), trouble: make(chan struct{}, 1)}
	for p, offset := range from {
		r.cursors = append(r.cursors, &cursor{p, offset})
	}
	return r
}

// run reads, and follows partitions to new leaders, until ctx ends, the topics change shape, or a
// leader has been failing for too long. It returns the reason.
func (r *reader) run(ctx context.Context) error {
	errMoved := errors.New("leaders moved")
	for {
		byLeader := map[string][]*cursor{}
		for _, c := range r.cursors {
			addr := r.shape.leaders.of(c.partition)
			byLeader[addr] = append(byLeader[addr], c)
		}
		delete(byLeader, "")
		loops, ctx := errgroup.WithContext(ctx)
		for addr, cursors := range byLeader {
			loops.Go(func() error { return r.follow(ctx, addr, cursors) })
		}
		loops.Go(func() error { return cmp.Or(r.awaitNewLeaders(ctx), errMoved) })
		if err := loops.Wait(); !errors.Is(err, errMoved) {
			return err
		}
	}
}

// awaitNewLeaders returns nil once it has stored leaders that differ from those it started with.
func (r *reader) awaitNewLeaders(ctx context.Context) error {
	tick := time.NewTicker(refreshEvery)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-tick.C:
		case <-r.trouble:
		}
		l, err := r.t.cluster.describe(ctx, r.shape.topics)
		if err != nil {
			continue // The fetches report an outage.
		}
		switch now, err := r.t.cluster.shapeOf(ctx, l.leaders); {
		case err != nil:
		case !now.same(r.shape):
			return errTopicsChanged
		case !maps.EqualFunc(now.leaders, r.shape.leaders, slices.Equal):
			r.shape.leaders = now.leaders
			return nil
		}
	}
}

// follow fetches from one leader.
func (r *reader) follow(ctx context.Context, addr string, cursors []*cursor) error {
	retry := wait.Growing(50*time.Millisecond, time.Second)
	var failingSince time.Time
	for r.queue.awaitRoom(ctx) {
		chunks, err := r.fetch(ctx, addr, cursors)
		if len(chunks) > 0 {
			r.queue.add(chunks)
		}
		// The broker fills its answer in the order asked, so each partition takes a turn at the front.
		cursors = append(cursors[1:], cursors[0])
		switch {
		case err == nil || ctx.Err() != nil:
			failingSince = time.Time{}
			continue
		case failingSince.IsZero():
			failingSince = time.Now()
			retry.Reset()
		case time.Since(failingSince) > r.t.stalledAfter:
			return fmt.Errorf("stalled: %w", err)
		}
		r.log.Debug("kafka fetch failed", "error", err)
		select {
		case r.trouble <- struct{}{}:
		default:
		}
		if len(chunks) == 0 {
			wait.Pause(ctx, retry.NextBackOff())
		}
	}
	return ctx.Err()
}

// fetch makes one request and moves the cursors past the chunks that it returns. An error on one
// partition does not hold back the chunks of the others.
func (r *reader) fetch(ctx context.Context, addr string, cursors []*cursor) (chunks []chunk, err error) {
	req := &fetch.Request{
		ReplicaID: -1, SessionEpoch: -1, IsolationLevel: int8(kafkago.ReadCommitted),
		MaxWaitTime: millis(fetchWait), MinBytes: 1, MaxBytes: maxFetchBytes,
	}
	byPartition := make(map[partition]*cursor, len(cursors))
	for _, c := range cursors {
		byPartition[c.partition] = c
		i := slices.IndexFunc(req.Topics, func(t fetch.RequestTopic) bool { return t.Topic == c.topic })
		if i < 0 {
			i, req.Topics = len(req.Topics), append(req.Topics, fetch.RequestTopic{Topic: c.topic})
		}
		req.Topics[i].Partitions = append(req.Topics[i].Partitions, fetch.RequestPartition{
			Partition: c.id, FetchOffset: c.offset, PartitionMaxBytes: maxPartitionBytes,
			CurrentLeaderEpoch: -1, LogStartOffset: -1,
		})
	}
	var answers []fetched
	if err := r.t.cluster.pool.do(ctx, lane{addr: addr}, func(c *conn) (err error) {
		answers, err = c.fetch(req)
		return err
	}); err != nil {
		return nil, err
	}
	budget := maxQueued
	var behind *cursor
	for _, f := range answers {
		at := byPartition[f.partition]
		if at == nil {
			return chunks, errMalformed
		}
		c, fault := r.interpret(ctx, f, at.offset, budget)
		if err = cmp.Or(err, fault); c.next != at.offset {
			chunks, budget, at.offset = append(chunks, c), budget-c.weight, c.next
		} else if f.stable > at.offset {
			behind = at
		}
	}
	if err == nil && len(chunks) == 0 && behind != nil {
		err = fmt.Errorf("partition %s has records after offset %d, and the broker sent none", behind.partition, behind.offset)
	}
	return chunks, err
}

// interpret turns the answer for one partition into a chunk, which ends at from if nothing was gained.
func (r *reader) interpret(ctx context.Context, f fetched, from int64, budget int) (chunk, error) {
	err := codeError(f.code, "partition", f.partition)
	if err == nil {
		return decodeBatches(f, strings.TrimPrefix(f.topic, r.t.prefix), from, budget)
	}
	c := chunk{partition: f.partition, next: from}
	if !errors.Is(err, kafkago.OffsetOutOfRange) {
		return c, err
	}
	first, end, boundsErr := r.t.cluster.bounds(ctx, []partition{f.partition})
	switch start := first[f.partition]; {
	case boundsErr != nil:
		return c, boundsErr
	case from < start:
		c.next, c.expired = start, start-from
		r.log.Warn("kafka dropped records before they were read", "partition", f.String(), "records", c.expired)
	case from > end[f.partition]:
		c.next = start
		r.log.Warn("a kafka partition ends before the position in it; reading it from the beginning", "partition", f.String(), "position", from)
	default:
		return c, err
	}
	return c, nil
}
