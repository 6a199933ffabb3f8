package channel

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"tidings/consumer"
	"tidings/internal/jobs"
	"tidings/internal/wait"
	"tidings/model"
	"tidings/service/inbox"
)

// usualLookupTime is how long a job waits for a lookup before it gives up its place to others.
const usualLookupTime = 2 * time.Second

// digestPace gathers the digests whose turns come close together. They then share all their queries, which
// would otherwise cost more than a request for each mail.
const digestPace = 100 * time.Millisecond

// Outcome is how one try at a job ended.
type Outcome string

// The outcomes.
const (
	Sent    Outcome = "sent"
	Skipped Outcome = "skipped" // Nothing was left to send.
	Refused Outcome = "refused" // See ErrRefused.
	Failed  Outcome = "failed"
)

// Sender runs the jobs of a channel's queue. Each job names an item or a digest, which is read only at its turn.
type Sender struct {
	channel Channel
	inbox   *inbox.Service
	observe func(Outcome)

	messages batched[inbox.MessageKey, inbox.Outgoing[Message]]
	outlooks batched[inbox.DigestKey, inbox.DigestOutlook]
	closings batched[inbox.DigestJob, inbox.DigestKey]
	digests  batched[inbox.DigestKey, inbox.Outgoing[Digest]]
}

// NewSender returns a Sender, which works only while Run is running. It tells observe of each outcome.
func NewSender(c Channel, from *inbox.Service, observe func(Outcome)) *Sender {
	return &Sender{
		channel: c, inbox: from, observe: observe,
		messages: newBatched(c.Concurrency, 0, onRoute(c.Route(), from.Messages)),
		outlooks: newBatched(c.Concurrency, digestPace, onRoute(c.Route(), from.DigestOutlooks)),
		closings: newBatched(c.Concurrency, 0, from.CloseDigests),
		digests:  newBatched(c.Concurrency, 0, onRoute(c.Route(), from.Digests)),
	}
}

func onRoute[In, Out any](route inbox.Route, method func(context.Context, inbox.Route, In) (Out, error)) func(context.Context, In) (Out, error) {
	return func(ctx context.Context, in In) (Out, error) { return method(ctx, route, in) }
}

// Run reads and writes for Handle until ctx is cancelled. Stop the queue first.
func (s *Sender) Run(ctx context.Context) error {
	if s.channel.Close != nil {
		defer s.channel.Close()
	}
	var all errgroup.Group
	for _, run := range []func(context.Context) error{s.messages.Run, s.outlooks.Run, s.closings.Run, s.digests.Run} {
		all.Go(func() error { return run(ctx) })
	}
	return all.Wait()
}

// Handle sends a job's message or digest, unless nothing is left of it.
func (s *Sender) Handle(ctx context.Context, job model.Job) error {
	if s.channel.Style == StyleDigest {
		return s.handleDigest(ctx, job)
	}
	return s.handleMessage(ctx, job)
}

func (s *Sender) handleMessage(ctx context.Context, job model.Job) error {
	key, err := inbox.ParseMessageKey(string(job.Payload))
	if err != nil {
		return consumer.Permanent(err)
	}
	message, err := readWhenComplete(ctx, job, job.CreatedAt, s.messages, key)
	if err != nil {
		return err
	}
	if message == nil {
		s.observe(Skipped)
		return nil
	}
	err = s.channel.Send(ctx, *message)
	s.observe(outcomeOf(err))
	if !errors.Is(err, ErrRefused) {
		return err
	}
	if message.Subscription == nil {
		return nil
	}
	return s.inbox.DropPushSubscription(ctx, message.Subscription.Key())
}

func (s *Sender) handleDigest(ctx context.Context, job model.Job) error {
	key, err := inbox.ParseDigestKey(job.Payload)
	if err != nil {
		return consumer.Permanent(err)
	}
	outlook, err := s.outlooks.call(ctx, key)
	if err != nil {
		return err
	}
	if outlook.NotBefore != 0 {
		return jobs.Postpone(outlook.NotBefore)
	}
	// Most digests of users who are online are empty. They need no mail server, and use none of its rate.
	if !outlook.Empty {
		if err := s.awaitReady(ctx, job); err != nil {
			return err
		}
	}
	if key, err = s.closings.call(ctx, inbox.DigestJob{DigestKey: key, JobID: job.ID}); err != nil {
		return err
	}
	digest, err := readWhenComplete(ctx, job, model.Now(), s.digests, key) // Closing it may have asked for lookups.
	if err != nil {
		return err
	}
	if digest == nil {
		s.observe(Skipped)
		return nil
	}
	if outlook.Empty { // An item came just before it was closed.
		if err := s.awaitReady(ctx, job); err != nil {
			return err
		}
	}
	err = s.channel.SendDigest(ctx, *digest)
	s.observe(outcomeOf(err))
	if errors.Is(err, ErrRefused) {
		return s.inbox.RefuseAddress(ctx, *digest)
	}
	return waitOutOutage(job, err)
}

func (s *Sender) awaitReady(ctx context.Context, job model.Job) error {
	if s.channel.Ready == nil {
		return nil
	}
	err := s.channel.Ready(ctx)
	if err == nil {
		return nil
	}
	s.observe(Failed)
	if model.KindOf(err) != model.Unavailable {
		// The digest may still be open. As a dead letter, it would keep the user's next one from starting.
		err = &model.Error{Kind: model.Unavailable, Code: "channel_not_ready", Message: "the channel is not ready", Cause: err}
	}
	return waitOutOutage(job, err)
}

func outcomeOf(err error) Outcome {
	switch {
	case err == nil:
		return Sent
	case errors.Is(err, ErrRefused):
		return Refused
	default:
		return Failed
	}
}

// readWhenComplete reads what a job is to send, once any lookup for it has been answered. asked is when that
// was requested. It returns nil if there is nothing to send.
func readWhenComplete[Key, Content any](
	ctx context.Context, job model.Job, asked model.Time, reads batched[Key, inbox.Outgoing[Content]], key Key,
) (*Content, error) {
	for {
		outgoing, err := reads.call(ctx, key)
		if err != nil {
			return nil, err
		}
		age := time.Since(asked.Std())
		switch {
		case outgoing.NotBefore != 0:
			return nil, jobs.Postpone(outgoing.NotBefore)
		case outgoing.Wait && age < usualLookupTime:
			wait.Pause(ctx, 50*time.Millisecond+age/2)
		case outgoing.Wait:
			return nil, waitOutOutage(job, errAwaitingLookup)
		default:
			return outgoing.Content, nil
		}
	}
}

// errAwaitingLookup counts as an outage, so waiting uses none of a message's attempts.
var errAwaitingLookup = model.Errorf(model.Unavailable, "awaiting_lookup", "the message is waiting for the forum to answer a lookup")

// waitOutOutage has a job that met an outage give up its place. The outage may be long, so the longer the
// job has waited, the less often it is tried. Any other error is returned as it is.
func waitOutOutage(job model.Job, err error) error {
	if model.KindOf(err) != model.Unavailable {
		return err
	}
	return consumer.RetryAfter(err, min(time.Since(job.CreatedAt.Std())/4, time.Minute))
}
