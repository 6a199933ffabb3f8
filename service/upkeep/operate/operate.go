// Package operate is what an operator can see and do: topics, groups, events, queues and dead
// letters. The commands, the admin API and the gauges all use it.
//
// Its errors have the kinds of package model, so a broker that is down is model.Unavailable.
package operate

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"time"

	"tidings/internal/broker"
	"tidings/internal/jobs"
	"tidings/internal/outbox"
	"tidings/internal/store"
	"tidings/model"
	"tidings/service/inbox"
)

const (
	// pingTimeout is how long an operator waits to hear that the broker is down.
	pingTimeout = 3 * time.Second
	// askTimeout outlasts the election of a new topic's leaders.
	askTimeout = 20 * time.Second
)

// Options are what an Operator needs.
type Options struct {
	Store  *store.Store
	Inbox  *inbox.Service
	Outbox *outbox.Outbox
	// Transport is Outbox itself for the in-process queue, and TransportName is its name in the settings.
	Transport     broker.Transport
	TransportName string
	// Relayed says whether events travel through a broker, and OutboxReader names the group that takes
	// them from the outbox.
	Relayed      bool
	OutboxReader string
	Logger       *slog.Logger

	// Topics are the configured ones.
	Topics []string
	// Groups holds the topics of each group that has a listener, whether or not it has ever run.
	Groups map[string][]string
	// Queues are shown even while they are empty, and so is the queue of each of the Channels.
	Queues, Channels []string
}

// Operator is safe for concurrent use, and needs no server running in its process.
type Operator struct {
	opts Options
	Dead *jobs.DeadLetters
}

// New returns an Operator.
func New(opts Options) *Operator {
	return &Operator{opts: opts, Dead: jobs.NewDeadLetters(opts.Store)}
}

func (o *Operator) ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	if err := o.opts.Transport.Ping(ctx); err != nil {
		return o.unavailable(err)
	}
	return nil
}

func (o *Operator) unavailable(cause error) error {
	return &model.Error{
		Kind: model.Unavailable, Code: "broker_unavailable", Cause: cause,
		Message: "the " + o.opts.TransportName + " transport does not answer",
	}
}

// ask puts a question to the broker, after a ping, so that an outage is told quickly and by name.
func (o *Operator) ask(ctx context.Context, question func(ctx context.Context) error) error {
	if err := o.ping(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	err := question(ctx)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return o.unavailable(err)
	}
	return err
}

// ParsePosition reads earliest, latest, an RFC 3339 time, or how long before now, as in 15m.
func ParsePosition(text string, now time.Time) (broker.Position, error) {
	switch strings.ToLower(text) {
	case "earliest":
		return broker.Position{}, nil
	case "latest":
		return broker.Position{Latest: true}, nil
	}
	if at, err := time.Parse(time.RFC3339, text); err == nil && at.Unix() >= 0 {
		return broker.Position{Time: at}, nil
	}
	if ago, err := time.ParseDuration(text); err == nil && ago > 0 && now.Add(-ago).Unix() >= 0 {
		return broker.Position{Time: now.Add(-ago)}, nil
	}
	return broker.Position{}, model.Errorf(model.Malformed, "invalid_position",
		"%.40q is not a position: use earliest, latest, a time with its zone such as 2027-01-02T07:00:00Z, or an age such as 15m", text)
}
