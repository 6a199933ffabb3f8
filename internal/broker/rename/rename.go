// Package rename gives topics other names on a broker. The rest of Tidings goes on using its own names,
// just as it never sees the prefix, so dead letters, metrics and listeners do not depend on the setting.
package rename

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"tidings/internal/broker"
)

// Remote is a transport that has a broker, and so shares its topics with other programs.
type Remote interface {
	broker.Transport
	broker.Owners
	broker.TopicIdentifier
}

// Wrap returns a transport on which each key of names stands for the broker's topic that its value
// names. The broker's own topic with the key's name is never read, written or listed. The values must
// all differ, and none may be a key.
func Wrap(remote Remote, names map[string]string) broker.Transport {
	if len(names) == 0 {
		return remote
	}
	t := &transport{remote: remote, outward: names, inward: mapping{}}
	for ours, theirs := range names {
		t.inward[theirs] = ours
	}
	if tunable, ok := remote.(broker.Tunable); ok {
		return &tunableTransport{transport: t, tunable: tunable}
	}
	return t
}

// Unwrap returns the transport that Wrap was given. Any other transport is returned as it is.
func Unwrap(wrapped broker.Transport) broker.Transport {
	if t, ok := wrapped.(interface{ unwrap() Remote }); ok {
		return t.unwrap()
	}
	return wrapped
}

// transport does not embed remote, so that a method added to the interfaces cannot skip the renaming.
type transport struct {
	remote Remote
	// outward maps our names to the broker's, and inward maps them back.
	outward, inward mapping
}

var _ Remote = (*transport)(nil)

func (t *transport) unwrap() Remote { return t.remote }

func (t *transport) Publish(ctx context.Context, records []broker.Record) error {
	return t.remote.Publish(ctx, t.outward.records(records))
}

func (t *transport) Consume(ctx context.Context, sub broker.Subscription, handle broker.Handler) error {
	if err := t.requireOurNames(sub.Topics...); err != nil {
		return err
	}
	sub.Topics, sub.TopicSince = t.outward.topics(sub.Topics), renameKeys(t.outward, sub.TopicSince)
	if expired := sub.Expired; expired != nil {
		sub.Expired = func(topic string, count int64) { expired(t.inward.topic(topic), count) }
	}
	return t.remote.Consume(ctx, sub, t.renaming(handle))
}

func (t *transport) Tail(ctx context.Context, topics []string, from broker.Position, handle broker.Handler) error {
	return t.remote.Tail(ctx, t.outward.topics(topics), from, t.renaming(handle))
}

func (t *transport) renaming(handle broker.Handler) broker.Handler {
	return func(ctx context.Context, records []broker.Record) error {
		return handle(ctx, t.inward.records(records))
	}
}

// requireOurNames refuses the broker's name for a renamed topic. Its records come under our name, so a
// listener that waited for the other would pass over all of them.
func (t *transport) requireOurNames(topics ...string) error {
	for _, topic := range topics {
		if ours, renamed := t.inward[topic]; renamed {
			return fmt.Errorf("%s is the broker's name for the topic %s: use %[2]s", topic, ours)
		}
	}
	return nil
}

// isReplaced reports whether a topic on the broker is somebody else's, because ours has moved from that name.
func (t *transport) isReplaced(topic string) bool {
	_, replaced := t.outward[topic]
	return replaced
}

func (t *transport) Topics(ctx context.Context) ([]broker.Topic, error) {
	topics, err := t.remote.Topics(ctx)
	topics = slices.DeleteFunc(topics, func(topic broker.Topic) bool { return t.isReplaced(topic.Name) })
	for i := range topics {
		topics[i].Name = t.inward.topic(topics[i].Name)
	}
	slices.SortFunc(topics, func(a, b broker.Topic) int { return strings.Compare(a.Name, b.Name) })
	return topics, err
}

func (t *transport) CreateTopic(ctx context.Context, name string, partitions int) error {
	if err := t.requireOurNames(name); err != nil {
		return err
	}
	return t.remote.CreateTopic(ctx, t.outward.topic(name), partitions)
}

func (t *transport) Lag(ctx context.Context, group string, topics []string) ([]broker.Lag, error) {
	lags, err := t.remote.Lag(ctx, group, t.outward.topics(topics))
	lags = slices.DeleteFunc(lags, func(lag broker.Lag) bool { return t.isReplaced(lag.Topic) })
	for i := range lags {
		lags[i].Topic = t.inward.topic(lags[i].Topic)
	}
	return lags, err
}

func (t *transport) Reset(ctx context.Context, group string, topics []string, to broker.Position) error {
	return t.remote.Reset(ctx, group, t.outward.topics(topics), to)
}

func (t *transport) Owner(ctx context.Context, group string, topics []string) (string, error) {
	return t.remote.Owner(ctx, group, t.outward.topics(topics))
}

func (t *transport) TakeOver(ctx context.Context, group string, topics []string, database string) error {
	return t.remote.TakeOver(ctx, group, t.outward.topics(topics), database)
}

func (t *transport) TopicIDs(ctx context.Context, topics []string) (map[string]string, error) {
	ids, err := t.remote.TopicIDs(ctx, t.outward.topics(topics))
	return renameKeys(t.inward, ids), err
}

func (t *transport) Groups(ctx context.Context) ([]string, error) { return t.remote.Groups(ctx) }

func (t *transport) Ping(ctx context.Context) error { return t.remote.Ping(ctx) }

func (t *transport) Close() error { return t.remote.Close() }

// tunableTransport is a type of its own, because a sender asks whether a transport has these methods.
type tunableTransport struct {
	*transport
	tunable broker.Tunable
}

func (t *tunableTransport) PublishWith(ctx context.Context, records []broker.Record, d broker.Delivery) error {
	return t.tunable.PublishWith(ctx, t.outward.records(records), d)
}

func (t *tunableTransport) Partitions(ctx context.Context, topic string) (int, error) {
	return t.tunable.Partitions(ctx, t.outward.topic(topic))
}
