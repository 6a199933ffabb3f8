package operate

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"
	"unicode/utf8"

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

// Record is a record as a tail shows it. Its value is in Event if it is JSON, and otherwise in Raw.
type Record struct {
	Topic     string          `json:"topic"`
	Partition int             `json:"partition"`
	Offset    int64           `json:"offset"`
	Time      time.Time       `json:"time"`
	Key       model.Text      `json:"key"`
	Event     json.RawMessage `json:"event,omitempty"`
	Raw       []byte          `json:"raw,omitempty"`
}

func recordOf(r broker.Record) Record {
	record := Record{Topic: r.Topic, Partition: r.Partition, Offset: r.Offset, Time: r.Time.UTC(), Key: model.Text(r.Key)}
	if utf8.Valid(r.Value) && json.Valid(r.Value) {
		record.Event = r.Value
	} else {
		record.Raw = r.Value
	}
	return record
}

var errEnough = errors.New("the tail has reached its limit")

// Tail shows the records of the topics, or of the configured ones if none is named, and moves no
// group. It ends when ctx is cancelled or, with a limit above zero, after that many.
func (o *Operator) Tail(ctx context.Context, names []string, from broker.Position, limit int, show func(Record) error) error {
	topics, err := o.Topics(ctx)
	if err != nil {
		return err
	}
	for _, name := range names {
		if _, err := find(topics, name); err != nil {
			return err
		}
	}
	if len(names) == 0 {
		if names = existing(topics, o.opts.Topics); len(names) == 0 {
			return model.Errorf(model.NotFound, "topic_not_found", "there are no topics yet: the server makes them when it starts")
		}
	}
	shown := 0
	err = o.opts.Transport.Tail(ctx, names, from, func(_ context.Context, records []broker.Record) error {
		for _, r := range records {
			if err := show(recordOf(r)); err != nil {
				return err
			}
			if shown++; shown == limit {
				return errEnough
			}
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}
