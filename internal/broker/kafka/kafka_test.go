package kafka

import (
	"context"
	"log/slog"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"

	"tidings/internal/broker"
	"tidings/internal/broker/brokertest"
	"tidings/internal/testenv"
	"tidings/internal/wait"
)

const patience = 90 * time.Second

func TestConformance(t *testing.T) {
	brokertest.Run(t, func(t *testing.T) broker.Transport { return open(t, Options{}) })
}

func fake(t *testing.T) *kfake.Cluster {
	t.Helper()
	cluster, err := kfake.NewCluster(kfake.NumBrokers(3))
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	return cluster
}

// open returns a transport on o's brokers, else on the exported ones, else on a fake cluster.
func open(t *testing.T, o Options) *Transport {
	t.Helper()
	if o.Brokers == nil {
		o.Brokers, o.Prefix = testenv.KafkaBrokers(), testenv.Prefix(t)
	}
	if len(o.Brokers) == 0 {
		o.Brokers = fake(t).ListenAddrs()
	}
	if o.Logger == nil {
		o.Logger = slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelDebug}))
	}
	transport, err := New(o)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, transport.Close()) })
	return transport
}

// client is kafka-go's own, for what the transport cannot do.
func client(t *testing.T, transport *Transport) *kafkago.Client {
	t.Helper()
	connections := &kafkago.Transport{}
	t.Cleanup(connections.CloseIdleConnections)
	return &kafkago.Client{Addr: kafkago.TCP(transport.cluster.seeds...), Transport: connections, Timeout: patience}
}

func numbered(topic string, from, to int) []broker.Record {
	var records []broker.Record
	for i := from; i < to; i++ {
		records = append(records, broker.Record{Topic: topic, Key: []byte(strconv.Itoa(i % 10)), Value: []byte(strconv.Itoa(i))})
	}
	return records
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	for !done() {
		require.True(t, wait.Pause(ctx, 10*time.Millisecond), "gave up waiting for %s", what)
	}
}

func awaitNoLag(t *testing.T, transport *Transport, topics ...string) {
	t.Helper()
	eventually(t, "no lag", func() bool {
		lags, err := transport.Lag(t.Context(), "g", topics)
		return err == nil && !slices.ContainsFunc(lags, func(l broker.Lag) bool { return l.Behind != 0 })
	})
}

// listener is a member of the group "g".
type listener struct {
	t    *testing.T
	stop func()

	mu      sync.Mutex
	got     []broker.Record
	expired map[string]int64
}

func listen(t *testing.T, transport *Transport, sub broker.Subscription) *listener {
	t.Helper()
	l := &listener{t: t, expired: map[string]int64{}}
	sub.Group = "g"
	sub.Expired = func(topic string, count int64) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.expired[topic] += count
	}
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		assert.NoError(t, transport.Consume(ctx, sub, func(_ context.Context, records []broker.Record) error {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.got = append(l.got, records...)
			return nil
		}))
	})
	l.stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(l.stop)
	return l
}

func on(topics ...string) broker.Subscription {
	return broker.Subscription{Topics: topics, MaxBatch: 10_000}
}

func (l *listener) records() []broker.Record {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.got)
}

func (l *listener) await(n int) []broker.Record {
	l.t.Helper()
	eventually(l.t, strconv.Itoa(n)+" records", func() bool { return len(l.records()) >= n })
	return l.records()
}

// awaitAll waits until each of want has come at least once.
func (l *listener) awaitAll(want []broker.Record) []broker.Record {
	l.t.Helper()
	eventually(l.t, "every record", func() bool {
		got := brokertest.Values(l.records())
		return !slices.ContainsFunc(want, func(r broker.Record) bool { return !slices.Contains(got, string(r.Value)) })
	})
	return l.records()
}

func TestNewRefusesBadOptions(t *testing.T) {
	for want, o := range map[string]Options{
		"no brokers":            {Brokers: []string{}},
		`compression "brotli"`:  {Compression: "brotli"},
		"TLS CA file":           {TLSCAFile: "absent.pem"},
		"no PEM certificate":    {TLSCAFile: "kafka.go"},
		"certificate and key":   {TLSCertFile: "absent.pem"},
		`mechanism "gssapi"`:    {SASLMechanism: "gssapi", SASLUsername: "tidings"},
		"character that SCRAM ": {SASLMechanism: "SCRAM-SHA-256", SASLUsername: "tidings", SASLPassword: "hunter2\a"},
	} {
		if o.Brokers == nil {
			o.Brokers = []string{"127.0.0.1:9092"}
		}
		_, err := New(o)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
