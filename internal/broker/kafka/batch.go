package kafka

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"time"

	"github.com/segmentio/kafka-go/protocol"

	"tidings/internal/broker"
)

const (
	// logAppendTime marks a batch that the broker stamped: its records' own times do not count.
	logAppendTime protocol.Attributes = 1 << 3
	// recordWeight is the memory that a broker.Record takes, apart from its key and value.
	recordWeight = 128
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// chunk is a run of one partition's log, as a read_committed consumer sees it.
type chunk struct {
	partition
	records []broker.Record
	// next is the offset that follows the run, past any markers and aborted or compacted records.
	next int64
	// expired counts records that the broker dropped. Such a run has no records.
	expired int64
	// weight is the memory that the run holds on to.
	weight int
}

// decodeBatches returns f's committed records from an offset on, under the given topic name. It
// stops after the batch that takes the weight past budget. The chunk is good even with an error,
// and ends before the batch at fault.
//
// kafka-go's decoder will not do: it holds 64 KiB for every batch, however small, and drops the
// batch's last offset, which is the only way past records that compaction removed.
func decodeBatches(f fetched, topic string, from int64, budget int) (chunk, error) {
	c := chunk{partition: f.partition, next: from}
	slices.SortFunc(f.aborted, func(a, b abortedTxn) int { return cmp.Compare(a.first, b.first) })
	void := map[int64]bool{} // producers inside an aborted transaction
	for rest := f.batches; c.weight < budget; {
		s := scanner{rest: rest}
		base := s.int64()
		raw := s.take(int64(s.int32()))
		if raw == nil {
			break // The broker cuts the last batch short at the size limit.
		}
		rest = s.rest
		b, err := decodeHeader(base, raw)
		for ; err == nil && len(f.aborted) > 0 && f.aborted[0].first <= b.last; f.aborted = f.aborted[1:] {
			void[f.aborted[0].producer] = true
		}
		switch {
		case err != nil:
		case b.attributes.Control():
			delete(void, b.producer)
		case !b.attributes.Transactional() || !void[b.producer]:
			err = b.appendTo(&c, topic)
		}
		if err != nil {
			return c, fmt.Errorf("partition %s at offset %d: %w", f.partition, base, err)
		}
		c.next = max(c.next, b.last+1)
		c.weight += len(raw)
	}
	return c, nil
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

// appendTo adds the batch's records from c.next on to c: all of them or, after an error, none.
func (b batch) appendTo(c *chunk, topic string) error {
	s := scanner{rest: b.body}
	if b.attributes.Compression() != 0 && b.count > 0 {
		var err error
		if s.rest, err = b.decompress(); err != nil {
			return err
		}
		c.weight += len(s.rest)
	}
	records := slices.Grow(c.records, max(0, min(int(b.count), len(s.rest)/recordOverhead)))
	var headers outboxDecoder
	for n := b.count; n > 0; n-- {
		r := scanner{rest: s.take(s.varint())}
		r.take(1) // attributes
		at := b.firstTime + r.varint()
		if b.attributes&logAppendTime != 0 {
			at = b.lastTime
		}
		offset := b.base + r.varint()
		key := r.take(r.varint())
		value := r.take(r.varint())
		if r.err != nil {
			return r.err
		}
		if offset >= c.next {
			records = append(records, broker.Record{
				Topic: topic, Key: key, Value: value,
				Partition: int(c.id), Offset: offset, Time: time.UnixMilli(at).UTC(),
				Outbox: headers.decode(r.rest),
			})
		}
	}
	c.weight += recordWeight * (len(records) - len(c.records))
	c.records = records
	return nil
}

func (b batch) decompress() ([]byte, error) {
	codec := b.attributes.Compression().Codec()
	if codec == nil {
		return nil, fmt.Errorf("compression %d is not supported", b.attributes.Compression())
	}
	r := codec.NewReader(bytes.NewReader(b.body))
	defer func() { _ = r.Close() }()
	body, err := io.ReadAll(io.LimitReader(r, maxAnswerBytes+1))
	if len(body) > maxAnswerBytes {
		return nil, fmt.Errorf("the batch unpacks to more than %d MiB", maxAnswerBytes>>20)
	}
	return body, err
}
