package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"

	"tidings/internal/broker"
	"tidings/internal/wait"
)

// participateOnAvailable takes part in the group on the topics that exist or can be made, since one missing
// topic would empty the whole assignment. It leaves the group once another of its topics is there.
func (m *member) participateOnAvailable(ctx context.Context) error {
	available, unavailable, err := m.t.cluster.ensureEach(ctx, m.topics)
	if err != nil {
		return err
	}

	var watchers sync.WaitGroup
	defer watchers.Wait()
	ctx, leave := context.WithCancelCause(ctx)
	defer leave(nil)
	for topic, reason := range unavailable {
		m.log.Error("a topic can be neither made nor read; reading the others until it can", "topic", topic, "error", reason)
		watchers.Go(func() {
			m.t.cluster.awaitTopic(ctx, topic)
			leave(errTopicsChanged)
		})
	}
	err = m.participate(ctx, available)
	return cmp.Or(context.Cause(ctx), err)
}

// ensureReadable is ensure, but also fails for a topic that we may see and not read. Kafka would refuse every
// commit that names it.
func (c *cluster) ensureReadable(ctx context.Context, topics []string) (leaders, error) {
	l, err := c.ensure(ctx, topics, 0)
	if err != nil {
		return nil, err
	}
	res, err := c.askMetadata(ctx, kmsg.MetadataRequest{IncludeTopicAuthorizedOperations: true}, topics)
	for _, t := range res.Topics {
		may := func(operation kmsg.ACLOperation) bool { return t.AuthorizedOperations&(1<<operation) != 0 }
		if t.Topic != nil && may(kmsg.ACLOperationDescribe) && !may(kmsg.ACLOperationRead) {
			return nil, fmt.Errorf("read topic %s: %w", *t.Topic, kafkago.TopicAuthorizationFailed)
		}
	}
	return l, err
}

// ensureEach is ensureReadable, but leaves out each topic that we may not make or read, and gives the reason.
// It fails if that is all of them.
func (c *cluster) ensureEach(ctx context.Context, topics []string) (available leaders, unavailable map[string]error, err error) {
	available, err = c.ensureReadable(ctx, topics)
	if !errors.Is(classify(err), broker.ErrTopicBlocked) {
		return available, nil, err
	}

	available, unavailable = leaders{}, map[string]error{}
	for _, topic := range topics {
		one, err := c.ensureReadable(ctx, []string{topic})
		switch {
		case err == nil:
			maps.Copy(available, one)
		case errors.Is(classify(err), broker.ErrTopicBlocked):
			unavailable[topic] = err
		default:
			return nil, nil, err
		}
	}
	if len(available) == 0 {
		return nil, nil, err
	}
	return available, unavailable, nil
}

// awaitTopic returns once the topic can be read, or ctx has ended.
func (c *cluster) awaitTopic(ctx context.Context, topic string) {
	for wait.Pause(ctx, refreshEvery) {
		if _, err := c.ensureReadable(ctx, []string{topic}); err == nil {
			return
		}
	}
}
