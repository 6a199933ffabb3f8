package kafka

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"tidings/internal/broker"
	"tidings/internal/broker/brokertest"
)

func onDatabase(database string) broker.Subscription {
	return broker.Subscription{Group: "g", Topics: []string{"a"}, Database: database}
}

func awaitOwner(t *testing.T, transport *Transport, want string) {
	t.Helper()
	eventually(t, "the owner "+want, func() bool {
		owner, err := transport.Owner(t.Context(), "g", []string{"a"})
		return err == nil && owner == want
	})
}

func TestGroupKeepsItsOwnerUntilItIsTakenOver(t *testing.T) {
	transport := open(t, Options{Partitions: 2})
	l := listen(t, transport, onDatabase("first"))
	awaitOwner(t, transport, "first")
	require.ErrorIs(t, transport.Consume(t.Context(), onDatabase("second"), nil), broker.ErrOtherDatabase)
	require.NoError(t, transport.Publish(t.Context(), numbered("a", 0, 10)))
	l.await(10)
	require.ErrorIs(t, transport.TakeOver(t.Context(), "g", []string{"a"}, "second"), broker.ErrGroupActive)
	l.stop()

	require.NoError(t, transport.Reset(t.Context(), "g", nil, broker.Position{Latest: true}))
	require.ErrorIs(t, transport.Consume(t.Context(), onDatabase("second"), nil), broker.ErrOtherDatabase)

	later := numbered("a", 10, 20)
	require.NoError(t, transport.Publish(t.Context(), later))
	require.NoError(t, transport.TakeOver(t.Context(), "g", []string{"a"}, "second"))
	require.ErrorIs(t, transport.Consume(t.Context(), onDatabase("first"), nil), broker.ErrOtherDatabase)
	assert.ElementsMatch(t, brokertest.Values(later), brokertest.Values(listen(t, transport, onDatabase("second")).awaitAll(later)))
}

func TestOtherDatabaseIsRefusedBeforeAndAfterJoining(t *testing.T) {
	cluster := fake(t)
	transport := open(t, Options{Brokers: cluster.ListenAddrs()})
	var joins atomic.Int32
	cluster.ControlKey(int16(kmsg.JoinGroup), func(kmsg.Request) (kmsg.Response, error, bool) {
		if joins.Add(1) == 1 {
			cluster.SleepControl(func() { assert.NoError(t, transport.TakeOver(t.Context(), "g", []string{"a"}, "second")) })
		}
		return nil, nil, false
	})
	require.NoError(t, transport.Publish(t.Context(), numbered("a", 0, 1)))
	require.ErrorIs(t, transport.Consume(t.Context(), onDatabase("first"), nil), broker.ErrOtherDatabase, "taken over while joining")

	before := joins.Load()
	require.ErrorIs(t, transport.Consume(t.Context(), onDatabase("first"), nil), broker.ErrOtherDatabase)
	assert.Equal(t, before, joins.Load(), "a join would rebalance the group")
}

func TestRunningGroupWithoutAnOwnerIsClaimedByTheFirstToNameOne(t *testing.T) {
	transport := open(t, Options{Partitions: 2})
	listen(t, transport, on("a"))
	awaitPosition(t, transport)
	listen(t, transport, onDatabase("first"))
	awaitOwner(t, transport, "first")
}

func TestTakingOverANewGroupGivesItNoPosition(t *testing.T) {
	transport := open(t, Options{Partitions: 1})
	require.NoError(t, transport.Publish(t.Context(), numbered("a", 0, 10)))
	require.NoError(t, transport.TakeOver(t.Context(), "g", []string{"a"}, "first"))
	awaitOwner(t, transport, "first")
	lags, err := transport.Lag(t.Context(), "g", nil)
	require.NoError(t, err)
	assert.Empty(t, lags)

	sub := onDatabase("first")
	sub.Since = time.Now().Add(time.Millisecond)
	time.Sleep(2 * time.Millisecond) // Kafka's times are in milliseconds.
	later := numbered("a", 10, 20)
	require.NoError(t, transport.Publish(t.Context(), later))
	assert.Equal(t, brokertest.Values(later), brokertest.Values(listen(t, transport, sub).awaitAll(later)))
}

func TestMalformedOutboxHeaderMeansAnotherProducer(t *testing.T) {
	transport := open(t, Options{Partitions: 1})
	want := []broker.OutboxPosition{{Database: "db1", Position: 7}, {Database: "db2", Position: 1 << 62}, {}}
	for _, at := range want {
		require.NoError(t, transport.Publish(t.Context(), []broker.Record{{Topic: "a", Outbox: at}}))
	}
	producer := franz(t, transport, kgo.DefaultProduceTopic(transport.prefix+"a"))
	for _, value := range []string{"", "db1", "db1:", ":7", "db1:-7", "db1:7x", "d b:7", "db1:9223372036854775808"} {
		record := &kgo.Record{Headers: []kgo.RecordHeader{{Key: "trace"}, {Key: outboxHeader, Value: []byte(value)}}}
		require.NoError(t, producer.ProduceSync(t.Context(), record).FirstErr())
		want = append(want, broker.OutboxPosition{})
	}
	for i, r := range listen(t, transport, on("a")).await(len(want)) {
		assert.Equal(t, want[i], r.Outbox, "record %d", i)
	}
}
