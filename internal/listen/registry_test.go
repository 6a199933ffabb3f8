package listen_test

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/consumer"
	"tidings/event"
	"tidings/internal/broker"
	"tidings/internal/listen"
	"tidings/internal/testenv"
)

// forEachStyle runs a test with a function that makes each kind of listener from an all-or-nothing handler.
func forEachStyle(t *testing.T, test func(f *fixture, listener func(handle batchHandler) consumer.Listener)) {
	for name, concurrency := range map[string]int{"batch": 0, "serial": 1, "pooled": 8} {
		t.Run(name, func(t *testing.T) {
			test(newFixture(t), func(handle batchHandler) consumer.Listener {
				l := consumer.Listener{Group: "g", Concurrency: concurrency, Retry: quickly}
				if concurrency == 0 {
					l.HandleBatch = handle
				} else {
					l.Handle = func(ctx context.Context, e event.Event) error { return handle(ctx, []event.Event{e}) }
				}
				return l
			})
		})
	}
}

type batchHandler = func(ctx context.Context, events []event.Event) error

func has(events []event.Event, number int64) bool {
	return slices.ContainsFunc(events, func(e event.Event) bool { return e.EntityID == number })
}

func TestBrokenRecordsCostOnlyThemselves(t *testing.T) {
	t.Parallel()
	forEachStyle(t, func(f *fixture, listener func(batchHandler) consumer.Listener) {
		broken := [][]byte{[]byte("\xff\x00?'"), []byte(`{"userId":"me"}`), nil, bytes.Repeat([]byte("x"), event.MaxSize+1)}
		var records []broker.Record
		for i, value := range broken {
			records = append(records, numbered(i*5, i*5+5, 3)...)
			records = append(records, broker.Record{Topic: orders, Key: bytes.Repeat([]byte{0xff}, i*200), Value: value})
		}
		f.publish(records...)
		var got recorder
		f.start(listener(got.batch))

		var payloads []string
		for _, letter := range f.settle("g") {
			letter, err := f.dead.Get(f.Context(), letter.ID)
			require.NoError(f, err)
			assert.Regexp(f, `^orders/\d+/\d+@\d+$`, letter.Origin)
			assert.Regexp(f, "UTF-8|userId must|not a JSON object|64 KiB", letter.Reason)
			assert.Equal(f, 1, letter.Attempts)
			payloads = append(payloads, string(letter.Payload))
		}
		assert.ElementsMatch(f, []string{string(broken[0]), string(broken[1]), "", string(broken[3])}, payloads)

		_, err := f.dead.ReplayAll(f.Context(), "g")
		require.NoError(f, err)
		assert.Len(f, f.settle("g"), len(broken), "they are still broken")
		got.assertOnceInOrder(f, 20, 3)
	})
}

func TestReplayAfterAFixDeliversOnceToTheListenerThatFailed(t *testing.T) {
	t.Parallel()
	forEachStyle(t, func(f *fixture, listener func(batchHandler) consumer.Listener) {
		var got, peer recorder
		var fixed atomic.Bool
		faulty := listener(func(ctx context.Context, events []event.Event) error {
			if !fixed.Load() && has(events, 13) {
				panic("unlucky")
			}
			if !fixed.Load() && has(events, 50) {
				return errors.New("no id")
			}
			return got.batch(ctx, events)
		})
		faulty.Name = "faulty"
		f.publish(append(numbered(0, 50, 5), broker.Record{Topic: orders, Value: []byte(`{"entityId":50}`)})...)
		f.start(faulty, consumer.Listener{Group: "g", Handle: peer.one})

		letters := f.settle("g")
		require.Len(f, letters, 2)
		for _, letter := range letters {
			assert.Equal(f, listen.QueueOf("g", "faulty"), letter.Queue)
			assert.Equal(f, quickly.Attempts, letter.Attempts)
			assert.Regexp(f, "^(panic: unlucky|no id)", letter.Reason)
		}
		assert.Len(f, got.all(), 49)
		assert.InDelta(f, 2, testutil.ToFloat64(f.Metrics.Retries.WithLabelValues("g:faulty")), 0)

		fixed.Store(true)
		_, err := f.dead.ReplayAll(f.Context(), "g:faulty")
		require.NoError(f, err)
		assert.Empty(f, f.settle("g"))
		require.Len(f, peer.all(), 51)
		assert.ElementsMatch(f, peer.all(), got.all(), "an id and a time taken from the record survive a replay")
		for _, e := range got.all() {
			assert.NotEmpty(f, e.ID)
			assert.NotZero(f, e.Time)
		}
	})
}

func TestMembersComeAndGoUnderLoad(t *testing.T) {
	t.Parallel()
	forEachStyle(t, func(f *fixture, listener func(batchHandler) consumer.Listener) {
		const rounds, each, keys = 3, 600, 20
		var got recorder
		stop := f.start(listener(got.batch))
		for round := range rounds {
			next := f.start(listener(got.batch))
			for from := round * each; from < (round+1)*each; from += 50 {
				f.publish(numbered(from, from+50, keys)...)
				if from%each == each/2 {
					got.await(f, round*each+1)
					stop()
				}
			}
			stop = next
		}
		assert.Empty(f, f.settle("g"))
		got.assertOnceInOrder(f, rounds*each, keys)
	})
}

