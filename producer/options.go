package producer

import (
	"log/slog"
	"sync"
	"time"

	"tidings/event"
)

// Acks says who must have an event before it counts as sent.
type Acks int

// Kafka's acks=all, acks=1 and acks=0.
const (
	AcksAll Acks = iota
	AcksLeader
	AcksNone
)

// NoRetries is the value of Options.Retries that gives each batch one try.
const NoRetries = -1

// Options configure a Producer. The zero value waits for every in-sync replica, keeps each key's
// events in order and adds no delay. Only Kafka offers a choice of Acks, Compression or Partitioner.
type Options struct {
	// Acks other than AcksAll can lose events that were reported as sent.
	Acks Acks
	// Compression is none, gzip, snappy, lz4 or zstd. Empty means the transport's own setting.
	Compression string
	// Partitioner replaces the default, which is the partition that Java picks for the event's key.
	Partitioner Partitioner

	// BatchSize is the most events sent at once. Zero means 1,000.
	BatchSize int
	// Linger is how long an event may wait for its batch to fill. With none, a lone event goes at
	// once, and those that arrive meanwhile form the next batch.
	Linger time.Duration
	// Retries is how often a failed batch is sent again, after pauses that grow from 100 ms to 5 s.
	// Zero means 15, which outlasts an outage of about half a minute.
	Retries int
	// BufferBytes bounds the events that are accepted and not yet settled. Zero means 32 MiB.
	BufferBytes int64

	// Logger is told of failures that no caller waits for. Nil means slog.Default.
	Logger *slog.Logger
}

// Partitioner chooses an event's partition, from 0 to partitions-1. Events stay in order only
// within a partition. A Producer asks once for each event, one event at a time.
type Partitioner func(e *event.Event, partitions int) int

// ToPartition sends every event to one partition.
func ToPartition(id int) Partitioner {
	return func(*event.Event, int) int { return id }
}

// RoundRobin deals each topic's events to its partitions in turn.
func RoundRobin() Partitioner {
	var mu sync.Mutex // Producers may share the result.
	next := map[string]int{}
	return func(e *event.Event, partitions int) int {
		mu.Lock()
		defer mu.Unlock()
		id := next[e.Topic] % partitions
		next[e.Topic] = id + 1
		return id
	}
}
