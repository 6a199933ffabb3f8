package kafka

import (
	"context"
	"fmt"
	"maps"
	"slices"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/listoffsets"
	"github.com/twmb/franz-go/pkg/kmsg"

	"tidings/internal/broker"
)

// position is a place in a partition's log.
//
// An offset alone does not name one: a log that loses its tail gives the lost offsets to new
// records. Such a loss comes with an election, which starts a new leader epoch, and the leader can
// tell where each earlier epoch now ends.
type position struct {
	offset int64
	// epoch is the leader epoch in which the offset was last known to be right, or -1.
	epoch int32
	// seenEnd is the furthest that the log is known to have reached by then, or 0.
	seenEnd int64
}

// positions holds one position for each of some partitions.
type positions map[partition]position

// checkedPosition is a position in the log as it is now, with what had happened to the old one.
type checkedPosition struct {
	position
	// truncated says that the log had lost its tail, of which lost records had not been read.
	truncated bool
	lost      int64
	// expired counts the unread records that retention had dropped.
	expired int64
}

// check moves positions to where reading must go on: back to where a log diverged from the one that
// was read, or forward to the oldest record that remains.
func (c *cluster) check(ctx context.Context, old positions) (map[partition]checkedPosition, error) {
	return retryTemporary(ctx, func() (map[partition]checkedPosition, error) {
		first, end, err := c.bounds(ctx, slices.Collect(maps.Keys(old)))
		if err != nil {
			return nil, err
		}
		checked := make(map[partition]checkedPosition, len(old))
		for p, at := range old {
			intact, err := c.intactUntil(ctx, p, at, end[p])
			if err != nil {
				return nil, err
			}
			known := max(at.offset, at.seenEnd)
			resume := min(at.offset, intact)
			checked[p] = checkedPosition{
				position:  position{offset: max(resume, first[p].offset), epoch: end[p].epoch, seenEnd: end[p].offset},
				truncated: intact < known,
				lost:      max(known-max(at.offset, intact), 0),
				expired:   max(first[p].offset-resume, 0),
			}
		}
		return checked, nil
	})
}

// intactUntil returns the offset up to which a log is still the one in which a position was taken.
func (c *cluster) intactUntil(ctx context.Context, p partition, at, end position) (int64, error) {
	switch {
	case at.epoch >= 0 && at.epoch < end.epoch:
		return c.epochEnd(ctx, p, at.epoch, end)
	case at.offset <= end.offset:
		return end.offset, nil
	case end.epoch > 0:
		// The log is too short and the position does not say since when. The last election is the likely time.
		return c.epochEnd(ctx, p, end.epoch-1, end)
	default:
		// There has been no election, so this is another log altogether.
		return 0, nil
	}
}

// epochEnd returns the offset at which the records of later epochs begin. It fails if there has been
// an election since end was read.
func (c *cluster) epochEnd(ctx context.Context, p partition, epoch int32, end position) (int64, error) {
	byLeader, err := c.byLeader(ctx, []partition{p})
	if err != nil {
		return 0, err
	}
	req := &kmsg.OffsetForLeaderEpochRequest{Version: epochEndVersion, ReplicaID: -1, Topics: []kmsg.OffsetForLeaderEpochRequestTopic{{
		Topic:      p.topic,
		Partitions: []kmsg.OffsetForLeaderEpochRequestTopicPartition{{Partition: p.id, CurrentLeaderEpoch: end.epoch, LeaderEpoch: epoch}},
	}}}
	var res kmsg.OffsetForLeaderEpochResponse
	for addr := range byLeader {
		newest, err := c.newestVersion(ctx, addr, protocol.OffsetForLeaderEpoch)
		if err != nil || newest < epochEndVersion {
			return end.offset, err // Older brokers may keep this request for other brokers.
		}
		if err := c.connections.endpoint(addr, controlTraffic).request(ctx, req, &res); err != nil {
			return 0, err
		}
	}
	if len(res.Topics) != 1 || len(res.Topics[0].Partitions) != 1 {
		return 0, errMalformed
	}
	answer := res.Topics[0].Partitions[0]
	if answer.EndOffset < 0 { // The leader keeps no history of its epochs.
		answer.EndOffset = end.offset
	}
	return answer.EndOffset, codeError(answer.ErrorCode, "partition", p)
}

