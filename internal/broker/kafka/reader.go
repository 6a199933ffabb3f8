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
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"tidings/internal/broker"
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

// topology is what must stay the same for a set of offsets to cover some topics.
type topology struct {
	topics  []string
	leaders leaders
	ids     topicIDs
}

// topologyOf returns the topology of the topics whose leaders are given.
func (c *cluster) topologyOf(ctx context.Context, l leaders) (topology, error) {
	s := topology{topics: slices.Sorted(maps.Keys(l)), leaders: l}
	var err error
	s.ids, err = c.topicIDs(ctx, s.topics)
	return s, err
}

// same reports whether nothing but leaders differs.
func (s topology) same(other topology) bool {
	return maps.Equal(s.ids, other.ids) &&
		maps.EqualFunc(s.leaders, other.leaders, func(a, b []string) bool { return len(a) == len(b) })
}

// cursor is the next position to fetch from a partition.
type cursor struct {
	partition
	at position
	// checked says that at was compared with the log in the leader epoch at.epoch. A fetch names that
	// epoch, so the broker refuses it after any election, and the position is compared again.
	checked bool
}

// reader keeps a queue filled from some partitions, with one fetch in flight to each of their leaders.
type reader struct {
	t           *Transport
	log         *slog.Logger
	topology    topology
	cursors     []*cursor
	queue       *queue
	fetchFailed chan struct{} // asks for an early look at the leaders
}

func (t *Transport) newReader(s topology, from positions, log *slog.Logger) *reader {
	r := &reader{t: t, log: log, topology: s, queue: newQueue(), fetchFailed: make(chan struct{}, 1)}
	for p, at := range from {
		r.cursors = append(r.cursors, &cursor{partition: p, at: at})
	}
	return r
}

// run reads, and follows partitions to new leaders, until ctx ends, the topics change, or a
// leader has been failing for too long. It returns the reason.
func (r *reader) run(ctx context.Context) error {
	errMoved := errors.New("leaders moved")
	for {
		byLeader := map[string][]*cursor{}
		for _, c := range r.cursors {
			addr := r.topology.leaders.of(c.partition)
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
		case <-r.fetchFailed:
		}
		l, err := r.t.cluster.describe(ctx, r.topology.topics)
		if err != nil {
			continue // The fetches report an outage.
		}
		switch now, err := r.t.cluster.topologyOf(ctx, l.leaders); {
		case err != nil:
		case !now.same(r.topology):
			return errTopicsChanged
		case !maps.EqualFunc(now.leaders, r.topology.leaders, slices.Equal):
			r.topology.leaders = now.leaders
			return nil
		}
	}
}

// follow fetches from one leader.
func (r *reader) follow(ctx context.Context, addr string, cursors []*cursor) error {
	retry := wait.Growing(50*time.Millisecond, time.Second)
	var failingSince time.Time
	for r.queue.awaitRoom(ctx) {
		ranges, err := r.advance(ctx, addr, cursors)
		if len(ranges) > 0 {
			r.queue.add(ranges)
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
		case r.fetchFailed <- struct{}{}:
		default:
		}
		if len(ranges) == 0 {
			wait.Pause(ctx, retry.NextBackOff())
		}
	}
	return ctx.Err()
}

// advance returns the next ranges, and moves the cursors past them. An error on one partition does
// not hold back the ranges of the others.
func (r *reader) advance(ctx context.Context, addr string, cursors []*cursor) ([]fetchedRange, error) {
	ranges, checkErr := r.check(ctx, cursors)
	if len(ranges) > 0 {
		return ranges, nil
	}
	if checkErr != nil {
		cursors = slices.DeleteFunc(slices.Clone(cursors), func(c *cursor) bool { return !c.checked })
	}
	if len(cursors) == 0 {
		return nil, checkErr
	}
	ranges, err := r.fetch(ctx, addr, cursors)
	return ranges, cmp.Or(err, checkErr)
}

