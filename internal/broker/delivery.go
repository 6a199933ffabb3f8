package broker

import (
	"context"
	"errors"
)

// ErrRefused marks a failure to publish that trying again cannot cure, such as a record larger than
// its topic allows.
var ErrRefused = errors.New("refused by the broker")

// Acks says who must have a record before it counts as sent.
type Acks int

// The zero value is the safe one.
const (
	AcksAll    Acks = iota // every in-sync replica
	AcksLeader             // the partition's leader alone
	AcksNone               // nobody: the record was written to the connection
)

// Delivery departs from what Publish does. Its zero value changes nothing.
type Delivery struct {
	Acks Acks
	// Compression is none, gzip, snappy, lz4 or zstd. Empty means the transport's own setting.
	Compression string
	// Placed sends each record to its Partition, whatever its key.
	Placed bool
}

// Tunable is a Transport that lets a sender choose the Delivery.
type Tunable interface {
	// PublishWith is Publish, with only the durability and order that the Delivery leaves. Given no
	// records, it checks the Delivery and does not contact the broker.
	PublishWith(ctx context.Context, records []Record, d Delivery) error
	// Partitions counts a topic's partitions, and makes the topic if it is missing. The count may
	// be a few seconds old.
	Partitions(ctx context.Context, topic string) (int, error)
}
