package outbox

import (
	"context"
	"errors"
	"log/slog"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"tidings/event"
	"tidings/internal/broker"
	"tidings/internal/broker/brokertest"
	"tidings/internal/store"
	"tidings/internal/store/storetest"
	"tidings/internal/testenv"
	"tidings/internal/wake"
	"tidings/model"
)

func openOutbox(t *testing.T) *Outbox {
	s, bus := storetest.OpenWithBus(t)
	return New(s, bus, slog.New(slog.DiscardHandler))
}

func publishNumbers(t *testing.T, o *Outbox, from, to int) {
	t.Helper()
	var records []broker.Record
	for i := from; i < to; i++ {
		records = append(records, broker.Record{Topic: "numbers", Value: []byte(strconv.Itoa(i))})
	}
	require.NoError(t, o.Publish(t.Context(), records))
}

// join runs a member, and passes on the values that it acknowledges.
func join(t *testing.T, o *Outbox, sub broker.Subscription) (values <-chan string, stop func()) {
	got := make(chan string, 10_000)
	return got, testenv.Run(t, func(ctx context.Context) error {
		return o.Consume(ctx, sub, func(_ context.Context, records []broker.Record) error {
			for _, r := range records {
				got <- string(r.Value)
			}
			return nil
		})
	})
}

func backlog(t *testing.T, o *Outbox, group string) int64 {
	count, oldest, err := o.Backlog(t.Context(), group)
	assert.NoError(t, err)
	assert.Equal(t, count == 0, oldest.IsZero())
	return count
}

func TestOutboxConforms(t *testing.T) {
	before := goleak.IgnoreCurrent()
	t.Run("rules", func(t *testing.T) { // A subtest closes every store before the check for leaks.
		brokertest.Run(t, func(t *testing.T) broker.Transport { return openOutbox(t) })
	})
	goleak.VerifyNone(t, before)
}

func TestFireIsPartOfItsTransaction(t *testing.T) {
	o := openOutbox(t)
	errUndo := errors.New("undo")
	require.ErrorIs(t, o.store.Act(t.Context(), func(tx *store.Tx) error {
		return errors.Join(Fire(tx, &event.Event{Topic: "undone"}), errUndo)
	}), errUndo)

	good := event.Event{Topic: "kept", EntityUserID: 7}
	require.NoError(t, o.store.Act(t.Context(), func(tx *store.Tx) error {
		huge := event.Event{Topic: "kept", Data: event.Data{"text": []byte(strconv.Quote(strings.Repeat("x", event.MaxSize)))}}
		require.ErrorIs(t, Fire(tx, &huge), event.ErrTooLarge)
		assert.Empty(t, huge.ID)
		require.ErrorContains(t, Fire(tx, &event.Event{Topic: event.Like}), "entityType")
		return Fire(tx, &good)
	}))

	require.NotEmpty(t, good.ID)
	assert.EqualValues(t, 1, backlog(t, o, "g"))
	values, _ := join(t, o, broker.Subscription{Group: "g"})
	got, err := event.Decode("", []byte(testenv.Receive(t, values)))
	require.NoError(t, err)
	assert.Equal(t, good.ID, got.ID)
	assert.Equal(t, good.Time, got.Time)
}

func TestOutboxIsFollowedWithoutHints(t *testing.T) {
	o := openOutbox(t)
	o.bus = wake.New(nil, "", o.logger)
	values, _ := join(t, o, broker.Subscription{Group: "g"})
	for i := range 3 {
		publishNumbers(t, o, i, i+1)
		assert.Equal(t, strconv.Itoa(i), testenv.Receive(t, values))
	}
}

func TestOutboxLeaseOutlastsASlowHandler(t *testing.T) {
	o := openOutbox(t)
	o.lease = 2 * time.Second
	entered, release := make(chan struct{}, 1), make(chan struct{})
	publishNumbers(t, o, 0, 1)
	stop := testenv.Run(t, func(ctx context.Context) error {
		return o.Consume(ctx, broker.Subscription{Group: "g"}, func(context.Context, []broker.Record) error {
			entered <- struct{}{}
			<-release
			return nil
		})
	})
	testenv.Receive(t, entered)
	values, _ := join(t, o, broker.Subscription{Group: "g"})
	outlasted := model.Now().Add(2 * o.lease)
	testenv.Await(t, "the lease to be renewed past its first end", func() (renewed bool) {
		require.NoError(t, o.store.Read(t.Context(), func(tx *store.Tx) error {
			renewed = tx.Cursor("g").LeaseUntil > outlasted
			return nil
		}))
		return renewed
	})
	close(release)
	stop()
	publishNumbers(t, o, 1, 2)
	assert.Equal(t, "1", testenv.Receive(t, values), "the member that stood by never saw the first record")
}

func TestOutboxTakesOverFromADeadMember(t *testing.T) {
	o := openOutbox(t)
	publishNumbers(t, o, 0, 5)
	until := model.Now().Add(300 * time.Millisecond)
	require.NoError(t, o.store.Write(t.Context(), func(tx *store.Tx) error {
		tx.SaveCursor(&model.Cursor{Name: "g", Position: 3, Owner: "dead", LeaseUntil: until})
		return nil
	}))
	values, _ := join(t, o, broker.Subscription{Group: "g"})
	assert.Equal(t, "3", testenv.Receive(t, values))
	assert.GreaterOrEqual(t, model.Now(), until)
}

func TestTrimKeepsWhatIsUnreadOrRecent(t *testing.T) {
	o := openOutbox(t)
	trim := func(groups ...string) int64 {
		require.NoError(t, o.Trim(t.Context(), groups))
		return backlog(t, o, "new")
	}
	require.NoError(t, o.Reset(t.Context(), "retired", nil, broker.Position{}))
	publishNumbers(t, o, 0, 3000)
	publishNumbers(t, o, 3000, 5000)
	require.NoError(t, o.Reset(t.Context(), "g", nil, broker.Position{Latest: true}))
	publishNumbers(t, o, 5000, 5010)

	assert.EqualValues(t, 5010, trim("g"), "recent records stay")
	o.retention = -time.Hour
	assert.EqualValues(t, 5010, trim("g", "new"), "a group that has never run has passed nothing")
	assert.EqualValues(t, 10, trim("g"))

	var expired atomic.Int64
	for _, group := range []string{"retired", "g", "new"} {
		values, stop := join(t, o, broker.Subscription{Group: group, Expired: func(_ string, count int64) { expired.Add(count) }})
		assert.Equal(t, "5000", testenv.Receive(t, values))
		stop()
		assert.EqualValues(t, 5000, expired.Load(), "only the retired group lost records")
	}
	assert.Zero(t, trim("g"))
}