func TestAnOutageMakesNoDeadLetters(t *testing.T) {
	t.Parallel()
	forEachStyle(t, func(f *fixture, listener func(batchHandler) consumer.Listener) {
		var got recorder
		var refusals atomic.Int64
		f.publish(numbered(0, 10, 1)...)
		f.start(listener(func(ctx context.Context, events []event.Event) error {
			if has(events, 0) && refusals.Add(1) <= int64(quickly.Attempts)+1 {
				return errOutage
			}
			return got.batch(ctx, events)
		}))
		assert.Empty(f, f.settle("g"))
		got.assertOnceInOrder(f, 10, 1)
	})
}

func TestAStuckGroupHoldsUpNoOther(t *testing.T) {
	f := newFixture(t)
	var stuck, free recorder
	entered, release := make(chan struct{}, 100), make(chan struct{})
	f.start(consumer.Listener{Group: "free", HandleBatch: free.batch}, consumer.Listener{
		Group: "stuck", Handle: func(ctx context.Context, e event.Event) error {
			entered <- struct{}{}
			<-release
			return stuck.one(ctx, e)
		},
	})
	f.publish(numbered(0, 1, 4)...)
	testenv.Receive(t, entered)
	f.publish(numbered(1, 100, 4)...)
	f.settle("free")
	free.assertOnceInOrder(t, 100, 4)
	assert.Empty(t, stuck.all())

	close(release)
	f.settle("stuck")
	stuck.assertOnceInOrder(t, 100, 4)
}

func TestRepeatsAreSkippedUntilAReset(t *testing.T) {
	f := newFixture(t)
	f.useRedis()
	var got, other recorder
	l := consumer.Listener{Group: "g", Topics: []string{orders, refunds}, HandleBatch: got.batch}
	sent := numbered(0, 10, 1)
	f.publish(slices.Concat(sent, sent)...)
	stop := f.start(l, consumer.Listener{Group: "g", Name: "other", Topics: []string{refunds}, Handle: other.one})
	f.settle("g")
	f.publish(sent...)
	f.settle("g")
	got.assertOnceInOrder(t, 10, 1)
	assert.InDelta(t, 20, testutil.ToFloat64(f.Metrics.Duplicates.WithLabelValues("g", "cache")), 0)

	f.publish(broker.Record{Topic: refunds, Value: sent[0].Value})
	f.settle("g", refunds)
	assert.Len(t, got.all(), 11, "an id on another topic is another event")
	assert.Len(t, other.all(), 1)

	stop()
	testenv.Await(t, "the group to be reset", func() bool {
		return listen.Reset(t.Context(), f.Transport, f.Store, "g", l.Topics, broker.Position{}) == nil
	})
	f.start(l)
	f.settle("g", refunds)
	assert.Len(t, got.all(), 22)
}

func TestLatestSkipsThePast(t *testing.T) {
	f := newFixture(t)
	f.publish(numbered(0, 10, 1)...)
	var got recorder
	f.start(consumer.Listener{Group: "g", Latest: true, Handle: got.one})
	testenv.Await(t, "a new event to arrive", func() bool {
		f.publish(numbered(10, 11, 1)...)
		return len(got.all()) > 0
	})
	assert.EqualValues(t, 10, slices.Min(got.numbers()))
}

// expiring is a transport that has dropped seven records.
type expiring struct{ broker.Transport }

func (e expiring) Consume(ctx context.Context, sub broker.Subscription, handle broker.Handler) error {
	sub.Expired(orders, 7)
	return e.Transport.Consume(ctx, sub, handle)
}

func TestExpiredRecordsAreCounted(t *testing.T) {
	f := newFixture(t)
	f.Transport = expiring{f.Transport}
	f.start(consumer.Listener{Group: "g", Handle: new(recorder).one})
	testenv.Await(t, "the count", func() bool { return testutil.ToFloat64(f.Metrics.Expired.WithLabelValues("g")) == 7 })
}

func TestListenRefusesMistakes(t *testing.T) {
	registry, _ := newFixture(t).registry()
	var r recorder
	topics := []string{refunds, orders}
	require.NoError(t, registry.Listen(consumer.Listener{Group: "g", Topics: topics, Handle: r.one}))
	require.NoError(t, registry.Listen(consumer.Listener{Group: "g", Name: "b", Topics: topics[1:], Handle: r.one}))
	for want, l := range map[string]consumer.Listener{
		"letters, digits": {Group: "a b", Topics: topics, Handle: r.one},
		"needs Topics":    {Group: "h", Handle: r.one},
		"either Handle":   {Group: "h", Topics: topics, Handle: r.one, HandleBatch: r.batch},
		"Name of its own": {Group: "g", Topics: topics, Handle: r.one},
		"agree on Latest": {Group: "g", Name: "c", Topics: topics, Handle: r.one, Latest: true},
		"negative":        {Group: "h", Topics: topics, Handle: r.one, Rate: -1},
	} {
		assert.ErrorContains(t, registry.Listen(l), want)
	}
	assert.Equal(t, map[string][]string{"g": {orders, refunds}}, registry.Groups())
}
