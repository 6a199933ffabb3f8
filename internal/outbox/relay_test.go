package outbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/internal/broker"
	"tidings/internal/jobs"
	"tidings/internal/metrics"
	"tidings/internal/testenv"
)

var errDown = errors.New("the broker is down")

// picky is a broker that stores a batch unless object returns an error.
type picky struct {
	broker.Transport
	object func(records []broker.Record) error
}

func (p picky) Publish(ctx context.Context, records []broker.Record) error {
	if err := p.object(records); err != nil {
		return err
	}
	return p.Transport.Publish(ctx, records)
}

func holdsValue(records []broker.Record, value string) bool {
	return slices.ContainsFunc(records, func(r broker.Record) bool { return string(r.Value) == value })
}

func startRelay(t *testing.T, o *Outbox, remote broker.Transport) {
	instruments := metrics.New()
	runner := jobs.New(o.store, o.bus, instruments, o.logger)
	confirmer := NewConfirmer(o)
	relay, err := NewRelay(RelayOptions{Outbox: o, Confirmer: confirmer, Remote: remote, Jobs: runner, Metrics: instruments, InboxGroup: "inbox"})
	require.NoError(t, err)
	testenv.Run(t, confirmer.Run)
	testenv.Run(t, relay.Run)
	testenv.Run(t, runner.Run)
}

func awaitRelayed(t *testing.T, o *Outbox) (dead []jobs.Letter) {
	testenv.Await(t, "an empty backlog", func() bool { return backlog(t, o, RelayGroup) == 0 })
	dead, _, err := jobs.NewDeadLetters(o.store).List(t.Context(), RelayGroup, 0, jobs.MaxPage)
	require.NoError(t, err)
	return dead
}

func TestRelayDrainsInOrderAfterAnOutage(t *testing.T) {
	o, target := openOutbox(t), openOutbox(t)
	var up atomic.Bool
	var failures atomic.Int32
	remote := picky{target, func([]broker.Record) error {
		if up.Load() {
			return nil
		}
		failures.Add(1)
		return errDown
	}}
	startRelay(t, o, remote)
	startRelay(t, o, remote)
	publishNumbers(t, o, 0, 10)
	testenv.Await(t, "two failures", func() bool { return failures.Load() >= 2 })
	publishNumbers(t, o, 10, 20)
	assert.EqualValues(t, 20, backlog(t, o, RelayGroup))

	up.Store(true)
	assert.Empty(t, awaitRelayed(t, o))
	assert.EqualValues(t, 20, backlog(t, target, "g"))
	values, _ := join(t, target, broker.Subscription{Group: "g"})
	for i := range 20 {
		assert.Equal(t, strconv.Itoa(i), testenv.Receive(t, values))
	}
}

func TestRelayParksOnlyTheRefusedRecord(t *testing.T) {
	o, target := openOutbox(t), openOutbox(t)
	var mended, interrupted atomic.Bool
	remote := picky{target, func(records []broker.Record) error {
		switch {
		case holdsValue(records, "2") && !mended.Load():
			return fmt.Errorf("%w: too large", broker.ErrRefused)
		case !interrupted.Swap(true):
			return errDown // in the middle of the search for the record at fault
		}
		return nil
	}}
	var sent []broker.Record
	for i := range 8 {
		sent = append(sent, broker.Record{Topic: "numbers", Key: []byte("7"), Value: []byte(strconv.Itoa(i))})
	}
	require.NoError(t, o.Publish(t.Context(), sent))
	startRelay(t, o, remote)
	dead := awaitRelayed(t, o)
	require.Len(t, dead, 1)
	assert.Equal(t, "refused by the broker: too large", dead[0].Reason)

	interrupted.Store(false)
	mended.Store(true)
	require.NoError(t, jobs.NewDeadLetters(o.store).Replay(t.Context(), dead[0].ID))
	stored := make(chan broker.Record, len(sent))
	testenv.Run(t, func(ctx context.Context) error {
		return target.Tail(ctx, nil, broker.Position{}, func(_ context.Context, records []broker.Record) error {
			for _, r := range records {
				stored <- broker.Record{Topic: r.Topic, Key: r.Key, Value: r.Value}
			}
			return nil
		})
	})
	for _, i := range []int{0, 1, 3, 4, 5, 6, 7, 2} {
		assert.Equal(t, sent[i], testenv.Receive(t, stored))
	}
}

func TestRelayMakesAMissingTopic(t *testing.T) {
	o, target := openOutbox(t), openOutbox(t)
	startRelay(t, o, picky{target, func([]broker.Record) error {
		topics, err := target.Topics(t.Context())
		if err == nil && len(topics) == 0 {
			return broker.ErrUnknownTopic
		}
		return err
	}})
	publishNumbers(t, o, 0, 3)
	assert.Empty(t, awaitRelayed(t, o))
	assert.EqualValues(t, 3, backlog(t, target, "g"))
}
