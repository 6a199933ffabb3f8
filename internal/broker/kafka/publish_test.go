package kafka

import (
	"bytes"
	"context"
	"net"
	"slices"
	"strconv"
	"testing"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"tidings/internal/broker"
	"tidings/internal/broker/brokertest"
)

func TestPublishSplitsWhatExceedsOneRequest(t *testing.T) {
	transport := open(t, Options{})
	sent := numbered("a", 0, 10_000)
	for i := range 200 {
		sent[i*50].Value = append(sent[i*50].Value, bytes.Repeat([]byte{' '}, 64<<10)...)
	}
	require.NoError(t, transport.Publish(t.Context(), sent))

	byKey := func(a, b broker.Record) int { return bytes.Compare(a.Key, b.Key) }
	got := listen(t, transport, on("a")).await(len(sent))
	slices.SortStableFunc(sent, byKey)
	slices.SortStableFunc(got, byKey)
	assert.True(t, slices.Equal(brokertest.Values(sent), brokertest.Values(got)), "each record once, in order by key")
}

func TestPublishFitsATopicsOwnSizeLimit(t *testing.T) {
	transport := open(t, Options{})
	made, err := client(t, transport).CreateTopics(t.Context(), &kafkago.CreateTopicsRequest{Topics: []kafkago.TopicConfig{{
		Topic: transport.prefix + "a", NumPartitions: 1, ReplicationFactor: 1,
		ConfigEntries: []kafkago.ConfigEntry{{ConfigName: "max.message.bytes", ConfigValue: "2000"}},
	}}})
	require.NoError(t, err)
	require.NoError(t, made.Errors[transport.prefix+"a"])

	sent := numbered("a", 0, 1000)
	require.NoError(t, transport.Publish(t.Context(), sent))
	assert.Equal(t, brokertest.Values(sent), brokertest.Values(listen(t, transport, on("a")).await(len(sent))))
	require.ErrorIs(t, transport.Publish(t.Context(), []broker.Record{{Topic: "a", Value: make([]byte, 3000)}}), broker.ErrRefused)
}

func TestEveryCodecRoundTrips(t *testing.T) {
	transport := open(t, Options{Partitions: 1})
	var sent []broker.Record
	for i, codec := range []string{"none", "gzip", "snappy", "lz4", "ZSTD"} {
		records := numbered("a", i*100, i*100+100)
		require.NoError(t, transport.PublishWith(t.Context(), records, broker.Delivery{Compression: codec}))
		sent = append(sent, records...)
	}
	assert.Equal(t, brokertest.Values(sent), brokertest.Values(listen(t, transport, on("a")).await(len(sent))))
}

func TestKeysLandWhereAnotherClientPutsThem(t *testing.T) {
	transport := open(t, Options{Partitions: 7})
	sent := numbered("a", 0, 100)
	for i := range sent {
		sent[i].Key = []byte(strconv.Itoa(i * i * 7919))
	}
	require.NoError(t, transport.Publish(t.Context(), sent))
	java := kgo.StickyKeyPartitioner(nil).ForTopic("a")
	for _, r := range listen(t, transport, on("a")).await(len(sent)) {
		assert.Equal(t, java.Partition(&kgo.Record{Key: r.Key}, 7), r.Partition)
	}
}

func TestInvalidTopicIsRefusedAtOnce(t *testing.T) {
	transport := open(t, Options{})
	require.ErrorIs(t, transport.Publish(t.Context(), numbered("no spaces", 0, 1)), broker.ErrRefused)
	require.ErrorContains(t, transport.Consume(t.Context(), broker.Subscription{Group: "g", Topics: []string{"no spaces"}}, nil), "no spaces")
}

func TestFailedBatchIsNotOvertaken(t *testing.T) {
	cluster := fake(t)
	transport := open(t, Options{Brokers: cluster.ListenAddrs(), Partitions: 1})
	requests := 0
	cluster.ControlKey(int16(kmsg.Produce), func(req kmsg.Request) (kmsg.Response, error, bool) {
		assert.EqualValues(t, -1, req.(*kmsg.ProduceRequest).Acks)
		if requests++; requests != 2 {
			return nil, nil, false
		}
		res := req.ResponseKind().(*kmsg.ProduceResponse)
		res.Topics = []kmsg.ProduceResponseTopic{{Topic: "a", Partitions: []kmsg.ProduceResponseTopicPartition{
			{ErrorCode: int16(kafkago.NotLeaderForPartition)},
		}}}
		return res, nil, true
	})
	sent := numbered("a", 0, 60)
	for i := range sent {
		sent[i].Key = make([]byte, 64<<10)
	}
	require.NoError(t, transport.Publish(t.Context(), sent))
	assert.Equal(t, brokertest.Values(sent), brokertest.Values(listen(t, transport, on("a")).await(len(sent))))
}

func TestTooFewReplicasAreNotWaitedFor(t *testing.T) {
	cluster := fake(t)
	transport := open(t, Options{Brokers: cluster.ListenAddrs(), Partitions: 1})
	cluster.ControlKey(int16(kmsg.Produce), func(req kmsg.Request) (kmsg.Response, error, bool) {
		res := req.ResponseKind().(*kmsg.ProduceResponse)
		res.Topics = []kmsg.ProduceResponseTopic{{Topic: "a", Partitions: []kmsg.ProduceResponseTopicPartition{
			{ErrorCode: int16(kafkago.NotEnoughReplicas)},
		}}}
		return res, nil, true // Only the first request gets this answer.
	})
	require.ErrorIs(t, transport.Publish(t.Context(), numbered("a", 0, 1)), broker.ErrTopicBlocked)
	require.NoError(t, transport.Publish(t.Context(), numbered("a", 0, 1)))
}

func TestSilentBrokerDoesNotOutlastTheContext(t *testing.T) {
	silent, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer silent.Close()
	transport := open(t, Options{Brokers: []string{silent.Addr().String()}})

	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- transport.Publish(ctx, numbered("a", 0, 1)) }()
	conn, err := silent.Accept()
	require.NoError(t, err)
	defer conn.Close()
	cancel()
	require.ErrorIs(t, <-done, context.Canceled)
}
