package listen_test

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"golang.org/x/sync/errgroup"

	"tidings/consumer"
	"tidings/event"
	"tidings/internal/broker"
	"tidings/internal/broker/kafka"
	"tidings/internal/dedup"
	"tidings/internal/jobs"
	"tidings/internal/listen"
	"tidings/internal/metrics"
	"tidings/internal/outbox"
	"tidings/internal/redisconn"
	"tidings/internal/store"
	"tidings/internal/store/storetest"
	"tidings/internal/testenv"
	"tidings/internal/wake"
	"tidings/model"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	orders  = "orders"
	refunds = "refunds"
)

var (
	quickly   = consumer.Retry{Attempts: 2, First: time.Millisecond}
	errOutage = model.Errorf(model.Unavailable, "database_unavailable", "the database is unavailable")
)

// fixture is a database and a transport: the exported Kafka, or else the outbox.
type fixture struct {
	*testing.T
	listen.Options
	bus  *wake.Bus
	dead *jobs.DeadLetters
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	s, bus := storetest.OpenWithBus(t)
	return fixtureOn(t, s, bus)
}

func fixtureOn(t *testing.T, s *store.Store, bus *wake.Bus) *fixture {
	f := &fixture{T: t, bus: bus, dead: jobs.NewDeadLetters(s)}
	f.Store, f.Metrics, f.Logger = s, metrics.New(), slog.New(slog.DiscardHandler)
	f.Transport = outbox.New(s, bus, f.Logger)
	if brokers := testenv.KafkaBrokers(); len(brokers) > 0 {
		transport, err := kafka.New(kafka.Options{Brokers: brokers, Prefix: testenv.Prefix(t), Logger: f.Logger})
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, transport.Close()) })
		f.Transport = transport
	}
	for _, topic := range []string{orders, refunds} {
		require.NoError(t, f.Transport.CreateTopic(t.Context(), topic, 0))
	}
	return f
}

func (f *fixture) useRedis() {
	url := testenv.RedisURL()
	if url == "" {
		url = "redis://" + miniredis.RunT(f).Addr()
	}
	client, err := redisconn.Open(url)
	require.NoError(f, err)
	f.Cleanup(func() { assert.NoError(f, client.Close()) })
	f.Dedup = dedup.New(client, testenv.Prefix(f), f.Logger)
}

func (f *fixture) registry() (*listen.Registry, *jobs.Runner) {
	options := f.Options
	options.Jobs = jobs.New(f.Store, f.bus, f.Metrics, f.Logger)
	return listen.New(options), options.Jobs
}

// start runs the listeners as one worker process would.
func (f *fixture) start(listeners ...consumer.Listener) (stop func()) {
	registry, runner := f.registry()
	for _, l := range listeners {
		if l.Topics == nil {
			l.Topics = []string{orders}
		}
		require.NoError(f, registry.Listen(l))
	}
	return testenv.Run(f, func(ctx context.Context) error {
		var both errgroup.Group
		both.Go(func() error { return registry.Run(ctx) })
		both.Go(func() error { return runner.Run(ctx) })
		return both.Wait()
	})
}

func (f *fixture) publish(records ...broker.Record) {
	require.NoError(f, f.Transport.Publish(f.Context(), records))
}

// numbered returns orders whose entityId counts up, and which take the keys in turn.
func numbered(from, to, keys int) (records []broker.Record) {
	for n := from; n < to; n++ {
		records = append(records, broker.Record{
			Topic: orders, Key: fmt.Append(nil, n%keys),
			Value: fmt.Appendf(nil, `{"id":"e%d","entityId":%d,"entityUserId":%d}`, n, n, n%keys),
		})
	}
	return records
}

// settle waits until the group has read everything and no job is left to run, and returns the dead letters.
func (f *fixture) settle(group string, topics ...string) []jobs.Letter {
	f.Helper()
	testenv.Await(f, "the group to catch up", func() bool {
		lags, err := f.Transport.Lag(f.Context(), group, append(topics, orders))
		require.NoError(f, err)
		return !slices.ContainsFunc(lags, func(l broker.Lag) bool { return l.Behind > 0 })
	})
	testenv.Await(f, "the jobs to end", func() (idle bool) {
		require.NoError(f, f.Store.Read(f.Context(), func(tx *store.Tx) error {
			idle = !slices.ContainsFunc(tx.CountJobs(), func(c store.JobCount) bool { return c.State != model.JobDead })
			return nil
		}))
		return idle
	})
	letters, _, err := f.dead.List(f.Context(), "", 0, 0)
	require.NoError(f, err)
	return letters
}

// recorder keeps the events that a listener has accepted.
type recorder struct {
	mu     sync.Mutex
	events []event.Event
}

func (r *recorder) one(ctx context.Context, e event.Event) error {
	return r.batch(ctx, []event.Event{e})
}

func (r *recorder) batch(_ context.Context, events []event.Event) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.events = append(r.events, events...)
	return nil
}

func (r *recorder) all() []event.Event {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.events)
}

func (r *recorder) numbers() (numbers []int64) {
	for _, e := range r.all() {
		numbers = append(numbers, e.EntityID)
	}
	return numbers
}

func (r *recorder) await(t testing.TB, count int) {
	t.Helper()
	testenv.Await(t, fmt.Sprint(count, " events"), func() bool { return len(r.all()) >= count })
}

// assertOnceInOrder checks for exactly the events of numbered(0, count, keys), in order by key.
func (r *recorder) assertOnceInOrder(t testing.TB, count, keys int64) {
	t.Helper()
	want, got := map[int64][]int64{}, map[int64][]int64{}
	for n := range count {
		want[n%keys] = append(want[n%keys], n)
	}
	for _, n := range r.numbers() {
		got[n%keys] = append(got[n%keys], n)
	}
	assert.Equal(t, want, got)
}
