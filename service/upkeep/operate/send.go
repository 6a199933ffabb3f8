package operate

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"tidings/event"
	"tidings/internal/broker"
	"tidings/internal/produce"
	"tidings/internal/userjson"
	"tidings/model"
	"tidings/producer"
)

// maxInput bounds the events of one send, which are all held so that a bad one stops the lot.
const maxInput = 64 << 20

// ParseEvent reads one event, and gives it an id and a time if it has none. A topic, if given,
// overrules the event's. zone, which may be nil, is for a time that names none.
func ParseEvent(topic string, value []byte, zone *time.Location) (event.Event, error) {
	value, err := withStandardTime(value, zone)
	if err != nil {
		return event.Event{}, err
	}
	e, err := event.Decode(topic, value)
	if err == nil {
		e.Stamp(time.Now())
		_, err = event.Encode(&e)
	}
	if err != nil {
		return e, model.Errorf(model.Invalid, "invalid_event", "%v", err)
	}
	return e, nil
}

// withStandardTime returns an event's JSON with its time in RFC 3339, the one spelling that events have.
// It leaves every other fault for event.Decode to report.
func withStandardTime(value []byte, zone *time.Location) ([]byte, error) {
	var fields event.Data
	isObject := utf8.Valid(value) && json.Unmarshal(value, &fields) == nil
	if !isObject || string(fields["time"]) == `""` {
		return value, nil
	}
	at, err := userjson.Date("time", fields["time"], zone)
	if err != nil || at.IsZero() {
		return value, err
	}
	fields["time"] = strconv.AppendQuote(nil, at.UTC().Format(time.RFC3339Nano))
	return fields.Encode()
}

// ReadEvents reads JSON Lines as ParseEvent reads one event. An error names the line.
func ReadEvents(topic string, input io.Reader, zone *time.Location) (events []event.Event, err error) {
	size := 0
	for line, err := range userjson.Lines(input, event.MaxSize) {
		if err != nil {
			return nil, fmt.Errorf("read the events: %w", err)
		}
		if size += len(line.Text); size > maxInput {
			return nil, model.Errorf(model.TooLarge, "input_too_large", "line %d: the input may be 64 MiB at most", line.Number)
		}
		e, err := ParseEvent(topic, line.Text, zone)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", line.Number, err)
		}
		events = append(events, e)
	}
	if len(events) == 0 {
		return nil, model.Errorf(model.Invalid, "no_events", "the input holds no events")
	}
	return events, nil
}

// Send puts the events in the outbox, and returns the ids of those that are stored. It needs the
// broker only for a topic that is not configured.
func (o *Operator) Send(ctx context.Context, events []event.Event) (ids []string, err error) {
	return o.send(ctx, o.opts.Outbox, events, producer.Options{Retries: producer.NoRetries})
}

// SendDirect is Send past the outbox, straight to the broker.
func (o *Operator) SendDirect(ctx context.Context, events []event.Event, options producer.Options) (ids []string, err error) {
	if err := o.ping(ctx); err != nil {
		return nil, err
	}
	return o.send(ctx, o.opts.Transport, events, options)
}

func (o *Operator) send(ctx context.Context, transport broker.Transport, events []event.Event, options producer.Options) (ids []string, err error) {
	if err := o.admit(ctx, events); err != nil {
		return nil, err
	}
	options.Logger = o.opts.Logger
	p, err := produce.New(transport, options)
	if err != nil {
		return nil, model.Errorf(model.Invalid, "invalid_option", "%v", err)
	}
	// The first failure abandons the rest, or a broker that went down would fail them batch by batch.
	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	for i := 0; i < len(events) && err == nil; i++ {
		err = p.SendAsync(ctx, &events[i], func(err error) {
			if err != nil {
				abandon(err)
			} else {
				ids = append(ids, events[i].ID)
			}
		})
	}
	if closed := p.Close(ctx); len(ids) < len(events) {
		return ids, fmt.Errorf("%d of %d events are known to be sent: %w", len(ids), len(events), cmp.Or(context.Cause(ctx), err, closed))
	}
	return ids, nil
}

// admit keeps a misspelt topic from being made, which would take events where nobody listens.
func (o *Operator) admit(ctx context.Context, events []event.Event) error {
	known := slices.Clone(o.opts.Topics)
	for i := range events {
		if topic := events[i].Topic; !slices.Contains(known, topic) {
			if _, err := o.Topic(ctx, topic); err != nil {
				return fmt.Errorf("nothing was sent: %w", err)
			}
			known = append(known, topic)
		}
	}
	return nil
}