// check compares the cursors that need it with their logs. It returns a range without records for
// each that has changed, so that the change is committed.
func (r *reader) check(ctx context.Context, cursors []*cursor) (ranges []fetchedRange, err error) {
	unchecked := positions{}
	for _, c := range cursors {
		if !c.checked {
			unchecked[c.partition] = c.at
		}
	}
	if len(unchecked) == 0 {
		return nil, nil
	}
	checked, err := r.t.cluster.check(ctx, unchecked)
	if err != nil {
		return nil, err
	}
	for _, c := range cursors {
		now, ok := checked[c.partition]
		if !ok {
			continue
		}
		if now.truncated {
			r.log.Warn("kafka lost the end of a partition; reading what was written in its place",
				"partition", c.String(), "position", c.at.offset, "resuming_at", now.offset, "lost_unread", now.lost)
		}
		if now.expired > 0 {
			r.log.Warn("kafka dropped records before they were read", "partition", c.String(), "records", now.expired)
		}
		if now.truncated || now.offset != c.at.offset || now.epoch != c.at.epoch {
			ranges = append(ranges, fetchedRange{partition: c.partition, next: now.position, expired: now.expired + now.lost})
		}
		c.at, c.checked = now.position, true
	}
	return ranges, nil
}

// fetch makes one request.
func (r *reader) fetch(ctx context.Context, addr string, cursors []*cursor) (ranges []fetchedRange, err error) {
	leader := r.t.cluster.connections.endpoint(addr, fetchTraffic)
	var res kmsg.FetchResponse
	if err := leader.request(ctx, fetchRequest(cursors), &res); err != nil {
		return nil, err
	}
	leader.throttle(res.ThrottleMillis)
	err = codeError(res.ErrorCode, "request", "fetch")
	budget := maxQueued
	var behind *cursor
	for _, t := range res.Topics {
		for _, answer := range t.Partitions {
			i := slices.IndexFunc(cursors, func(c *cursor) bool { return c.partition == partition{t.Topic, answer.Partition} })
			if i < 0 {
				return ranges, errMalformed
			}
			from := cursors[i]
			c, fault := r.decode(from, answer, budget)
			err = cmp.Or(err, fault)
			if c.next.offset != from.at.offset {
				ranges = append(ranges, c)
				budget -= c.weight
			} else if answer.LastStableOffset > from.at.offset {
				behind = from
			}
			from.at = c.next
		}
	}
	if err == nil && len(ranges) == 0 && behind != nil {
		err = fmt.Errorf("partition %s has records after offset %d, and the broker sent none", behind.partition, behind.at.offset)
	}
	return ranges, err
}

func fetchRequest(cursors []*cursor) *kmsg.FetchRequest {
	req := &kmsg.FetchRequest{
		Version: fetchVersion, ReplicaID: -1, SessionEpoch: -1, IsolationLevel: int8(kafkago.ReadCommitted),
		MaxWaitMillis: millis(fetchWait), MinBytes: 1, MaxBytes: maxFetchBytes,
	}
	for _, c := range cursors {
		i := slices.IndexFunc(req.Topics, func(t kmsg.FetchRequestTopic) bool { return t.Topic == c.topic })
		if i < 0 {
			i, req.Topics = len(req.Topics), append(req.Topics, kmsg.FetchRequestTopic{Topic: c.topic})
		}
		req.Topics[i].Partitions = append(req.Topics[i].Partitions, kmsg.FetchRequestTopicPartition{
			Partition: c.id, FetchOffset: c.at.offset, CurrentLeaderEpoch: c.at.epoch,
			PartitionMaxBytes: maxPartitionBytes, LogStartOffset: -1,
		})
	}
	return req
}

// decode turns the answer for one partition into a range, which ends at the cursor if nothing was gained.
func (r *reader) decode(from *cursor, answer kmsg.FetchResponseTopicPartition, budget int) (fetchedRange, error) {
	c := fetchedRange{partition: from.partition, next: from.at}
	if err := codeError(answer.ErrorCode, "partition", from.partition); err != nil {
		if isAny(err, kafkago.OffsetOutOfRange, kafkago.FencedLeaderEpoch, kafkago.UnknownLeaderEpoch) {
			from.checked = false
		}
		return c, err
	}
	c.next.seenEnd = max(c.next.seenEnd, answer.HighWatermark)
	err := c.decodeBatches(answer, strings.TrimPrefix(c.topic, r.t.prefix), budget)
	if c.oversized > 0 {
		r.log.Warn("kafka records are too large, and are delivered cut short",
			"partition", c.String(), "records", c.oversized, "kept_bytes", broker.MaxValueSize)
	}
	return c, err
}
