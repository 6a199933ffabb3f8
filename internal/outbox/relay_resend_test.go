package outbox

import (
	"context"
	"slices"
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
// record "lost", and takes nothing on the topic that is blocked.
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
		if r.Topic != "custom" {
			b.confirmer.Confirm([]broker.Record{r})
		}
	}
	return nil
}

func (b *busyBroker) Lag(context.Context, string, []string) ([]broker.Lag, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.offset++
	return []broker.Lag{{Topic: "like", Offset: b.offset, End: b.offset + 3, Behind: 3}}, nil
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
	require.NoError(t, o.TrimConfirmed(t.Context()))
	return backlog(t, o, "new")
}

func TestALossIsMendedWhileTheInboxLagsAndATopicIsBlocked(t *testing.T) {
	o, instruments := openOutbox(t), metrics.New()
	remote := &busyBroker{confirmer: NewConfirmer(o, "ours"), blocked: "edit"}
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
