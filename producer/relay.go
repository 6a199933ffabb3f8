package producer

import (
	"context"
	"errors"
	"strings"

	"tidings/internal/broker"
	"tidings/internal/jobs"
	"tidings/model"
)

// RelayGroup is the outbox's group that copies it to the broker, and the queue of its dead letters.
const RelayGroup = "relay"

// Relay copies the outbox to a broker, in order and at least once. A record that the broker refuses
// becomes a dead letter, so that it holds up no other. Every other failure is waited out.
type Relay struct {
	outbox *Outbox
	remote broker.Transport
	jobs   *jobs.Runner
}

// NewRelay adds the relay's queue to the runner. Replayed letters are sent wherever that is run.
func NewRelay(outbox *Outbox, remote broker.Transport, runner *jobs.Runner) (*Relay, error) {
	r := &Relay{outbox: outbox, remote: remote, jobs: runner}
	if err := runner.Add(jobs.Queue{Name: RelayGroup, Handle: r.replay}); err != nil {
		return nil, err
	}
	return r, nil
}

// Run relays until ctx is cancelled. Any number of processes may call it: one works while the others
// stand by.
func (r *Relay) Run(ctx context.Context) error {
	return r.outbox.Consume(ctx, broker.Subscription{Group: RelayGroup}, r.forward)
}

// forward gives up at the first outage, so that no record overtakes one that is still to be sent.
func (r *Relay) forward(ctx context.Context, batch []broker.Record) error {
	var refused []jobs.Failure
	for part, err := range failedParts(batch, func(part []broker.Record) error { return r.publish(ctx, part) }) {
		if !errors.Is(err, broker.ErrRefused) {
			return err
		}
		job := model.Job{Key: string(part[0].Key), Origin: part[0].Origin(), Payload: part[0].Value}
		refused = append(refused, jobs.Failure{Job: job, Err: jobs.Permanent(err)})
	}
	return r.jobs.Park(ctx, RelayGroup, refused)
}

// publish makes the topics that are missing, which not every transport does by itself.
func (r *Relay) publish(ctx context.Context, records []broker.Record) error {
	if err := r.remote.Publish(ctx, records); !errors.Is(err, broker.ErrUnknownTopic) {
		return err
	}
	topics := map[string]bool{}
	for _, record := range records {
		topics[record.Topic] = true
	}
	for topic := range topics {
		if err := r.remote.CreateTopic(ctx, topic, 0); err != nil {
			return err
		}
	}
	return r.remote.Publish(ctx, records)
}

func (r *Relay) replay(ctx context.Context, job model.Job) error {
	topic, _, _ := strings.Cut(job.Origin, "/")
	err := r.publish(ctx, []broker.Record{{Topic: topic, Key: []byte(job.Key), Value: job.Payload}})
	if err != nil && !errors.Is(err, broker.ErrRefused) {
		return &model.Error{Kind: model.Unavailable, Code: "broker_unavailable", Message: "the broker did not take the record", Cause: err}
	}
	return jobs.Permanent(err)
}
