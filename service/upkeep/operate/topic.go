package operate

import (
	"context"
	"slices"

	"tidings/configs"
	"tidings/internal/broker"
	"tidings/model"
)

// Topics lists the broker's topics by name.
func (o *Operator) Topics(ctx context.Context) (topics []broker.Topic, err error) {
	err = o.ask(ctx, func(ctx context.Context) error {
		found, err := o.opts.Transport.Topics(ctx)
		topics = append([]broker.Topic{}, found...)
		return err
	})
	return topics, err
}

// Topic describes one topic.
func (o *Operator) Topic(ctx context.Context, name string) (broker.Topic, error) {
	topics, err := o.Topics(ctx)
	if err != nil {
		return broker.Topic{}, err
	}
	return find(topics, name)
}

func find(topics []broker.Topic, name string) (broker.Topic, error) {
	if i := slices.IndexFunc(topics, func(t broker.Topic) bool { return t.Name == name }); i >= 0 {
		return topics[i], nil
	}
	return broker.Topic{}, model.Errorf(model.NotFound, "topic_not_found", "there is no topic %.120q", name)
}

// existing returns those of the names that are among the topics.
func existing(topics []broker.Topic, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, err := find(topics, name)
		return err != nil
	})
}

// CreateTopic makes a topic, with the configured number of partitions if none is given. Repeating
// it changes nothing, but a topic that exists with another number is a conflict.
func (o *Operator) CreateTopic(ctx context.Context, name string, partitions int) (broker.Topic, error) {
	if err := configs.CheckTopic(name); err != nil {
		return broker.Topic{}, model.Errorf(model.Invalid, "invalid_topic", "%v", err)
	}
	switch {
	case partitions < 0:
		return broker.Topic{}, model.Errorf(model.Invalid, "invalid_partitions", "a topic cannot have %d partitions", partitions)
	case partitions > 1 && !o.opts.Relayed:
		return broker.Topic{}, model.Errorf(model.Invalid, "invalid_partitions", "a topic on the in-process queue has one partition")
	}
	err := o.ask(ctx, func(ctx context.Context) error { return o.opts.Transport.CreateTopic(ctx, name, partitions) })
	if err != nil {
		return broker.Topic{}, err
	}
	topic, err := o.Topic(ctx, name)
	if err == nil && partitions != 0 && len(topic.Partitions) != partitions {
		err = model.Errorf(model.Conflict, "topic_exists", "the topic %s exists, with %d partitions", name, len(topic.Partitions))
	}
	return topic, err
}
