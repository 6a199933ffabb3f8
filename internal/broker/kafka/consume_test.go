package kafka

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"tidings/internal/broker"
	"tidings/internal/broker/brokertest"
)

// franz is a second, independent client, which has transactions.
func franz(t *testing.T, transport *Transport, opts ...kgo.Opt) *kgo.Client {
	t.Helper()
	c, err := kgo.NewClient(append(opts, kgo.SeedBrokers(transport.cluster.seeds...))...)
	require.NoError(t, err)
	t.Cleanup(c.Close)
	return c
}

func TestOnlyCommittedTransactionsAreDelivered(t *testing.T) {
	transport := open(t, Options{Partitions: 1})
	l := listen(t, transport, on("a"))
	require.NoError(t, transport.CreateTopic(t.Context(), "a", 0))
	producer := franz(t, transport, kgo.TransactionalID(transport.prefix+"txn"), kgo.DefaultProduceTopic(transport.prefix+"a"))
	begin := func(value string) {
		require.NoError(t, producer.BeginTransaction())
		require.NoError(t, producer.ProduceSync(t.Context(), kgo.StringRecord(value)).FirstErr())
	}

	begin("aborted alone")
	require.NoError(t, producer.EndTransaction(t.Context(), kgo.TryAbort))
	awaitNoLag(t, transport, "a")
	assert.Empty(t, l.records())

	begin("committed")
	require.NoError(t, producer.EndTransaction(t.Context(), kgo.TryCommit))
	begin("aborted around another")
	require.NoError(t, transport.Publish(t.Context(), []broker.Record{{Topic: "a", Value: []byte("plain")}}))
	require.NoError(t, producer.EndTransaction(t.Context(), kgo.TryAbort))
	begin("committed last")
	require.NoError(t, producer.EndTransaction(t.Context(), kgo.TryCommit))

	want := []string{"committed", "plain", "committed last"}
	assert.Equal(t, want, brokertest.Values(l.await(3)))
	awaitNoLag(t, transport, "a")
	l.stop()

	require.NoError(t, transport.Reset(t.Context(), "g", nil, broker.Position{}))
	assert.Equal(t, want, brokertest.Values(listen(t, transport, on("a")).await(3)), "the same when one fetch holds it all")
}

func TestExpiredRecordsAreCounted(t *testing.T) {
	transport := open(t, Options{Partitions: 1})
	sent := numbered("a", 0, 30)
	require.NoError(t, transport.Publish(t.Context(), sent[:10]))
	l := listen(t, transport, on("a"))
	l.await(10)
	l.stop()
	require.NoError(t, transport.Publish(t.Context(), sent[10:]))
	drop := kmsg.DeleteRecordsRequest{TimeoutMillis: millis(patience), Topics: []kmsg.DeleteRecordsRequestTopic{{
		Topic: transport.prefix + "a", Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Offset: 25}},
	}}}
	_, err := drop.RequestWith(t.Context(), franz(t, transport))
	require.NoError(t, err)

	l = listen(t, transport, on("a"))
	assert.Equal(t, brokertest.Values(sent[25:]), brokertest.Values(l.await(5)))
	awaitNoLag(t, transport, "a")
	l.stop()
	assert.Equal(t, map[string]int64{"a": 15}, l.expired)
}

func deleteTopic(t *testing.T, transport *Transport, topic string) {
	t.Helper()
	name := transport.prefix + topic
	before, err := transport.cluster.topicIDs(t.Context(), []string{name})
	require.NoError(t, err)
	res, err := client(t, transport).DeleteTopics(t.Context(), &kafkago.DeleteTopicsRequest{Topics: []string{name}})
	require.NoError(t, err)
	require.NoError(t, res.Errors[name])
	eventually(t, "the topic to go", func() bool {
		now, err := transport.cluster.topicIDs(t.Context(), []string{name})
		return err == nil && now[name] != before[name]
	})
}

