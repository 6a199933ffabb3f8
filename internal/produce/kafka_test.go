package produce_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"tidings/event"
	"tidings/internal/broker"
	"tidings/internal/broker/kafka"
	"tidings/internal/produce"
	"tidings/internal/testenv"
	"tidings/producer"
)

// openKafka returns a transport on the exported brokers, or else on a fake cluster, and a function
// that reads the first n likes with an independent client.
func openKafka(t *testing.T) (*kafka.Transport, func(n int) []*kgo.Record) {
	t.Helper()
	o := kafka.Options{Brokers: testenv.KafkaBrokers(), Prefix: testenv.Prefix(t)}
	if len(o.Brokers) == 0 {
		cluster := kfake.MustCluster()
		t.Cleanup(cluster.Close)
		o.Brokers = cluster.ListenAddrs()
	}
	transport, err := kafka.New(o)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, transport.Close()) })
	// Without acks, nothing would tell the sender that a new topic's leaders are not yet serving.
	require.NoError(t, transport.CreateTopic(t.Context(), event.Like, 0))
	return transport, func(n int) (records []*kgo.Record) {
		reader, err := kgo.NewClient(kgo.SeedBrokers(o.Brokers...), kgo.ConsumeTopics(o.Prefix+event.Like), kgo.FetchMaxWait(50*time.Millisecond))
		require.NoError(t, err)
		defer reader.Close()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		for len(records) < n {
			fetches := reader.PollFetches(ctx)
			require.NoError(t, fetches.Err())
			records = append(records, fetches.Records()...)
		}
		return records
	}
}

func TestProducerOnKafka(t *testing.T) {
	keyed := int64(kgo.StickyKeyPartitioner(nil).ForTopic("").Partition(&kgo.Record{Key: []byte("111")}, 3))
	for name, test := range map[string]struct {
		options   producer.Options
		codec     uint8
		partition func(userID int64) int64
	}{
		"defaults": {partition: func(int64) int64 { return keyed }},
		"named, leader's ack, gzip": {
			producer.Options{Partitioner: producer.ToPartition(2), Acks: producer.AcksLeader, Compression: "gzip"},
			1, func(int64) int64 { return 2 },
		},
		"round-robin, no ack, snappy": {
			producer.Options{Partitioner: producer.RoundRobin(), Acks: producer.AcksNone, Compression: "snappy"},
			2, func(id int64) int64 { return (id - 1) % 3 },
		},
		"custom, zstd": {
			producer.Options{Partitioner: func(e *event.Event, n int) int { return int(e.UserID/10) % n }, Compression: "zstd"},
			4, func(id int64) int64 { return id / 10 % 3 },
		},
	} {
		t.Run(name, func(t *testing.T) {
			transport, read := openKafka(t)
			p := startProducer(t, transport, test.options)
			for id := range int64(30) {
				require.NoError(t, p.Fire(likeBy(id+1)))
			}
			require.NoError(t, p.Close(t.Context()))

			records, last := read(30), map[int32]int64{}
			assert.Len(t, records, 30)
			for _, r := range records {
				e, err := event.Decode("", r.Value)
				require.NoError(t, err)
				assert.NotEmpty(t, e.ID)
				assert.NotZero(t, e.Time)
				assert.Equal(t, "111", string(r.Key))
				assert.EqualValues(t, test.partition(e.UserID), r.Partition)
				assert.Equal(t, test.codec, r.Attrs.CompressionType())
				assert.Greater(t, e.UserID, last[r.Partition])
				last[r.Partition] = e.UserID
			}
		})
	}
}

func TestProducerFailsOnlyTheEventAtFault(t *testing.T) {
	transport, read := openKafka(t)
	p := startProducer(t, transport, producer.Options{
		Linger: time.Hour, Partitioner: func(e *event.Event, _ int) int { return int(e.UserID) },
	})
	outcomes := make([]error, 4)
	for i, e := range []*event.Event{likeBy(1), {Topic: "no spaces"}, likeBy(3), likeBy(2)} {
		require.NoError(t, p.SendAsync(t.Context(), e, func(err error) { outcomes[i] = err }))
	}
	require.NoError(t, p.Flush(t.Context()))

	require.NoError(t, outcomes[0])
	require.ErrorIs(t, outcomes[1], broker.ErrRefused)
	require.ErrorContains(t, outcomes[2], "partitions 0 to 2")
	require.NoError(t, outcomes[3])
	assert.Len(t, read(2), 2)

	_, err := produce.New(transport, producer.Options{Compression: "brotli"})
	require.ErrorContains(t, err, "brotli")
}

func TestProducerAsksForTheAcksChosen(t *testing.T) {
	cluster := kfake.MustCluster()
	defer cluster.Close()
	asked := make(chan int16, 3)
	cluster.ControlKey(int16(kmsg.Produce), func(req kmsg.Request) (kmsg.Response, error, bool) {
		asked <- req.(*kmsg.ProduceRequest).Acks
		return nil, nil, false
	})
	transport, err := kafka.New(kafka.Options{Brokers: cluster.ListenAddrs()})
	require.NoError(t, err)
	defer transport.Close()
	for acks, want := range map[producer.Acks]int16{producer.AcksAll: -1, producer.AcksLeader: 1, producer.AcksNone: 0} {
		require.NoError(t, startProducer(t, transport, producer.Options{Acks: acks}).Send(t.Context(), likeBy(1)))
		assert.Equal(t, want, <-asked)
	}
}