// bounds returns each partition's first offset, and the next to be written with the current epoch.
func (c *cluster) bounds(ctx context.Context, partitions []partition) (first, end positions, err error) {
	if first, err = c.listOffsets(ctx, partitions, kafkago.FirstOffset, kafkago.ReadUncommitted); err != nil {
		return nil, nil, err
	}
	end, err = c.listOffsets(ctx, partitions, kafkago.LastOffset, kafkago.ReadUncommitted)
	return first, end, err
}

// locate finds a place in each partition. The end lies before any open transaction, whose records
// are still to come.
func (c *cluster) locate(ctx context.Context, partitions []partition, at broker.Position) (positions, error) {
	// The end is read first, so that a record which arrives between the two requests is not skipped.
	found, err := c.listOffsets(ctx, partitions, kafkago.LastOffset, kafkago.ReadCommitted)
	if err != nil || at.Latest {
		return found, err
	}
	timestamp := kafkago.FirstOffset
	if !at.Time.IsZero() {
		timestamp = max(at.Time.UnixMilli(), 0)
	}
	earlier, err := c.listOffsets(ctx, partitions, timestamp, kafkago.ReadCommitted)
	for p, record := range earlier {
		if record.offset >= 0 {
			found[p] = position{offset: record.offset, epoch: found[p].epoch, seenEnd: found[p].offset}
		}
	}
	return found, err
}

// listOffsets finds in each partition the first offset stamped at or after a time in milliseconds,
// or -1. The time may also be kafkago.FirstOffset or kafkago.LastOffset.
//
// Client.ListOffsets will not do, because it leaves out the leader epoch.
func (c *cluster) listOffsets(ctx context.Context, partitions []partition, at int64, level kafkago.IsolationLevel) (positions, error) {
	if len(partitions) == 0 {
		return positions{}, nil
	}
	return retryTemporary(ctx, func() (positions, error) {
		byLeader, err := c.byLeader(ctx, partitions)
		if err != nil {
			return nil, err
		}
		found := positions{}
		for addr, led := range byLeader {
			req := &listoffsets.Request{ReplicaID: -1, IsolationLevel: int8(level)}
			for topic, ids := range idsByTopic(led) {
				t := listoffsets.RequestTopic{Topic: topic}
				for _, id := range ids {
					t.Partitions = append(t.Partitions, listoffsets.RequestPartition{Partition: id, CurrentLeaderEpoch: -1, Timestamp: at})
				}
				req.Topics = append(req.Topics, t)
			}
			res, err := call[*listoffsets.Response](ctx, c.connections, addr, req)
			if err != nil {
				return nil, err
			}
			for _, t := range res.Topics {
				for _, p := range t.Partitions {
					if err := codeError(p.ErrorCode, "topic", t.Topic); err != nil {
						return nil, err
					}
					found[partition{t.Topic, p.Partition}] = position{offset: p.Offset, epoch: p.LeaderEpoch}
				}
			}
		}
		return found, nil
	})
}

// byLeader asks the cluster which broker leads each of the partitions, and groups them by its address.
func (c *cluster) byLeader(ctx context.Context, partitions []partition) (map[string][]partition, error) {
	l, err := c.describe(ctx, topicsOf(partitions))
	if err != nil {
		return nil, err
	}
	grouped := map[string][]partition{}
	for _, p := range partitions {
		addr := l.leaders.of(p)
		if addr == "" {
			return nil, fmt.Errorf("partition %s: %w", p, kafkago.LeaderNotAvailable)
		}
		grouped[addr] = append(grouped[addr], p)
	}
	return grouped, nil
}