func TestTopicMadeAgainUnderARunningMember(t *testing.T) {
	for name, size := range map[string]int{"shorter": 5, "longer": 50} {
		t.Run(name, func(t *testing.T) {
			transport := open(t, Options{Partitions: 1})
			sub := on("a")
			sub.Latest = true
			l := listen(t, transport, sub)
			awaitPosition(t, transport)
			require.NoError(t, transport.Publish(t.Context(), numbered("a", 0, 20)))
			l.await(20)

			deleteTopic(t, transport, "a")
			again := numbered("a", 100, 100+size)
			require.NoError(t, transport.Publish(t.Context(), again))
			l.awaitAll(again)
			awaitNoLag(t, transport, "a")
		})
	}
}

func TestVoidPositionRestartsAtTheBeginning(t *testing.T) {
	for name, at := range map[string]commit{
		"in an earlier topic": {position: position{offset: 5}, topicID: "earlier"},
		"past the end":        {position: position{offset: 500, epoch: -1}},
	} {
		t.Run(name, func(t *testing.T) {
			transport := open(t, Options{Partitions: 1})
			sent, topic := numbered("a", 0, 20), transport.prefix+"a"
			require.NoError(t, transport.Publish(t.Context(), sent))
			require.NoError(t, transport.cluster.offsetStore(transport.prefix+"g").write(t.Context(), commits{{topic, 0}: at}))

			lags, err := transport.Lag(t.Context(), "g", nil)
			require.NoError(t, err)
			assert.Equal(t, []broker.Lag{{Topic: "a", End: 20, Behind: 20}}, lags)
			assert.Equal(t, brokertest.Values(sent), brokertest.Values(listen(t, transport, on("a")).await(20)))
		})
	}
}

func awaitPosition(t *testing.T, transport *Transport) {
	t.Helper()
	eventually(t, "the group to take a position", func() bool {
		lags, err := transport.Lag(t.Context(), "g", nil)
		return err == nil && len(lags) > 0
	})
}

func TestLatestGroupKeepsItsStartBeforeAnyRecord(t *testing.T) {
	transport := open(t, Options{})
	require.NoError(t, transport.Publish(t.Context(), numbered("a", 0, 10)))
	sub := on("a")
	sub.Latest = true
	l := listen(t, transport, sub)
	awaitPosition(t, transport)
	l.stop()

	missed := numbered("a", 10, 20)
	require.NoError(t, transport.Publish(t.Context(), missed))
	assert.ElementsMatch(t, brokertest.Values(missed), brokertest.Values(listen(t, transport, sub).awaitAll(missed)))
}

func TestAddedPartitionsAreWrittenAndRead(t *testing.T) {
	transport := open(t, Options{Partitions: 1})
	l := listen(t, transport, on("a"))
	require.NoError(t, transport.Publish(t.Context(), numbered("a", 0, 10)))
	l.await(10)
	res, err := client(t, transport).CreatePartitions(t.Context(), &kafkago.CreatePartitionsRequest{
		Topics: []kafkago.TopicPartitionsConfig{{Name: transport.prefix + "a", Count: 4}},
	})
	require.NoError(t, err)
	require.NoError(t, res.Errors[transport.prefix+"a"])
	eventually(t, "the publisher to notice", func() bool {
		n, err := transport.Partitions(t.Context(), "a")
		return err == nil && n == 4
	})

	require.NoError(t, transport.Publish(t.Context(), numbered("a", 10, 20)))
	got := l.await(20)
	assert.ElementsMatch(t, brokertest.Values(numbered("a", 0, 20)), brokertest.Values(got))
	assert.True(t, slices.ContainsFunc(got, func(r broker.Record) bool { return r.Partition > 0 }))
}

