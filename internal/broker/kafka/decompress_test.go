package kafka

import (
	"bytes"
	"compress/gzip"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"tidings/event"
	"tidings/internal/broker"
)

func TestOversizedRecordIsCutAndItsNeighboursAreDelivered(t *testing.T) {
	transport := open(t, Options{Partitions: 1})
	require.NoError(t, transport.CreateTopic(t.Context(), "a", 0))
	producer := franz(t, transport, kgo.DefaultProduceTopic(transport.prefix+"a"), kgo.ManualFlushing(),
		kgo.ProducerBatchCompression(kgo.GzipCompression()), kgo.ProducerBatchMaxBytes(80<<20))
	for _, value := range [][]byte{[]byte("before"), make([]byte, 70<<20), []byte("after")} {
		producer.Produce(t.Context(), kgo.KeySliceRecord([]byte("key"), value), func(_ *kgo.Record, err error) { assert.NoError(t, err) })
	}
	require.NoError(t, producer.Flush(t.Context()))

	got := listen(t, transport, on("a")).await(3)
	assert.Equal(t, "before", string(got[0].Value))
	assert.Equal(t, "key", string(got[1].Key))
	assert.True(t, bytes.Equal(make([]byte, broker.MaxValueSize), got[1].Value), "got %d bytes", len(got[1].Value))
	assert.Greater(t, len(got[1].Value), event.MaxSize)
	assert.Equal(t, "after", string(got[2].Value))
	awaitNoLag(t, transport, "a")
}

// gzipBatch makes one compressed batch of count records, whose values have the given size.
func gzipBatch(t *testing.T, count, size int) []byte {
	t.Helper()
	var body bytes.Buffer
	w, err := gzip.NewWriterLevel(&body, gzip.BestSpeed)
	require.NoError(t, err)
	for i := range count {
		r := kmsg.Record{OffsetDelta: int32(i), Value: make([]byte, size)}
		r.Length = int32(len(r.AppendTo(nil)) - 1)
		_, err := w.Write(r.AppendTo(nil))
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	b := kmsg.RecordBatch{Magic: 2, Attributes: 1, LastOffsetDelta: int32(count - 1), NumRecords: int32(count), Records: body.Bytes()}
	return seal(b.AppendTo(nil))
}

func TestOversizedRecordIsNeverHeldWhole(t *testing.T) {
	const size = 64 << 20
	raw := gzipBatch(t, 1, size)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	c, err := decode(raw, 0, maxQueued)
	runtime.ReadMemStats(&after)
	require.NoError(t, err)
	assert.Equal(t, 1, c.oversized)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(size/4))
}

func TestLargeBatchIsUnpackedInParts(t *testing.T) {
	const count, size = 500, 60 << 10
	raw := gzipBatch(t, count, size)
	for next := int64(0); next < count; {
		c, err := decode(raw, next, maxQueued)
		require.NoError(t, err)
		require.NotEmpty(t, c.records)
		assert.LessOrEqual(t, len(c.records), maxQueued/size+1)
		for _, r := range c.records {
			require.Equal(t, next, r.Offset)
			next++
		}
		require.Equal(t, next, c.next.offset)
	}
}
