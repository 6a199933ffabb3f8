package kafka

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/findcoordinator"
	"github.com/segmentio/kafka-go/protocol/listoffsets"
	"github.com/segmentio/kafka-go/protocol/offsetcommit"
	"github.com/segmentio/kafka-go/protocol/offsetfetch"

	"tidings/internal/broker"
)

// offsets holds one offset for each of some partitions.
type offsets map[partition]int64

// topicIDs holds the id of each topic, if the cluster gives ids.
type topicIDs map[string]string

func (c *cluster) topicIDs(ctx context.Context, topics []string) (ids topicIDs, err error) {
	err = c.anyBroker(func(addr string) error {
		return c.pool.do(ctx, lane{addr: addr}, func(c *conn) (err error) {
			ids, err = c.topicIDs(topics)
			return err
		})
	})
	return ids, err
}

func topicsOf(partitions []partition) []string {
	topics := make([]string, len(partitions))
	for i, p := range partitions {
		topics[i] = p.topic
	}
	slices.Sort(topics)
	return slices.Compact(topics)
}

// listOffsets finds in each partition the first offset stamped at or after a time in milliseconds,
// or -1. The time may also be kafkago.FirstOffset or kafkago.LastOffset.
func (c *cluster) listOffsets(ctx context.Context, partitions []partition, at int64, level kafkago.IsolationLevel) (offsets, error) {
	if len(partitions) == 0 {
		return offsets{}, nil
	}
	return settle(ctx, func() (offsets, error) {
		l, err := c.describe(ctx, topicsOf(partitions))
		if err != nil {
			return nil, err
		}
		wanted := map[string]map[string][]listoffsets.RequestPartition{} // by leader and topic
		for _, p := range partitions {
			addr := l.leaders.of(p)
			if addr == "" {
				return nil, fmt.Errorf("partition %s: %w", p, kafkago.LeaderNotAvailable)
			}
			if wanted[addr] == nil {
				wanted[addr] = map[string][]listoffsets.RequestPartition{}
			}
			wanted[addr][p.topic] = append(wanted[addr][p.topic],
				listoffsets.RequestPartition{Partition: p.id, CurrentLeaderEpoch: -1, Timestamp: at})
		}
		found := offsets{}
		for addr, topics := range wanted {
			req := &listoffsets.Request{ReplicaID: -1, IsolationLevel: int8(level)}
			for topic, partitions := range topics {
				req.Topics = append(req.Topics, listoffsets.RequestTopic{Topic: topic, Partitions: partitions})
			}
			res, err := call[*listoffsets.Response](ctx, c.pool, addr, req)
			if err != nil {
				return nil, err
			}
			for _, t := range res.Topics {
				for _, p := range t.Partitions {
					if err := codeError(p.ErrorCode, "topic", t.Topic); err != nil {
						return nil, err
					}
					found[partition{t.Topic, p.Partition}] = p.Offset
				}
			}
		}
		return found, nil
	})
}

// bounds returns each partition's first offset and the next to be written.
func (c *cluster) bounds(ctx context.Context, partitions []partition) (first, end offsets, err error) {
	if first, err = c.listOffsets(ctx, partitions, kafkago.FirstOffset, kafkago.ReadUncommitted); err != nil {
		return nil, nil, err
	}
	end, err = c.listOffsets(ctx, partitions, kafkago.LastOffset, kafkago.ReadUncommitted)
	return first, end, err
}

// locate turns a position into offsets. The end lies before any open transaction, whose records
// are still to come.
func (c *cluster) locate(ctx context.Context, partitions []partition, at broker.Position) (offsets, error) {
	if !at.Latest && at.Time.IsZero() {
		return c.listOffsets(ctx, partitions, kafkago.FirstOffset, kafkago.ReadCommitted)
	}
	// The end is read first, so that a record which arrives between the two requests is not skipped.
	found, err := c.listOffsets(ctx, partitions, kafkago.LastOffset, kafkago.ReadCommitted)
	if err != nil || at.Latest {
		return found, err
	}
	timed, err := c.listOffsets(ctx, partitions, max(at.Time.UnixMilli(), 0), kafkago.ReadCommitted)
	for p, offset := range timed {
		if offset >= 0 {
			found[p] = offset
		}
	}
	return found, err
}

