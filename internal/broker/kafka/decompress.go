package kafka

import (
	"bufio"
	"encoding/binary"
	"io"

	"tidings/internal/broker"
)

// readRecord returns the next record of a batch that is being decompressed. A megabyte can unpack
// to gigabytes, so it never holds more of a record than will be delivered.
func readRecord(r *bufio.Reader) ([]byte, error) {
	size, err := binary.ReadVarint(r)
	switch {
	case err != nil:
		return nil, err
	case size < 0:
		return nil, errMalformed
	case size > broker.MaxValueSize:
		return readLargeRecord(&io.LimitedReader{R: r, N: size})
	}
	record := make([]byte, size)
	_, err = io.ReadFull(r, record)
	return record, err
}

// readLargeRecord reads a record to its end, and returns it without its headers. It keeps one byte
// more of the key and the value than is delivered, so that the caller sees that they are too large.
func readLargeRecord(whole *io.LimitedReader) ([]byte, error) {
	r := bufio.NewReader(whole)
	attributes, err := r.ReadByte()
	if err != nil {
		return nil, err
	}
	record := []byte{attributes}
	for range 2 { // the time and the offset
		delta, err := binary.ReadVarint(r)
		if err != nil {
			return nil, err
		}
		record = binary.AppendVarint(record, delta)
	}
	for range 2 { // the key and the value
		size, err := binary.ReadVarint(r)
		if err != nil {
			return nil, err
		}
		kept := min(size, broker.MaxValueSize+1)
		field := make([]byte, max(kept, 0))
		if _, err := io.ReadFull(r, field); err != nil {
			return nil, err
		}
		if _, err := io.CopyN(io.Discard, r, size-kept); err != nil {
			return nil, err
		}
		record = append(binary.AppendVarint(record, kept), field...)
	}
	if _, err := io.Copy(io.Discard, r); err != nil {
		return nil, err
	}
	if whole.N > 0 {
		return nil, errMalformed
	}
	return record, nil
}
