package kafka

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"

	"tidings/internal/broker/brokertest"
)

// encodeBatch makes a batch that spans base to last and still holds the kept offsets. Each record's
// value, and its time, is its offset.
func encodeBatch(attributes int16, base, last int64, kept ...int64) []byte {
	b := kmsg.RecordBatch{
		FirstOffset: base, Magic: 2, Attributes: attributes, LastOffsetDelta: int32(last - base),
		MaxTimestamp: 999, ProducerID: -1, NumRecords: int32(len(kept)),
	}
	for _, offset := range kept {
		r := kmsg.Record{OffsetDelta: int32(offset - base), TimestampDelta64: offset, Value: []byte(strconv.FormatInt(offset, 10))}
		r.Length = int32(len(r.AppendTo(nil)) - 1)
		b.Records = r.AppendTo(b.Records)
	}
	return seal(b.AppendTo(nil))
}

// seal sets a batch's length and checksum.
func seal(raw []byte) []byte {
	binary.BigEndian.PutUint32(raw[8:], uint32(len(raw)-12))
	binary.BigEndian.PutUint32(raw[17:], crc32.Checksum(raw[21:], castagnoli))
	return raw
}

func decode(batches []byte, from int64, budget int) (fetchedRange, error) {
	c := fetchedRange{next: position{offset: from}}
	err := c.decodeBatches(kmsg.FetchResponseTopicPartition{RecordBatches: batches}, "a", budget)
	return c, err
}

func TestDecodeBatches(t *testing.T) {
	whole := encodeBatch(0, 0, 2, 0, 1, 2)
	damaged := encodeBatch(0, 3, 3, 3)
	damaged[len(damaged)-2]++
	for name, test := range map[string]struct {
		batches [][]byte
		from    int64
		budget  int
		want    []string
		next    int64
		err     string
	}{
		"from inside a batch":  {batches: [][]byte{whole}, from: 1, want: []string{"1", "2"}, next: 3},
		"compacted tail":       {batches: [][]byte{encodeBatch(0, 0, 9, 2)}, from: 3, next: 10},
		"emptied batch":        {batches: [][]byte{encodeBatch(0, 4, 9)}, next: 10},
		"cut in a header":      {batches: [][]byte{whole, damaged[:5]}, want: []string{"0", "1", "2"}, next: 3},
		"cut in a record":      {batches: [][]byte{whole[:len(whole)-1]}},
		"over budget":          {batches: [][]byte{whole, damaged}, budget: 1, want: []string{"0", "1", "2"}, next: 3},
		"damaged, not skipped": {batches: [][]byte{whole, damaged}, want: []string{"0", "1", "2"}, next: 3, err: "offset 3: the batch fails its checksum"},
	} {
		t.Run(name, func(t *testing.T) {
			if test.budget == 0 {
				test.budget = maxQueued
			}
			c, err := decode(slices.Concat(test.batches...), test.from, test.budget)
			if test.err == "" {
				require.NoError(t, err)
			} else {
				require.ErrorContains(t, err, test.err)
			}
			assert.Equal(t, test.want, brokertest.Values(c.records))
			assert.Equal(t, test.next, c.next.offset)
		})
	}
}

func TestBrokersTimeOverrulesProducers(t *testing.T) {
	batches := slices.Concat(encodeBatch(0, 5, 5, 5), encodeBatch(int16(logAppendTime), 6, 6, 6))
	c, err := decode(batches, 0, maxQueued)
	require.NoError(t, err)
	require.Len(t, c.records, 2)
	assert.EqualValues(t, 5, c.records[0].Time.UnixMilli())
	assert.EqualValues(t, 999, c.records[1].Time.UnixMilli())
}

func FuzzDecode(f *testing.F) {
	f.Add(encodeBatch(0, 0, 2, 0, 1, 2))
	f.Fuzz(func(t *testing.T, data []byte) {
		record, _ := readLargeRecord(&io.LimitedReader{R: bytes.NewReader(data), N: int64(len(data))})
		assert.LessOrEqual(t, len(record), len(data))
		if len(data) > 22 {
			data = slices.Clone(data)
			data[22] &^= 7 // The codecs are not ours.
			c, _ := decode(seal(data), 1, maxQueued)
			assert.GreaterOrEqual(t, c.next.offset, int64(1))
			assert.LessOrEqual(t, len(c.records), len(data))
		}
	})
}