// ledger reads and writes one group's positions. It is not for concurrent use.
//
// A position is stored with its topic's id. If the topic is deleted and made again, the position
// is then known to be void, even when the new topic has already grown past it.
type ledger struct {
	cluster     *cluster
	group       string
	generation  int32
	member      string
	database    string // stored with every position that is written
	coordinator string // empty until found
}

// ledger returns an outsider's view of a group, which can write only while it has no members.
func (c *cluster) ledger(group string) *ledger {
	return &ledger{cluster: c, group: group, generation: -1}
}

// bookmark is a group's position as Kafka stores it.
type bookmark struct {
	offset   int64
	topicID  string // empty if another program, or an old broker, stored it
	database string
}

// holds reports whether the offset was taken in the topic that now has this id.
func (b bookmark) holds(topicID string) bool {
	return b.offset >= 0 && (b.topicID == "" || topicID == "" || b.topicID == topicID)
}

// askCoordinator sends a request to the group's coordinator, until check finds no fault in the answer.
func askCoordinator[Response protocol.Message](ctx context.Context, l *ledger, req protocol.Message, check func(Response) error) (Response, error) {
	return settle(ctx, func() (res Response, err error) {
		if l.coordinator == "" {
			found, err := callAny[*findcoordinator.Response](ctx, l.cluster, &findcoordinator.Request{Key: l.group})
			if err == nil {
				err = codeError(found.ErrorCode, "group", l.group)
			}
			if err != nil {
				return res, err
			}
			l.coordinator = address(found.Host, found.Port)
		}
		if res, err = call[Response](ctx, l.cluster.pool, l.coordinator, req); err == nil {
			err = check(res)
		}
		if err != nil {
			l.coordinator = ""
		}
		return res, err
	})
}

// read returns all the group's positions.
func (l *ledger) read(ctx context.Context) (map[partition]bookmark, error) {
	positions := map[partition]bookmark{}
	_, err := askCoordinator(ctx, l, &offsetfetch.Request{GroupID: l.group}, func(res *offsetfetch.Response) error {
		code := res.ErrorCode
		for _, t := range res.Topics {
			for _, p := range t.Partitions {
				code = cmp.Or(code, p.ErrorCode)
				topicID, database := parseMetadata(p.Metadata)
				if p.CommittedOffset >= 0 || database != "" {
					positions[partition{t.Name, p.PartitionIndex}] = bookmark{p.CommittedOffset, topicID, database}
				}
			}
		}
		return codeError(code, "group", l.group)
	})
	if isAny(err, kafkago.GroupIdNotFound) {
		err = nil
	}
	return positions, err
}

// write commits offsets in the topics that have the given ids.
func (l *ledger) write(ctx context.Context, next offsets, ids topicIDs) error {
	positions := make(map[partition]bookmark, len(next))
	for p, offset := range next {
		positions[p] = bookmark{offset: offset, topicID: ids[p.topic]}
	}
	return l.store(ctx, positions)
}

// store commits positions, with the ledger's database in place of their own.
func (l *ledger) store(ctx context.Context, next map[partition]bookmark) error {
	if len(next) == 0 {
		return nil
	}
	req := &offsetcommit.Request{GroupID: l.group, GenerationID: l.generation, MemberID: l.member, RetentionTimeMs: -1}
	partitions := slices.SortedFunc(maps.Keys(next), partition.compare)
	for i, p := range partitions {
		if i == 0 || p.topic != partitions[i-1].topic {
			req.Topics = append(req.Topics, offsetcommit.RequestTopic{Name: p.topic})
		}
		t := &req.Topics[len(req.Topics)-1]
		t.Partitions = append(t.Partitions, offsetcommit.RequestPartition{
			PartitionIndex: p.id, CommittedOffset: next[p].offset, CommittedLeaderEpoch: -1,
			CommittedMetadata: formatMetadata(next[p].topicID, l.database),
		})
	}
	_, err := askCoordinator(ctx, l, req, func(res *offsetcommit.Response) error {
		var code int16
		for _, t := range res.Topics {
			for _, p := range t.Partitions {
				code = cmp.Or(code, p.ErrorCode)
			}
		}
		if kafkago.Error(code) == kafkago.UnknownTopicOrPartition {
			return errTopicsChanged
		}
		return codeError(code, "commit for group", l.group)
	})
	return err
}

// notMember reports whether a write failed because the group's current members do not include us.
func notMember(err error) bool {
	return isAny(err, kafkago.UnknownMemberId, kafkago.IllegalGeneration, kafkago.RebalanceInProgress)
}
