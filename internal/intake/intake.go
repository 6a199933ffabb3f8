// Package intake takes events from a Redis list onto which a forum LPUSHes records like
//
//	{"actorId":31,"entityId":21,"entityOwnerId":37,"entityType":1,"exts":{},"type":"LIKE"}
//
// Records have no identity of their own, so a batch is moved to a holding list and stamped in one
// step. It stays there until all of it is stored, and no other is taken meanwhile, which keeps the
// order. Whoever repeats it after a crash gives each record the same event id and time again.
package intake

import (
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"tidings/event"
	"tidings/internal/outage"
	"tidings/internal/redisconn"
	"tidings/internal/wait"
)

const (
	maxRecords = 1000
	maxBytes   = 4 << 20

	// lease is how long the other workers leave a batch to the one that took it. It only saves
	// work: a batch stored twice has the same ids both times.
	lease = 10 * time.Second
	// idleWait bounds a wait for records, which cancelling a context does not cut short.
	idleWait   = time.Second
	retryPause = 250 * time.Millisecond
)

var (
	//go:embed take.lua
	takeLua    string
	takeScript = redis.NewScript(takeLua)

	// A worker that outstayed its lease must not remove the batch that came after its own.
	finishScript = redis.NewScript(`
if redis.call('HGET', KEYS[2], 'stamp') == ARGV[1] then
  redis.call('DEL', KEYS[1])
end
return 0`)
)

// Accept stores events in the outbox, in order. It may be given an event that it has had before.
type Accept func(ctx context.Context, events []event.Event) error

// Reject keeps a record as a dead letter of Queue. One that is rejected again has the same origin.
type Reject func(ctx context.Context, raw []byte, origin, reason string) error

// Intake is one worker. Any number may run on one list.
type Intake struct {
	client            *redis.Client
	list, held, state string
	worker            string
	lease             time.Duration
	accept            Accept
	reject            Reject
	outage            *outage.Log
}

// New returns a worker for the list, whose name is the forum's and takes no prefix.
func New(client *redis.Client, list string, accept Accept, reject Reject, logger *slog.Logger) *Intake {
	return &Intake{
		client: client, list: list, held: list + ":tidings:held", state: list + ":tidings:state",
		worker: rand.Text(), lease: lease, accept: accept, reject: reject,
		outage: outage.New(logger.With("list", list), "taking records from a Redis list"),
	}
}

// Check returns redisconn.ErrUnsuitable, with the reason, for a Redis on which the intake cannot work.
func Check(ctx context.Context, client *redis.Client) error {
	return redisconn.CheckNotCluster(ctx, client, "the list intake")
}

// Run takes records until ctx is cancelled. It retries after every failure, so it always returns nil.
func (in *Intake) Run(ctx context.Context) error {
	if !in.persist(ctx, func() error { return Check(ctx, in.client) }) {
		return nil
	}
	graceful, release := wait.WithGrace(ctx)
	defer release()
	for ctx.Err() == nil {
		var b *batch
		taken := in.persist(ctx, func() (err error) {
			b, err = in.take(graceful)
			return err
		})
		if taken && b != nil {
			in.settle(graceful, b)
		}
	}
	return nil
}

// persist repeats a step until it succeeds, and reports false if ctx ended first.
func (in *Intake) persist(ctx context.Context, step func() error) bool {
	for {
		err := step()
		if err != nil && ctx.Err() != nil {
			return false
		}
		in.outage.Report(err)
		if err == nil {
			return true
		}
		if !wait.Pause(ctx, retryPause) {
			return false
		}
	}
}

type batch struct {
	stamp   string
	time    time.Time
	records []string
}

// take returns a batch, or waits a little for there to be one and returns nil.
func (in *Intake) take(ctx context.Context) (*batch, error) {
	conn := in.client.Conn()
	defer func() { _ = conn.Close() }()
	reply, err := takeScript.Run(ctx, conn, []string{in.list, in.held, in.state},
		in.worker, rand.Text(), in.lease.Microseconds(), maxRecords, maxBytes).StringSlice()
	switch {
	case errors.Is(err, redis.Nil):
		wait.Pause(ctx, retryPause)
		return nil, nil //nolint:nilnil // Another worker has the batch.
	case err != nil:
		return nil, err
	case len(reply) == 0:
		// Moving the last record to where it already is waits for one and takes nothing.
		err := conn.BLMove(ctx, in.list, in.list, "RIGHT", "RIGHT", idleWait).Err()
		if errors.Is(err, redis.Nil) {
			err = nil
		}
		return nil, err
	}

	// If Redis forgot the stamp in a crash, the records would come again under other ids. A Redis
	// that cannot promise otherwise is still the forum's only queue, so it is not refused.
	if err := redisconn.Sync(ctx, conn); err != nil && !errors.Is(err, redisconn.ErrNotSynced) {
		return nil, err
	}
	micros, err := strconv.ParseInt(reply[1], 10, 64)
	if err != nil {
		return nil, fmt.Errorf("the time in %s: %w", in.state, err)
	}
	return &batch{stamp: reply[0], time: time.UnixMicro(micros).UTC(), records: reply[2:]}, nil
}

// settle stores every record of the batch, as an event or a dead letter, and only then removes it.
func (in *Intake) settle(ctx context.Context, b *batch) {
	var events []event.Event
	for i, record := range b.records {
		raw, id, at := []byte(record), b.stamp+"-"+strconv.Itoa(i), b.time.Add(time.Duration(i)*time.Microsecond)
		e, invalid := parse(raw, id, at)
		if invalid == nil {
			events = append(events, e)
		} else if !in.persist(ctx, func() error { return in.reject(ctx, raw, originOf(id, at), invalid.Error()) }) {
			return
		}
	}
	if len(events) > 0 && !in.persist(ctx, func() error { return in.accept(ctx, events) }) {
		return
	}
	in.persist(ctx, func() error { return finishScript.Run(ctx, in.client, []string{in.held, in.state}, b.stamp).Err() })
}