func TestMovedLeadersAreFollowed(t *testing.T) {
	cluster := fake(t)
	transport := open(t, Options{Brokers: cluster.ListenAddrs(), Partitions: 1})
	l := listen(t, transport, on("a"))
	sent := numbered("a", 0, 30)
	require.NoError(t, transport.CreateTopic(t.Context(), "a", 0))
	for node := range 3 {
		require.NoError(t, cluster.MoveTopicPartition("a", 0, int32(node)))
		require.NoError(t, transport.Publish(t.Context(), sent[node*10:node*10+10]))
		l.await(node*10 + 10)
	}
	assert.Equal(t, brokertest.Values(sent), brokertest.Values(l.records()))
}

func TestStalledMemberJoinsAgain(t *testing.T) {
	cluster := fake(t)
	transport := open(t, Options{Brokers: cluster.ListenAddrs(), Partitions: 1})
	transport.stalledAfter = 10 * time.Millisecond
	var left atomic.Bool
	cluster.ControlKey(int16(kmsg.LeaveGroup), func(kmsg.Request) (kmsg.Response, error, bool) {
		left.Store(true)
		return nil, nil, false
	})
	// Until the member leaves, the broker admits to a record and does not send it.
	cluster.ControlKey(int16(kmsg.Fetch), func(req kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		res := req.ResponseKind().(*kmsg.FetchResponse)
		res.Topics = []kmsg.FetchResponseTopic{{Topic: "a", Partitions: []kmsg.FetchResponseTopicPartition{{LastStableOffset: 1}}}}
		return res, nil, !left.Load()
	})
	require.NoError(t, transport.Publish(t.Context(), numbered("a", 0, 1)))
	assert.Len(t, listen(t, transport, on("a")).await(1), 1)
}

func TestHungHandlerLosesItsPartitions(t *testing.T) {
	transport := open(t, Options{Partitions: 1, SessionTimeout: 6 * time.Second})
	transport.hungAfter = 100 * time.Millisecond
	require.NoError(t, transport.Publish(t.Context(), numbered("a", 0, 1)))
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	var hung atomic.Bool
	running.Go(func() {
		assert.NoError(t, transport.Consume(ctx, broker.Subscription{Group: "g", Topics: []string{"a"}}, func(context.Context, []broker.Record) error {
			hung.Store(true)
			<-ctx.Done() // Not the handler's own context, which a hung handler ignores.
			return ctx.Err()
		}))
	})
	eventually(t, "the handler to hang", hung.Load)
	assert.Len(t, listen(t, transport, on("a")).await(1), 1)
}

func TestGroupCanBePlacedBeforeItFirstRuns(t *testing.T) {
	transport := open(t, Options{Partitions: 1})
	require.NoError(t, transport.Publish(t.Context(), numbered("a", 0, 10)))
	end := broker.Position{Latest: true}
	require.ErrorContains(t, transport.Reset(t.Context(), "g", nil, end), "topics must be named")
	require.NoError(t, transport.Reset(t.Context(), "g", []string{"a", "absent"}, end))

	later := numbered("a", 10, 20)
	require.NoError(t, transport.Publish(t.Context(), later))
	assert.Equal(t, brokertest.Values(later), brokertest.Values(listen(t, transport, on("a", "absent")).awaitAll(later)))
}

func TestATopicThatCannotBeMadeHoldsUpNoOther(t *testing.T) {
	admin := open(t, Options{Partitions: 1})
	require.NoError(t, admin.Publish(t.Context(), numbered("a", 0, 1)))
	transport := open(t, Options{Brokers: admin.cluster.seeds, Prefix: admin.prefix, Replication: 9})
	member := listen(t, transport, on("a", "b"))
	member.await(1)
	lags, err := broker.LagOnAvailable(t.Context(), transport, "g", []string{"a", "b"})
	require.NoError(t, err)
	assert.Len(t, lags, 1)

	require.NoError(t, admin.Publish(t.Context(), numbered("b", 1, 2)))
	assert.Equal(t, []string{"0", "1"}, brokertest.Values(member.await(2)))
}
