package produce

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"tidings/internal/broker"
	"tidings/internal/wait"
	"tidings/producer"
)

var brokerAcks = map[producer.Acks]broker.Acks{
	producer.AcksAll: broker.AcksAll, producer.AcksLeader: broker.AcksLeader, producer.AcksNone: broker.AcksNone,
}

// sender puts a Producer's batches on its transport.
type sender struct {
	publish     func(context.Context, []broker.Record) error
	partitions  func(ctx context.Context, topic string) (int, error)
	partitioner producer.Partitioner
	retries     int
}

func newSender(ctx context.Context, transport broker.Transport, o producer.Options) (sender, error) {
	s := sender{publish: transport.Publish, partitioner: o.Partitioner, retries: o.Retries}
	delivery := broker.Delivery{Acks: brokerAcks[o.Acks], Compression: o.Compression, Placed: o.Partitioner != nil}
	if tunable, ok := transport.(broker.Tunable); ok {
		s.partitions = tunable.Partitions
		s.publish = func(ctx context.Context, records []broker.Record) error {
			return tunable.PublishWith(ctx, records, delivery)
		}
		return s, s.publish(ctx, nil)
	}
	if delivery != (broker.Delivery{}) && delivery != (broker.Delivery{Compression: "none"}) {
		return s, fmt.Errorf("only the Kafka transport offers a choice of acks, compression or partition: %w", errors.ErrUnsupported)
	}
	return s, nil
}

// send sets the outcome of each event in the batch.
func (s sender) send(ctx context.Context, batch []*outgoing) {
	batch = slices.DeleteFunc(slices.Clone(batch), (*outgoing).isMark)
	for part, err := range broker.FailedParts(batch, func(part []*outgoing) error { return s.retry(ctx, part) }) {
		for _, o := range part {
			if o.err == nil {
				o.err = err
			}
		}
	}
}

// retry tries a batch until it is stored, refused or out of tries.
func (s sender) retry(ctx context.Context, batch []*outgoing) error {
	pauses := wait.Growing(100*time.Millisecond, 5*time.Second)
	err := s.try(ctx, batch)
	for left := s.retries; left > 0 && err != nil && !broker.IsRefusal(err) && wait.Pause(ctx, pauses.NextBackOff()); left-- {
		err = s.try(ctx, batch)
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// try publishes the events that have not already failed for want of their partition.
func (s sender) try(ctx context.Context, batch []*outgoing) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	records := make([]broker.Record, 0, len(batch))
	for _, o := range batch {
		if o.unplaced != nil {
			n, err := s.partitions(ctx, o.record.Topic)
			if err != nil {
				return err
			}
			o.record.Partition, o.unplaced = s.partitioner(o.unplaced, n), nil
			if id := o.record.Partition; id < 0 || id >= n {
				o.err = fmt.Errorf("partition %d was chosen, and topic %s has partitions 0 to %d", id, o.record.Topic, n-1)
			}
		}
		if o.err == nil {
			records = append(records, o.record)
		}
	}
	if len(records) == 0 {
		return nil
	}
	return s.publish(ctx, records)
}
