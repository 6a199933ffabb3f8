package channel

import (
	"context"
	"slices"

	"tidings/consumer"
	"tidings/internal/batch"
	"tidings/internal/slicesx"
	"tidings/model"
	"tidings/service/inbox"
)

const messagesPerRead = 250

// Sender runs the jobs of a channel's queue. Each job names an item, which is read only at its turn.
type Sender struct {
	channel Channel
	// reads lets a thousand jobs that start together share a few queries.
	reads *batch.Batcher[*read]
}

type read struct {
	key     inbox.MessageKey
	message *Message
}

// NewSender returns a Sender, which works only while Run is running.
func NewSender(c Channel, from *inbox.Service) *Sender {
	readAll := func(ctx context.Context, fill func() []*read) []error {
		reads := fill()
		messages, err := from.Messages(ctx, c.Route(), slicesx.Map(reads, func(r *read) inbox.MessageKey { return r.key }))
		for i, message := range messages {
			reads[i].message = message
		}
		return slices.Repeat([]error{err}, len(reads))
	}
	return &Sender{channel: c, reads: batch.New(messagesPerRead, max(c.Concurrency, 1), readAll)}
}

// Run reads messages for Handle until ctx is cancelled. Stop the queue first.
func (s *Sender) Run(ctx context.Context) error {
	if s.channel.Close != nil {
		defer s.channel.Close()
	}
	return s.reads.Run(ctx)
}

// Handle sends a job's message, unless its item has been taken back or hidden since.
func (s *Sender) Handle(ctx context.Context, job model.Job) error {
	key, err := inbox.ParseMessageKey(string(job.Payload))
	if err != nil {
		return consumer.Permanent(err)
	}
	r := &read{key: key}
	if err := s.reads.Do(ctx, r); err != nil || r.message == nil {
		return err
	}
	return s.channel.Send(ctx, *r.message)
}
