package outbox

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/internal/broker"
	"tidings/internal/jobs"
	"tidings/internal/metrics"
	"tidings/internal/store"
	"tidings/internal/testenv"
)

// busyBroker has an inbox group that reads steadily and is never caught up. It loses the first copy of the
// record "lost", and takes nothing on the topic that is blocked. No worker reads the topic "unread", and "missing"
// does not exist.
type busyBroker struct {
	broker.Transport
	confirmer *Confirmer

	mu      sync.Mutex
	blocked string
	stored  []string
	lost    bool
	offset  int64
}

func (b *busyBroker) Publish(_ context.Context, records []broker.Record) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if slices.ContainsFunc(records, func(r broker.Record) bool { return r.Topic == b.blocked }) {
		return broker.ErrTopicBlocked
	}
	for _, r := range records {
		if string(r.Value) == "lost" && !b.lost {
			b.lost = true
			continue
		}
		b.stored = append(b.stored, string(r.Value))
		if r.Topic != "custom" && r.Topic != "unread" {
			b.confirmer.Confirm([]broker.Record{r})
		}
	}
	return nil
}

func (b *busyBroker) Lag(_ context.Context, _ string, topics []string) (lags []broker.Lag, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.offset++
	for _, topic := range topics {
		switch topic {
		case "like":
			lags = append(lags, broker.Lag{Topic: topic, Offset: b.offset, End: b.offset + 3, Behind: 3})
		case "unread":
			lags = append(lags, broker.Lag{Topic: topic, End: 1, Behind: 1})
		case "missing":
			return nil, broker.ErrUnknownTopic
		}
	}
	return lags, nil
}

func (b *busyBroker) await(t *testing.T, want ...string) {
	t.Helper()
	var stored []string
	testenv.Await(t, "the records", func() bool {
		b.mu.Lock()
		defer b.mu.Unlock()
		stored = slices.Clone(b.stored)
		return len(stored) >= len(want)
	})
	require.Equal(t, want, stored)
}

func keptEvents(t *testing.T, o *Outbox) int64 {
	require.NoError(t, o.TrimConfirmed(t.Context(), nil))
	return backlog(t, o, "new")
}

func TestALossIsMendedWhileTheInboxLagsAndATopicIsBlocked(t *testing.T) {
	o, instruments := openOutbox(t), metrics.New()
	remote := &busyBroker{confirmer: NewConfirmer(o), blocked: "edit"}
	relay, err := NewRelay(RelayOptions{
		Outbox: o, Confirmer: remote.confirmer, Remote: remote, Jobs: jobs.New(o.store, o.bus, instruments, o.logger),
		Metrics: instruments, InboxGroup: "inbox", InboxTopics: []string{"like", "edit"},
	})
	require.NoError(t, err)
	relay.checkEvery = 20 * time.Millisecond
	testenv.Run(t, remote.confirmer.Run)
	stop := testenv.Run(t, relay.Run)
	send := func(topic, value string) {
		require.NoError(t, o.Publish(t.Context(), []broker.Record{{Topic: topic, Value: []byte(value)}}))
	}

	send("edit", "edit 1")
	send("like", "lost")
	send("like", "like")
	remote.await(t, "like")
	send("custom", "custom")
	// A record from before a restore has the position of the lost one, and must not stand for it.
	remote.confirmer.Confirm([]broker.Record{{Outbox: broker.OutboxPosition{Database: "earlier", Position: 2}}})
	remote.await(t, "like", "custom", "lost")
	assert.EqualValues(t, 4, keptEvents(t, o))

	stop() // The next holder of the lease must know what is blocked.
	testenv.Run(t, relay.Run)
	send("edit", "edit 2")
	testenv.Await(t, "both edits to be passed over", func() (passed bool) {
		require.NoError(t, o.store.Read(t.Context(), func(tx *store.Tx) error {
			passed = tx.Cursor(RelayGroup).Position == 5
			return nil
		}))
		return passed
	})
	assert.EqualValues(t, 2, backlog(t, o, RelayGroup))

	remote.mu.Lock()
	remote.blocked = ""
	remote.mu.Unlock()
	send("edit", "edit 3")
	remote.await(t, "like", "custom", "lost", "edit 1", "edit 2", "edit 3")
	testenv.Await(t, "an empty outbox", func() bool { return keptEvents(t, o) == 0 })
	assert.Empty(t, awaitRelayed(t, o))
	assert.InDelta(t, 1, testutil.ToFloat64(instruments.Resent), 0)
}

// lines is a log that a test can read while it is written.
type lines chan string

func (l lines) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}

func TestALossIsMendedThoughTheInboxDoesNotReadSomeTopics(t *testing.T) {
	o, instruments, log := openOutbox(t), metrics.New(), make(lines, 100)
	o.logger = slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelWarn}))
	remote := &busyBroker{confirmer: NewConfirmer(o)}
	relay, err := NewRelay(RelayOptions{
		Outbox: o, Confirmer: remote.confirmer, Remote: remote, Jobs: jobs.New(o.store, o.bus, instruments, o.logger),
		Metrics: instruments, InboxGroup: "inbox", InboxTopics: []string{"like", "unread", "missing"},
	})
	require.NoError(t, err)
	relay.checkEvery, relay.confirmWithin, relay.stalledAfter = 20*time.Millisecond, time.Second, 100*time.Millisecond
	testenv.Run(t, remote.confirmer.Run)
	testenv.Run(t, relay.Run)

	require.NoError(t, o.Publish(t.Context(), []broker.Record{{Topic: "unread", Value: []byte("badge")}, {Topic: "like", Value: []byte("lost")}}))
	remote.await(t, "badge", "lost")
	testenv.Await(t, "a warning", func() bool { return strings.Contains(testenv.Receive(t, log), "not reading the topics [unread]") })
	assert.EqualValues(t, 2, keptEvents(t, o), "the unread event is kept")
}

func TestEventsThatTheInboxDoesNotReadAreKeptForAWhile(t *testing.T) {
	o := openOutbox(t)
	startRelay(t, o, picky{openOutbox(t), func([]broker.Record) error { return nil }})
	for _, topic := range []string{"like", "custom", "like"} {
		require.NoError(t, o.Publish(t.Context(), []broker.Record{{Topic: topic}}))
	}
	awaitRelayed(t, o)
	testenv.Await(t, "the confirmations", func() bool {
		count, err := o.Unconfirmed(t.Context())
		return err == nil && count == 0
	})
	require.NoError(t, o.TrimConfirmed(t.Context(), []string{"custom"}))
	assert.EqualValues(t, 2, backlog(t, o, "new"))

	o.retention = 0
	require.NoError(t, o.TrimConfirmed(t.Context(), []string{"custom"}))
	assert.Zero(t, backlog(t, o, "new"))
}
