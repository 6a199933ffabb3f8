package brokertest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/internal/broker"
	"tidings/internal/wait"
)

const (
	apples = "apples"
	pears  = "pears"
	absent = "absent" // the topic that Run does not make

	keys       = 10 // numbered records take this many keys in turn
	probeValue = "probe"

	// patience covers a Kafka rebalance on a busy machine. Only a failing test waits it out.
	patience = time.Minute
	poll     = 10 * time.Millisecond
)

func bothTopics() []string { return []string{apples, pears} }

func subscription(group string, topics ...string) broker.Subscription {
	return broker.Subscription{Group: group, Topics: topics}
}

func numbered(topic string, from, to int) []broker.Record {
	var records []broker.Record
	for i := from; i < to; i++ {
		records = append(records, broker.Record{
			Topic: topic, Key: []byte(strconv.Itoa(i % keys)), Value: []byte(strconv.Itoa(i)),
		})
	}
	return records
}

// byKey keeps just the order that a transport promises, so equal results mean the same records,
// each once, in order by key.
func byKey(records []broker.Record) map[string][]string {
	values := map[string][]string{}
	for _, r := range records {
		key := r.Topic + "/" + string(r.Key)
		values[key] = append(values[key], string(r.Value))
	}
	return values
}

func contents(records []broker.Record) []string {
	var out []string
	for _, r := range records {
		out = append(out, fmt.Sprintf("%s %q %q", r.Topic, r.Key, r.Value))
	}
	return out
}

func origins(records []broker.Record) []string {
	var out []string
	for _, r := range records {
		out = append(out, r.Origin()+" "+string(r.Value))
	}
	return out
}

// fixture is one subtest and its transport.
type fixture struct {
	*testing.T
	transport broker.Transport
}

// eventually polls on the test's own goroutine, so that done may stop the test.
func (f *fixture) eventually(what string, done func() bool) {
	f.Helper()
	ctx, cancel := context.WithTimeout(f.Context(), patience)
	defer cancel()
	for !done() {
		require.True(f, wait.Pause(ctx, poll), "gave up waiting for %s", what)
	}
}

func (f *fixture) publish(records []broker.Record) {
	f.Helper()
	require.NoError(f, f.transport.Publish(f.Context(), records))
}

// publishInTwoGoes also returns the time of the first late record, which all early ones precede.
func (f *fixture) publishInTwoGoes() (early, late []broker.Record, between time.Time) {
	f.Helper()
	early, late = numbered(apples, 0, 10), numbered(apples, 10, 20)
	f.publish(early)
	published := time.Now()
	f.eventually("the clock to move on", func() bool { return time.Since(published) > 2*time.Millisecond })
	f.publish(late)

	reader := f.tail(broker.Position{}, apples)
	defer reader.stop()
	stored := reader.await(len(early) + len(late))
	slices.SortFunc(stored, func(a, b broker.Record) int { return a.Time.Compare(b.Time) })
	return early, late, stored[len(early)].Time
}

// probe publishes until a reader that starts at the end of apples has shown that it is under way.
func (f *fixture) probe(r *reader) {
	f.Helper()
	f.eventually("a probe to arrive", func() bool {
		f.publish([]broker.Record{{Topic: apples, Key: []byte("0"), Value: []byte(probeValue)}})
		return len(r.records()) > 0
	})
}

// behind totals the lag of the group "g".
func (f *fixture) behind(topics ...string) (total int64) {
	f.Helper()
	lags, err := f.transport.Lag(f.Context(), "g", topics)
	require.NoError(f, err)
	require.GreaterOrEqual(f, len(lags), len(topics))
	for _, l := range lags {
		require.GreaterOrEqual(f, l.Behind, int64(0))
		total += l.Behind
	}
	return total
}

// reset allows the broker a moment to notice that the last member has left.
func (f *fixture) reset(group string, to broker.Position) {
	f.Helper()
	var err error
	f.eventually("the group to stop", func() bool {
		err = f.transport.Reset(f.Context(), group, []string{apples}, to)
		return !errors.Is(err, broker.ErrGroupActive)
	})
	require.NoError(f, err)
}

// reader is a running Consume or Tail, and the records that its handler has accepted.
type reader struct {
	f      *fixture
	cancel context.CancelFunc
	done   chan struct{}

	mu       sync.Mutex
	accepted []broker.Record
}

// join starts a member. A nil handler accepts everything.
func (f *fixture) join(sub broker.Subscription, handle broker.Handler) *reader {
	return f.start(handle, func(ctx context.Context, h broker.Handler) error {
		return f.transport.Consume(ctx, sub, h)
	})
}

func (f *fixture) tail(from broker.Position, topics ...string) *reader {
	return f.start(nil, func(ctx context.Context, h broker.Handler) error {
		return f.transport.Tail(ctx, topics, from, h)
	})
}

func (f *fixture) start(handle broker.Handler, run func(context.Context, broker.Handler) error) *reader {
	ctx, cancel := context.WithCancel(f.Context())
	r := &reader{f: f, cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(r.done)
		assert.NoError(f, run(ctx, func(ctx context.Context, batch []broker.Record) error {
			if handle != nil {
				if err := handle(ctx, batch); err != nil {
					return err
				}
			}
			r.mu.Lock()
			defer r.mu.Unlock()
			r.accepted = append(r.accepted, batch...)
			return nil
		}))
	}()
	f.Cleanup(r.stop)
	return r
}

func (r *reader) stop() {
	r.cancel()
	select {
	case <-r.done:
	case <-time.After(patience):
		r.f.Error("the reader did not return after its context was cancelled")
	}
}

func (r *reader) records() []broker.Record {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.accepted)
}

func (r *reader) await(n int) []broker.Record {
	r.f.Helper()
	r.f.eventually(fmt.Sprintf("%d records", n), func() bool { return len(r.records()) >= n })
	return r.records()
}

// gate is a member whose handler waits to be released.
type gate struct {
	*reader
	release context.CancelFunc
}

// holdFirstBatch returns once the member is handling a batch.
func (f *fixture) holdFirstBatch(sub broker.Subscription) gate {
	f.Helper()
	held, release := context.WithCancel(f.Context())
	var entered atomic.Bool
	r := f.join(sub, func(ctx context.Context, _ []broker.Record) error {
		entered.Store(true)
		<-held.Done()
		return ctx.Err()
	})
	f.eventually("a delivery", entered.Load)
	return gate{r, release}
}

// Values returns the records' values as text, in order.
func Values(records []broker.Record) (values []string) {
	for _, r := range records {
		values = append(values, string(r.Value))
	}
	return values
}
