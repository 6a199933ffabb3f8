package forum

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"tidings/event"
	"tidings/internal/outbox"
	"tidings/internal/store"
	"tidings/model"
	"tidings/service"
	"tidings/service/internal/idempotency"
)

const maxEvents = 1000

// Accepted lists the ids of events that are durable, in the order in which they were sent.
type Accepted struct {
	IDs []string `json:"ids"`
}

// FireJSON is Fire for events that are still JSON.
func (s *Service) FireJSON(ctx context.Context, caller service.Caller, values []json.RawMessage) (Accepted, error) {
	if len(values) > maxEvents {
		return Accepted{}, model.Errorf(model.TooLarge, "too_many_events", "a request may hold %d events at most", maxEvents)
	}
	events := make([]event.Event, len(values))
	for i, value := range values {
		var err error
		if events[i], err = event.Decode("", value); err != nil {
			return Accepted{}, badEvent(i, err)
		}
	}
	return s.Fire(ctx, caller, events)
}

// Fire puts another producer's events in the outbox, all or none. Each gets an id and a time if it
// has none, and no time is left later than its arrival.
func (s *Service) Fire(ctx context.Context, caller service.Caller, events []event.Event) (Accepted, error) {
	request, err := idempotency.NewRequest(caller, "events", events)
	if err != nil {
		return Accepted{}, err
	}
	for i, e := range events {
		if !slices.Contains(s.opts.Topics, e.Topic) {
			return Accepted{}, model.Errorf(model.Invalid, "unknown_topic", "event %d: the topic %.40q is not configured: use %s", i+1, e.Topic, strings.Join(s.opts.Topics, ", "))
		}
		if err := s.opts.CheckEvent(&e); err != nil {
			return Accepted{}, badEvent(i, err)
		}
		e.Stamp(longestTime) // On a copy, to learn whether it will still fit with its id and time.
		if _, err := event.Encode(&e); err != nil {
			return Accepted{}, badEvent(i, err)
		}
	}
	preload := func(tx *store.Tx) { request.Preload(tx) }
	return act(ctx, s, caller, preload, func(tx *store.Tx, _ viewer) (Accepted, error) {
		return idempotency.Once(tx, request, func() (Accepted, error) {
			accepted := Accepted{IDs: make([]string, len(events))}
			for i, e := range events {
				now := tx.Tick().Std()
				if e.Time.After(now) {
					e.Time = time.Time{} // A time in the future would overrule every later event.
				}
				e.Stamp(now)
				if err := outbox.Fire(tx, &e); err != nil {
					return Accepted{}, fmt.Errorf("fire event %d: %w", i+1, err)
				}
				accepted.IDs[i] = e.ID
			}
			return accepted, nil
		})
	})
}

// longestTime has no trailing zero for JSON to leave out.
var longestTime = model.Time(1).Std()

func badEvent(i int, err error) error {
	if errors.Is(err, event.ErrTooLarge) {
		return model.Errorf(model.TooLarge, "event_too_large", "event %d: %v, with its id and time", i+1, err)
	}
	return model.Errorf(model.Invalid, "invalid_event", "event %d: %v", i+1, err)
}
