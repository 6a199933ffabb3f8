package channel

import (
	"context"
	"slices"
	"time"

	"tidings/consumer"
	"tidings/internal/batch"
	"tidings/internal/slicesx"
	"tidings/internal/wait"
	"tidings/model"
	"tidings/service/inbox"
)

const (
	messagesPerRead = 250
	// usualLookupTime is how long a job waits for a lookup before it gives up its place to others.
	usualLookupTime = 2 * time.Second
)

// Sender runs the jobs of a channel's queue. Each job names an item, which is read only at its turn.
type Sender struct {
	channel Channel
	// reads lets a thousand jobs that start together share a few queries.
	reads *batch.Batcher[*read]
}

type read struct {
	key inbox.MessageKey
	inbox.Outgoing
}

// NewSender returns a Sender, which works only while Run is running.
func NewSender(c Channel, from *inbox.Service) *Sender {
	readAll := func(ctx context.Context, fill func() []*read) []error {
		reads := fill()
		outgoing, err := from.Messages(ctx, c.Route(), slicesx.Map(reads, func(r *read) inbox.MessageKey { return r.key }))
		for i := range outgoing {
			reads[i].Outgoing = outgoing[i]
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
	for {
		r := &read{key: key}
		if err := s.reads.Do(ctx, r); err != nil {
			return err
		}
		age := time.Since(job.CreatedAt.Std())
		switch {
		case r.Wait && age < usualLookupTime:
			wait.Pause(ctx, 50*time.Millisecond+age/2)
		case r.Wait:
			// The forum may be down for long. The longer a job has waited, the less often it looks again.
			return consumer.RetryAfter(errAwaitingLookup, min(age/4, time.Minute))
		case r.Message == nil:
			return nil
		default:
			return s.channel.Send(ctx, *r.Message)
		}
	}
}

// errAwaitingLookup counts as an outage, so waiting uses none of a message's attempts.
var errAwaitingLookup = model.Errorf(model.Unavailable, "awaiting_lookup", "the message is waiting for the forum to answer a lookup")
