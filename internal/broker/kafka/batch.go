package kafka

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	"github.com/segmentio/kafka-go/protocol"
	"github.com/twmb/franz-go/pkg/kmsg"

	"tidings/internal/broker"
)

const (
	// logAppendTime marks a batch that the broker stamped: its records' own times do not count.
	logAppendTime protocol.Attributes = 1 << 3
	// recordWeight is the memory that a broker.Record takes, apart from its key and value.
	recordWeight = 128
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// fetchedRange is a range of one partition's log, as a read_committed consumer sees it.
type fetchedRange struct {
	partition
	records []broker.Record
	// next is the position that follows the run, past any markers and aborted or compacted records.
	next position
	// expired counts records that the broker dropped or lost. Such a run has no records.
	expired int64
	// oversized counts the records that were cut to broker.MaxValueSize.
	oversized int
	// weight is the memory that the run holds on to.
	weight int
}

// decodeBatches adds the answer's committed records from c.next on, under the given topic name. It
// stops once the weight is past budget. The range is good even after an error, and ends before the
// batch at fault.
//
// kafka-go's decoder will not do. It delivers aborted records, unpacks a batch whole whatever its
// size, and drops the batch's last offset, which is the only way past records that compaction removed.
func (c *fetchedRange) decodeBatches(answer kmsg.FetchResponseTopicPartition, topic string, budget int) error {
	aborted := answer.AbortedTransactions
	slices.SortFunc(aborted, func(a, b kmsg.FetchResponseTopicPartitionAbortedTransaction) int {
		return cmp.Compare(a.FirstOffset, b.FirstOffset)
	})
	aborting := map[int64]bool{} // producers inside an aborted transaction, which lasts until their next marker
	s := scanner{rest: answer.RecordBatches}
	for c.weight < budget {
		base := s.int64()
		raw := s.take(int64(s.int32()))
		if raw == nil {
			break // The broker cuts the last batch short at the size limit.
		}
		b, err := decodeHeader(base, raw)
		for ; err == nil && len(aborted) > 0 && aborted[0].FirstOffset <= b.last; aborted = aborted[1:] {
			aborting[aborted[0].ProducerID] = true
		}
		next := b.last + 1
		switch {
		case err != nil:
		case b.attributes.Control():
			delete(aborting, b.producer)
		case !b.attributes.Transactional() || !aborting[b.producer]:
			next, err = c.appendRecords(b, topic)
		}
		if err != nil {
			return fmt.Errorf("partition %s at offset %d: %w", c.partition, base, err)
		}
		c.next.offset = max(c.next.offset, next)
		c.weight += len(raw)
		if next <= b.last {
			break // The next fetch goes on inside this batch.
		}
	}
	return nil
}

// batch is a record batch in the format that Kafka has used since 0.11.
type batch struct {
	attributes          protocol.Attributes
	base, last          int64
	firstTime, lastTime int64
	producer            int64
	count               int32
	body                []byte
}

func decodeHeader(base int64, raw []byte) (batch, error) {
	s := scanner{rest: raw}
	s.take(4) // leader epoch
	if format := s.fixed(1); format != 2 {
		return batch{}, fmt.Errorf("message format %d is not supported", format)
	}
	if sum := uint32(s.int32()); sum != crc32.Checksum(s.rest, castagnoli) {
		return batch{}, errors.New("the batch fails its checksum")
	}
	b := batch{base: base, attributes: protocol.Attributes(s.int16()), last: base + int64(s.int32())}
	b.firstTime, b.lastTime, b.producer = s.int64(), s.int64(), s.int64()
	s.take(2 + 4) // producer epoch, first sequence number
	b.count = s.int32()
	b.body = s.rest
	return b, s.err
}

// appendRecords adds a batch's records from c.next on, and returns the offset that follows them. It
// stops early if they would fill the queue by themselves. After an error it has added none.
func (c *fetchedRange) appendRecords(b batch, topic string) (next int64, err error) {
	plain := scanner{rest: b.body}
	var unpacked *bufio.Reader
	if compression := b.attributes.Compression(); compression != 0 && b.count > 0 {
		if compression.Codec() == nil {
			return 0, fmt.Errorf("compression %d is not supported", compression)
		}
		decompressor := compression.Codec().NewReader(bytes.NewReader(b.body))
		defer func() { _ = decompressor.Close() }()
		unpacked = bufio.NewReader(decompressor)
	}
	records := slices.Grow(c.records, max(0, min(int(b.count), len(b.body)/recordOverhead, maxQueued/recordWeight)))
	next = b.last + 1
	var headers outboxDecoder
	var weight, oversized int
	for range b.count {
		var r scanner
		if unpacked == nil {
			r.rest = plain.take(plain.varint())
		} else {
			r.rest, r.err = readRecord(unpacked)
		}
		if r.err != nil {
			return 0, r.err
		}
		size := cap(r.rest)
		r.take(1) // attributes
		at := b.firstTime + r.varint()
		if b.attributes&logAppendTime != 0 {
			at = b.lastTime
		}
		offset := b.base + r.varint()
		key := r.take(r.varint())
		value := r.take(r.varint())
		if r.err != nil {
			return 0, r.err
		}
		if offset < c.next.offset {
			continue
		}
		if weight > maxQueued {
			next = offset
			break
		}
		if len(key) > broker.MaxValueSize || len(value) > broker.MaxValueSize {
			key, value = cutToMaxSize(key), cutToMaxSize(value)
			oversized++
		}
		records = append(records, broker.Record{
			Topic: topic, Key: key, Value: value,
			Partition: int(c.id), Offset: offset, Time: time.UnixMilli(at).UTC(),
			Outbox: headers.decode(r.rest),
		})
		weight += recordWeight
		if unpacked != nil {
			weight += size // A plain record lies in the batch, which the caller counts.
		}
	}
	c.records = records
	c.weight += weight
	c.oversized += oversized
	return next, nil
}

func cutToMaxSize(field []byte) []byte {
	return field[:min(len(field), broker.MaxValueSize)]
}
