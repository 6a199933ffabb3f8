package outbox

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"tidings/internal/broker"
	"tidings/internal/jobs"
	"tidings/internal/metrics"
	"tidings/model"
)

// RelayGroup is the outbox's group that copies it to the broker, and the queue of its dead letters.
const RelayGroup = "relay"

// RelayOptions are what a Relay needs.
type RelayOptions struct {
	Outbox    *Outbox
	Confirmer *Confirmer
	Remote    broker.Transport
	Jobs      *jobs.Runner
	Metrics   *metrics.Metrics
	// InboxGroup is the group that confirms the events of InboxTopics. An event on any other topic counts
	// as confirmed once the broker has it.
	InboxGroup  string
	InboxTopics []string
	// OtherTopics are sent again all that the outbox holds of them, if the broker loses the topic.
	OtherTopics []string
}

// Relay copies the outbox to a broker, in order and at least once, and sends again whatever does not
// reach the inbox.
//
// A record that the broker refuses becomes a dead letter, and a topic that takes no records waits in the
// outbox, so neither holds up any other. Every other failure is waited out.
type Relay struct {
	opts RelayOptions
	// checkEvery is how often it looks for lost events, and tries a blocked topic again.
	checkEvery time.Duration
	// confirmWithin is how long a worker has to write its confirmations, after acknowledging the records.
	confirmWithin time.Duration
	// stalledAfter is how long the inbox may leave a topic's records unread before the other topics are
	// checked without it.
	stalledAfter time.Duration
}

// NewRelay adds the relay's queue to the runner. Replayed letters are handled wherever that is run.
func NewRelay(opts RelayOptions) (*Relay, error) {
	r := &Relay{opts: opts, checkEvery: time.Second, confirmWithin: 3 * time.Second, stalledAfter: 30 * time.Second}
	if err := opts.Jobs.Add(jobs.Queue{Name: RelayGroup, Handle: r.replay}); err != nil {
		return nil, err
	}
	return r, nil
}

// Run relays until ctx is cancelled. Any number of processes may call it: one works while the others
// stand by.
func (r *Relay) Run(ctx context.Context) error {
	m := r.opts.Outbox.newMember(broker.Subscription{Group: RelayGroup})
	f := &forwarder{relay: r, member: m}
	m.handle = f.forward
	m.betweenReads = func(ctx context.Context) {
		f.rewindReplaced()
		f.retryBlocked(ctx)
	}
	m.whileLeading = func(ctx context.Context) {
		var watching sync.WaitGroup
		watching.Go(func() { f.watchTopicIDs(ctx) })
		r.resendLost(ctx, m.outboxID)
		watching.Wait()
	}
	m.run(ctx)
	return nil
}

// stamp sets the outbox position of records that were read from the outbox, and returns them.
func stamp(outboxID string, records []broker.Record) []broker.Record {
	for i := range records {
		records[i].Outbox = broker.OutboxPosition{Database: outboxID, Position: records[i].Offset}
	}
	return records
}

// blockedTopic is a topic that did not take its records.
type blockedTopic struct {
	// first is the position of the first record that it may lack.
	first int64
	err   error
}

// send publishes stamped records, and returns the topics that are blocked. It gives up at the first
// outage, so that no record overtakes one that is still to be sent.
func (r *Relay) send(ctx context.Context, records []broker.Record) (map[string]blockedTopic, error) {
	if err := r.sendOrPark(ctx, records); !errors.Is(err, broker.ErrTopicBlocked) {
		return nil, err
	}

	// The error does not say which topics are blocked, so each is tried alone.
	blocked := map[string]blockedTopic{}
	for topic, part := range byTopic(records) {
		err := r.sendOrPark(ctx, part)
		if errors.Is(err, broker.ErrTopicBlocked) {
			blocked[topic] = blockedTopic{first: part[0].Offset, err: err}
		} else if err != nil {
			return nil, err
		}
	}
	return blocked, nil
}

// sendOrPark returns nil once each record is in the broker or is a dead letter.
func (r *Relay) sendOrPark(ctx context.Context, records []broker.Record) error {
	if len(records) == 0 {
		return nil
	}
	var letters []jobs.Failure
	var finished []broker.Record // The inbox will never see these, so it cannot confirm them.
	for part, err := range broker.FailedParts(records, func(part []broker.Record) error { return r.publish(ctx, part) }) {
		if !errors.Is(err, broker.ErrRefused) {
			return err
		}
		job := model.Job{Key: string(part[0].Key), Origin: part[0].Origin(), Payload: part[0].Value}
		letters = append(letters, jobs.Failure{Job: job, Err: jobs.Permanent(err)})
		finished = append(finished, part[0])
	}
	if err := r.opts.Jobs.Park(ctx, RelayGroup, letters); err != nil {
		return err
	}
	for i := range records {
		if !slices.Contains(r.opts.InboxTopics, records[i].Topic) {
			finished = append(finished, records[i])
		}
	}
	r.opts.Confirmer.Confirm(finished)
	return nil
}

// publish makes the topics that are missing, which not every transport does by itself.
func (r *Relay) publish(ctx context.Context, records []broker.Record) error {
	err := r.opts.Remote.Publish(ctx, records)
	if !errors.Is(err, broker.ErrUnknownTopic) || errors.Is(err, broker.ErrTopicBlocked) {
		return err
	}
	for topic := range byTopic(records) {
		if err := r.opts.Remote.CreateTopic(ctx, topic, 0); err != nil {
			return err
		}
	}
	return r.opts.Remote.Publish(ctx, records)
}

func byTopic(records []broker.Record) map[string][]broker.Record {
	parts := map[string][]broker.Record{}
	for _, record := range records {
		parts[record.Topic] = append(parts[record.Topic], record)
	}
	return parts
}

// replay puts a dead letter back in the outbox, where it is kept until confirmed like any other event.
func (r *Relay) replay(ctx context.Context, job model.Job) error {
	topic, _, _ := strings.Cut(job.Origin, "/")
	return r.opts.Outbox.Publish(ctx, []broker.Record{{Topic: topic, Key: []byte(job.Key), Value: job.Payload}})
}
