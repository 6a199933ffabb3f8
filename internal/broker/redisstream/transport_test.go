package redisstream

import (
	"bufio"
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/alicebob/miniredis/v2/server"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/internal/broker"
	"tidings/internal/broker/brokertest"
	"tidings/internal/testenv"
)

const topic = "like"

// redisURL is the exported Redis, or else a miniredis that is taught the one command it lacks.
func redisURL(t *testing.T) string {
	t.Helper()
	if url := testenv.RedisURL(); url != "" {
		return url
	}
	mini := miniredis.RunT(t)
	srv := mini.Server()
	srv.SetPreHook(func(peer *server.Peer, command string, args ...string) bool {
		if command != "XGROUP" || args[0] != "SETID" {
			return false
		}
		unheard := server.NewPeer(bufio.NewWriter(io.Discard))
		unheard.Ctx = peer.Ctx
		srv.Dispatch(unheard, []string{"XGROUP", "DESTROY", args[1], args[2]})
		srv.Dispatch(peer, []string{"XGROUP", "CREATE", args[1], args[2], args[3]})
		return true
	})
	return "redis://" + mini.Addr()
}

func open(t *testing.T, options Options) *Transport {
	t.Helper()
	options.Partitions, options.Logger = 4, slog.New(slog.DiscardHandler)
	transport, err := New(options)
	require.NoError(t, err)
	transport.tick = 100 * time.Millisecond
	t.Cleanup(func() { assert.NoError(t, transport.Close()) })
	return transport
}

func withTopic(t *testing.T, options Options) *Transport {
	t.Helper()
	transport := open(t, options)
	require.NoError(t, transport.CreateTopic(t.Context(), topic, 0))
	return transport
}

// fresh runs the test in parallel, since a publish may spend a second waiting for Redis's disk.
func fresh(t *testing.T) Options {
	t.Helper()
	t.Parallel()
	return Options{URL: redisURL(t), Prefix: testenv.Prefix(t)}
}

func numbered(from, to int) []broker.Record {
	var records []broker.Record
	for i := from; i < to; i++ {
		records = append(records, broker.Record{Topic: topic, Key: []byte(strconv.Itoa(i)), Value: []byte(strconv.Itoa(i))})
	}
	return records
}

func subscription(group string) broker.Subscription {
	return broker.Subscription{Group: group, Topics: []string{topic}, MaxBatch: 1000}
}

func eventually(t *testing.T, done func() bool) {
	t.Helper()
	require.Eventually(t, done, time.Minute, 10*time.Millisecond)
}

// worker is a running member that accepts every batch.
type worker struct {
	stop    func()
	mu      sync.Mutex
	records []broker.Record
}

func join(t *testing.T, transport *Transport, sub broker.Subscription) *worker {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	w := &worker{stop: func() {
		cancel()
		running.Wait()
	}}
	running.Go(func() {
		assert.NoError(t, transport.Consume(ctx, sub, func(_ context.Context, batch []broker.Record) error {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.records = append(w.records, batch...)
			return nil
		}))
	})
	t.Cleanup(w.stop)
	return w
}

func (w *worker) got() []broker.Record {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.records)
}

func awaitNoLag(t *testing.T, transport *Transport, group string) {
	t.Helper()
	eventually(t, func() bool {
		lags, err := transport.Lag(t.Context(), group, nil)
		return err == nil && len(lags) > 0 && !slices.ContainsFunc(lags, func(l broker.Lag) bool { return l.Behind != 0 })
	})
}

func TestConformance(t *testing.T) {
	brokertest.Run(t, func(t *testing.T) broker.Transport {
		t.Helper()
		return open(t, fresh(t))
	})
}

func TestMembersShareStreamsEvenly(t *testing.T) {
	transport := withTopic(t, fresh(t))
	a, b := join(t, transport, subscription("g")), join(t, transport, subscription("g"))
	eventually(t, func() bool {
		holders := transport.client.HVals(t.Context(), transport.leasesKey("g")).Val()
		slices.Sort(holders)
		return len(holders) == 4 && holders[0] == holders[1] && holders[1] != holders[2] && holders[2] == holders[3]
	})
	sent := numbered(0, 40)
	require.NoError(t, transport.Publish(t.Context(), sent))
	awaitNoLag(t, transport, "g")
	assert.NotEmpty(t, a.got())
	assert.NotEmpty(t, b.got())
	assert.ElementsMatch(t, brokertest.Values(sent), brokertest.Values(slices.Concat(a.got(), b.got())))
}

func TestAStreamGoesToAMemberThatReadsItsTopic(t *testing.T) {
	members := []string{"c\nlike", "a\nlike\nfollow", "b\nfollow"}
	assert.Equal(t, members[1], assignee(stream{topic: "like", partition: 0}, members))
	assert.Equal(t, members[0], assignee(stream{topic: "like", partition: 1}, members))
	assert.Equal(t, members[2], assignee(stream{topic: "follow", partition: 1}, members))
}

func TestRecordsTrimmedByHandAreReported(t *testing.T) {
	transport := open(t, fresh(t))
	require.NoError(t, transport.CreateTopic(t.Context(), topic, 1))
	sub := subscription("g")
	require.NoError(t, transport.Reset(t.Context(), "g", sub.Topics, broker.Position{}))
	require.NoError(t, transport.Publish(t.Context(), numbered(0, 10)))
	require.NoError(t, transport.client.XTrimMaxLen(t.Context(), transport.key("stream:like:0"), 3).Err())

	expired := map[string]int64{}
	sub.Expired = func(topic string, count int64) { expired[topic] += count }
	w := join(t, transport, sub)
	awaitNoLag(t, transport, "g")
	w.stop()
	assert.Equal(t, []string{"7", "8", "9"}, brokertest.Values(w.got()))
	assert.Equal(t, map[string]int64{topic: 7}, expired)
}

