package operate

import (
	"context"
	"encoding/json"
	"errors"
	"time"
	"unicode/utf8"

	"tidings/internal/broker"
	"tidings/model"
)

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
