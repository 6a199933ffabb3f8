package kafka

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/offsetcommit"
	"github.com/segmentio/kafka-go/protocol/offsetfetch"
)

// commit is what Kafka stores for a group on one partition. The offset -1 means no position.
type commit struct {
	position
	// topicID tells that the position is void if the topic has been deleted and made again, even when
	// the new topic has grown past it. It is empty if another program, or an old broker, stored it.
	topicID string
	// database is the group's owner, if it has one.
	database string
}

// commits holds a group's commit for each of some partitions.
type commits map[partition]commit

// positionIn returns the position on a partition, if one was taken in the topic that now has its name.
func (c commits) positionIn(p partition, ids topicIDs) (position, bool) {
	at, ok := c[p]
	sameTopic := at.topicID == "" || ids[p.topic] == "" || at.topicID == ids[p.topic]
	return at.position, ok && at.offset >= 0 && sameTopic
}

// topics lists the topics on which there is a position.
func (c commits) topics() []string {
	return topicsOf(slices.DeleteFunc(slices.Collect(maps.Keys(c)), func(p partition) bool { return c[p].offset < 0 }))
}

// asCommits pairs positions with the ids of their topics.
func (ps positions) asCommits(ids topicIDs) commits {
	c := make(commits, len(ps))
	for p, at := range ps {
		c[p] = commit{position: at, topicID: ids[p.topic]}
	}
	return c
}

// metadata returns the text that holds what Kafka has no field for: "topicID;database;seenEnd".
// Empty fields at its end are left out.
func (c commit) metadata() string {
	text := c.topicID + ";" + c.database + ";"
	if c.seenEnd > max(c.offset, 0) {
		text += strconv.FormatInt(c.seenEnd, 10)
	}
	return strings.TrimRight(text, ";")
}

func parseCommit(p offsetfetch.ResponsePartition) commit {
	topicID, rest, _ := strings.Cut(p.Metadata, ";")
	database, end, _ := strings.Cut(rest, ";")
	seenEnd, _ := strconv.ParseInt(end, 10, 64) // Zero if it is left out.
	return commit{position{p.CommittedOffset, p.ComittedLeaderEpoch, seenEnd}, topicID, database}
}

// offsetStore reads and writes one group's commits. It is not for concurrent use.
//
// Client.OffsetFetch and Client.OffsetCommit will not do: the first leaves out the leader epoch, and
// the second always commits the epoch 0.
type offsetStore struct {
	cluster     *cluster
	group       string
	generation  int32
	member      string
	database    string // stored with every commit
	coordinator string // empty until found
}

// offsetStore returns an outsider's view of a group, which can write only while it has no members.
func (c *cluster) offsetStore(group string) *offsetStore {
	return &offsetStore{cluster: c, group: group, generation: -1}
}

func (s *offsetStore) findCoordinator(ctx context.Context) error {
	var res *kafkago.FindCoordinatorResponse
	err := s.cluster.anyBroker(func(addr string) (err error) {
		res, err = s.cluster.connections.client(addr).FindCoordinator(ctx, &kafkago.FindCoordinatorRequest{Key: s.group})
		return err
	})
	if err != nil {
		return err
	}
	if res.Error != nil {
		return fmt.Errorf("group %s: %w", s.group, res.Error)
	}
	s.coordinator = addressOf(kafkago.Broker{Host: res.Coordinator.Host, Port: res.Coordinator.Port})
	return nil
}

// askCoordinator sends a request to the group's coordinator, until check finds no fault in the answer.
func askCoordinator[Response protocol.Message](ctx context.Context, s *offsetStore, req protocol.Message, check func(Response) error) error {
	_, err := retryTemporary(ctx, func() (res Response, err error) {
		if s.coordinator == "" {
			if err := s.findCoordinator(ctx); err != nil {
				return res, err
			}
		}
		res, err = call[Response](ctx, s.cluster.connections, s.coordinator, req)
		if err == nil {
			err = check(res)
		}
		if err != nil {
			s.coordinator = ""
		}
		return res, err
	})
	return err
}

// read returns all the group's commits.
func (s *offsetStore) read(ctx context.Context) (commits, error) {
	stored := commits{}
	err := askCoordinator(ctx, s, &offsetfetch.Request{GroupID: s.group}, func(res *offsetfetch.Response) error {
		code := res.ErrorCode
		for _, t := range res.Topics {
			for _, p := range t.Partitions {
				code = cmp.Or(code, p.ErrorCode)
				stored[partition{t.Name, p.PartitionIndex}] = parseCommit(p)
			}
		}
		return codeError(code, "group", s.group)
	})
	if isAny(err, kafkago.GroupIdNotFound) {
		err = nil
	}
	return stored, err
}

// write stores commits, each with the store's database in place of its own.
func (s *offsetStore) write(ctx context.Context, next commits) error {
	if len(next) == 0 {
		return nil
	}
	req := &offsetcommit.Request{GroupID: s.group, GenerationID: s.generation, MemberID: s.member, RetentionTimeMs: -1}
	for topic, ids := range idsByTopic(slices.Collect(maps.Keys(next))) {
		t := offsetcommit.RequestTopic{Name: topic}
		for _, id := range ids {
			at := next[partition{topic, id}]
			at.database = s.database
			t.Partitions = append(t.Partitions, offsetcommit.RequestPartition{
				PartitionIndex: id, CommittedOffset: at.offset, CommittedLeaderEpoch: at.epoch, CommittedMetadata: at.metadata(),
			})
		}
		req.Topics = append(req.Topics, t)
	}
	return askCoordinator(ctx, s, req, func(res *offsetcommit.Response) error {
		var code int16
		for _, t := range res.Topics {
			for _, p := range t.Partitions {
				code = cmp.Or(code, p.ErrorCode)
			}
		}
		if kafkago.Error(code) == kafkago.UnknownTopicOrPartition {
			return errTopicsChanged
		}
		return codeError(code, "commit for group", s.group)
	})
}

// notMember reports whether a write failed because the group's current members do not include us.
func notMember(err error) bool {
	return isAny(err, kafkago.UnknownMemberId, kafkago.IllegalGeneration, kafkago.RebalanceInProgress)
}