func TestExpiredRecordsAreReportedThoughTheAckFails(t *testing.T) {
	transport := open(t, fresh(t))
	sub := broker.Subscription{Group: "g", Topics: []string{topic, "follow"}, MaxBatch: 100}
	for _, name := range sub.Topics {
		require.NoError(t, transport.CreateTopic(t.Context(), name, 1))
	}
	require.NoError(t, transport.Reset(t.Context(), "g", sub.Topics, broker.Position{}))
	require.NoError(t, transport.Publish(t.Context(), append(numbered(0, 10), broker.Record{Topic: "follow"})))
	require.NoError(t, transport.client.XTrimMaxLen(t.Context(), transport.key("stream:like:0"), 3).Err())

	expired := map[string]int64{}
	sub.Expired = func(topic string, count int64) { expired[topic] += count }
	loseOneLease := sync.OnceValue(func() error {
		return transport.client.HDel(t.Context(), transport.leasesKey("g"), transport.key("stream:follow:0")).Err()
	})
	stop := testenv.Run(t, func(ctx context.Context) error {
		return transport.Consume(ctx, sub, func(context.Context, []broker.Record) error { return loseOneLease() })
	})
	awaitNoLag(t, transport, "g")
	stop()
	assert.Equal(t, map[string]int64{topic: 7}, expired)
}

func TestFailingHandlerIsLoggedOnce(t *testing.T) {
	transport := withTopic(t, fresh(t))
	var log strings.Builder
	transport.options.Logger = slog.New(slog.NewTextHandler(&log, nil))
	require.NoError(t, transport.Publish(t.Context(), numbered(0, 1)))
	tries := 0
	stop := testenv.Run(t, func(ctx context.Context) error {
		return transport.Consume(ctx, subscription("g"), func(context.Context, []broker.Record) error {
			if tries++; tries < 3 {
				return errors.New("the database is down")
			}
			return nil
		})
	})
	awaitNoLag(t, transport, "g")
	stop()
	assert.Equal(t, 1, strings.Count(log.String(), "the database is down"))
	assert.Contains(t, log.String(), "working again")
}

func TestBatchBytesAreBounded(t *testing.T) {
	transport := withTopic(t, fresh(t))
	sent := numbered(0, pageSize+100)
	for i := range sent {
		sent[i].Value = make([]byte, maxBatchBytes/pageSize)
	}
	require.NoError(t, transport.Publish(t.Context(), sent))
	from, err := transport.seek(t.Context(), nil, broker.Position{})
	require.NoError(t, err)
	reader, err := transport.newReader(t.Context())
	require.NoError(t, err)
	defer reader.close()

	b, err := reader.read(t.Context(), from, 10_000, time.Second)
	require.NoError(t, err)
	assert.Equal(t, pageSize, len(b.records)) //nolint:testifylint // Len would print megabytes.
}

func TestBadSubscriptionsAndTopicsAreRefused(t *testing.T) {
	transport := open(t, fresh(t))
	require.Error(t, transport.Consume(t.Context(), broker.Subscription{Group: "g", MaxBatch: 1}, nil))
	require.ErrorContains(t, transport.CreateTopic(t.Context(), topic, configs.MaxRedisPartitions+1), "partitions")
	require.ErrorIs(t, transport.Tail(t.Context(), []string{topic}, broker.Position{}, nil), broker.ErrUnknownTopic)
}

func TestEntriesOfTheFirstReleaseAreRead(t *testing.T) {
	transport := open(t, fresh(t))
	require.NoError(t, transport.CreateTopic(t.Context(), topic, 1))
	key := transport.key("stream:like:0")
	old := &redis.XAddArgs{Stream: key, ID: "1000-1", Values: []string{"key", "k", "value", "old"}}
	require.NoError(t, transport.client.XAdd(t.Context(), old).Err())
	require.NoError(t, transport.client.HSet(t.Context(), transport.lastIDsKey(), key, old.ID).Err())
	position := broker.OutboxPosition{Database: "db1", Position: 7}
	require.NoError(t, transport.Publish(t.Context(), []broker.Record{{Topic: topic, Value: []byte("new"), Outbox: position}}))

	sub := subscription("g")
	sub.Database = "db1"
	w := join(t, transport, sub)
	awaitNoLag(t, transport, "g")
	got := w.got()
	require.Equal(t, []string{"old", "new"}, brokertest.Values(got))
	assert.Zero(t, got[0].Outbox)
	assert.Equal(t, position, got[1].Outbox)
}

func TestARefusedMemberTakesNoLease(t *testing.T) {
	transport := withTopic(t, fresh(t))
	require.NoError(t, transport.TakeOver(t.Context(), "g", nil, "db1"))
	sub := subscription("g")
	sub.Database = "db2"
	require.ErrorIs(t, transport.Consume(t.Context(), sub, nil), broker.ErrOtherDatabase)
	assert.Zero(t, transport.client.Exists(t.Context(), transport.leasesKey("g"), transport.membersKey("g")).Val())
}
