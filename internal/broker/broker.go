// Package broker states what Tidings needs of a message transport. Kafka, Redis Streams and the
// in-process queue each implement it, and package brokertest holds all three to these comments.
//
// Topic and group names never carry the configured prefix here: a transport adds and strips it.
package broker

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Errors that every transport reports in the same way.
var (
	ErrUnknownTopic = errors.New("unknown topic")
	ErrGroupActive  = errors.New("the group has running members")
	// ErrOtherDatabase is what Consume returns when Subscription.Database is not the group's.
	ErrOtherDatabase = errors.New("the group belongs to another database")
	// ErrTopicBlocked is what Publish wraps when a topic cannot take records for now, for a reason of
	// that topic alone: there is no permission to write to it, say, or no right to create it. The
	// records are not at fault, and other topics may well take theirs in a call of their own.
	ErrTopicBlocked = errors.New("the topic takes no records for now")
)

// Record is one message. Publish reads Topic, Key, Value and Outbox; the transport sets the rest,
// and a record has the same Partition, Offset and Time whenever it is delivered.
type Record struct {
	Topic     string
	Key       []byte
	Value     []byte
	Partition int
	Offset    int64
	Time      time.Time
	// Outbox is set by the relay, and is zero for any other producer's record. A remote transport
	// carries it beside the value, which it leaves as it is.
	Outbox OutboxPosition
}

// MaxValueSize is the most bytes of a key or value that Kafka's transport delivers. It cuts a larger
// one to this size, which is far above that of any event, so the record is still seen to be too large.
const MaxValueSize = 1 << 20

// OutboxPosition is an event's place in the outbox of one database.
type OutboxPosition struct {
	// Database is the id of the database's outbox: 1 to 64 ASCII letters and digits.
	Database string
	Position int64
}

// Origin names the record uniquely. The time tells apart two records that took the same offset
// because their topic was deleted and made again.
func (r Record) Origin() string {
	return fmt.Sprintf("%s/%d/%d@%d", r.Topic, r.Partition, r.Offset, r.Time.UnixMilli())
}

// Handler takes a batch of records, in order within each partition. Returning nil acknowledges all
// of them. After an error none is acknowledged, and they are delivered again, after a pause, before
// anything that follows them.
//
// When the member stops or loses its partitions, the current batch gets a few seconds to finish and
// be acknowledged before ctx is cancelled.
type Handler func(ctx context.Context, records []Record) error

// Subscription describes one member of a group. Members of a group share its records, and each
// group gets all of them.
type Subscription struct {
	Group  string
	Topics []string
	// Latest starts a group that has no position yet at the end of its topics, not the beginning.
	Latest bool
	// Since, if set, starts it at the first record stored at or after that time. It applies to each
	// partition on which the group has no position.
	Since time.Time
	// TopicSince holds a later time than Since for some of the topics. The in-process queue has one position
	// for all topics, and ignores it.
	TopicSince map[string]time.Time
	// Database, if set, is the id of the database that the member writes to. A remote transport stores
	// it with the group, and refuses a member that names another before it is given any record.
	Database string
	// MaxBatch is the most records in one call of the handler, or zero for DefaultMaxBatch. A
	// transport also bounds their bytes.
	MaxBatch int
	// Expired, if set, is told of records that the broker dropped or lost before this group read them.
	Expired func(topic string, count int64)
}

// DefaultMaxBatch is large, because a batch costs a transaction whatever its size.
const DefaultMaxBatch = 10_000

// BatchLimit returns MaxBatch, or its default.
func (s Subscription) BatchLimit() int {
	if s.MaxBatch > 0 {
		return s.MaxBatch
	}
	return DefaultMaxBatch
}

// SinceOn returns the time from which the group reads a topic on which it has no position.
func (s Subscription) SinceOn(topic string) time.Time {
	if since := s.TopicSince[topic]; since.After(s.Since) {
		return since
	}
	return s.Since
}

// Transport moves records from producers to groups, at least once.
type Transport interface {
	// Publish returns nil once every record is as durable as the broker can make it. Records with
	// the same topic and key are first stored in the order given, even if the call fails part-way
	// and is repeated. After an error any of them may have been stored.
	Publish(ctx context.Context, records []Record) error

	// Consume joins a group and calls handle, one batch at a time, with whatever is ready on all
	// the member's partitions. It retries through outages by itself. It returns nil once ctx is cancelled
	// and the current batch has ended, and an error only for a subscription that can never work.
	// The topics need not exist: a transport that cannot read a missing topic makes it. One that it may not
	// make is left out until it is there.
	Consume(ctx context.Context, sub Subscription, handle Handler) error

	Admin

	// Close releases the connections. Call it after every Consume has returned.
	Close() error
}

// Admin is the operator's view of a transport. Every method asks the broker, never a cache.
type Admin interface {
	// Ping reports whether the broker answers.
	Ping(ctx context.Context) error
	// Topics lists the topics under the prefix, by name.
	Topics(ctx context.Context) ([]Topic, error)
	// CreateTopic makes a topic unless it exists. Zero partitions means the configured number.
	CreateTopic(ctx context.Context, name string, partitions int) error
	// Groups lists the names of the groups under the prefix, sorted.
	Groups(ctx context.Context) ([]string, error)
	// Lag reports where a group stands on each partition of the topics. A group that has never run
	// stands at the beginning. With no topics, it reports those on which the group has a position.
	Lag(ctx context.Context, group string, topics []string) ([]Lag, error)
	// Reset moves a stopped group. It returns ErrGroupActive while the group has members. As for
	// Consume, the topics need not exist, so a group can be placed before it first runs.
	Reset(ctx context.Context, group string, topics []string, to Position) error
	// Tail calls handle with the topics' records from a position on, outside any group. It returns
	// nil when ctx is cancelled, or the first error of handle.
	Tail(ctx context.Context, topics []string, from Position, handle Handler) error
}

// Position is a place in a topic: the first record at or after Time, which when zero is the
// beginning, or the end if Latest is set.
type Position struct {
	Time   time.Time
	Latest bool
}

// Topic is a topic and its partitions.
type Topic struct {
	Name       string      `json:"name"`
	Partitions []Partition `json:"partitions"`
}

// Partition is the range of offsets that a partition holds. End is the next to be written.
type Partition struct {
	ID    int   `json:"id"`
	First int64 `json:"first"`
	End   int64 `json:"end"`
}

// Lag is a group's progress on one partition. Offset is the next record that it will read, and
// Behind is zero only when it has acknowledged every record there.
type Lag struct {
	Topic     string `json:"topic"`
	Partition int    `json:"partition"`
	Offset    int64  `json:"offset"`
	End       int64  `json:"end"`
	Behind    int64  `json:"behind"`
}

// Owners is a Transport that remembers which database each group belongs to.
type Owners interface {
	// Owner returns the Subscription.Database that is stored with a group, or "" if there is none.
	Owner(ctx context.Context, group string, topics []string) (string, error)
	// TakeOver gives a stopped group to a database, and leaves its positions as they are. It returns
	// ErrGroupActive while the group has members.
	TakeOver(ctx context.Context, group string, topics []string, database string) error
}

// TopicIdentifier is a Transport that can tell a topic from an earlier one of the same name.
type TopicIdentifier interface {
	// TopicIDs returns an id for each of the topics that exists, if the broker has ids. A topic that has been
	// lost and made again has another.
	TopicIDs(ctx context.Context, topics []string) (map[string]string, error)
}
