package kafka

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/segmentio/kafka-go/protocol"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// The three requests that kafka-go cannot make for us. Package kmsg encodes them.
const (
	// fetchVersion is that of Kafka 2.1, the first with zstd. kafka-go cannot leave the batches of
	// the answer as they are, which decodeBatches needs.
	fetchVersion = 10
	// topicIDVersion is the first version of Metadata with topic ids, in Kafka 2.8. kafka-go's is older.
	topicIDVersion = 10
	// epochEndVersion is the version of OffsetForLeaderEpoch in Kafka 2.3. kafka-go has none.
	epochEndVersion = 3
)

// maxAnswerBytes is Kafka's default limit on a request, and so on any batch that it holds.
const maxAnswerBytes = 100 << 20

var (
	errMalformed = errors.New("malformed data from the broker")
	formatter    = kmsg.NewRequestFormatter(kmsg.FormatterClientID(clientID))
)

// request sends req and decodes the answer into res, which keeps parts of it without copying.
func (e *endpoint) request(ctx context.Context, req kmsg.Request, res kmsg.Response) error {
	var answer []byte
	err := e.do(ctx, func(conn *protocol.Conn) (err error) {
		if _, err := conn.Write(formatter.AppendRequest(nil, req, 0)); err != nil {
			return err
		}
		answer, err = readAnswer(conn)
		return err
	})
	if err != nil {
		return err
	}
	res.SetVersion(req.GetVersion())
	s := scanner{rest: answer}
	s.take(4) // correlation id
	if res.IsFlexible() {
		s.take(1) // the count of tagged fields, of which Kafka defines none for this header
	}
	if err := res.ReadFrom(s.rest); err != nil {
		return fmt.Errorf("kafka broker %s: %w: %w", e.addr, errMalformed, err)
	}
	return nil
}

func readAnswer(r io.Reader) ([]byte, error) {
	var size uint32
	if err := binary.Read(r, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	if size > maxAnswerBytes {
		return nil, errMalformed
	}
	answer := make([]byte, size)
	_, err := io.ReadFull(r, answer)
	return answer, err
}

// scanner reads Kafka's primitive types. Once the input runs short it sets err and yields zeros.
type scanner struct {
	rest []byte
	err  error
}

// take returns the next n bytes, without copying. A negative length is Kafka's null.
func (s *scanner) take(n int64) []byte {
	if n > int64(len(s.rest)) {
		s.rest, s.err = nil, errMalformed
	}
	if n < 0 || s.err != nil {
		return nil
	}
	b := s.rest[:n:n]
	s.rest = s.rest[n:]
	return b
}

func (s *scanner) fixed(size int64) (v int64) {
	for _, b := range s.take(size) {
		v = v<<8 | int64(b)
	}
	return v
}

func (s *scanner) int16() int16 { return int16(s.fixed(2)) }
func (s *scanner) int32() int32 { return int32(s.fixed(4)) }
func (s *scanner) int64() int64 { return s.fixed(8) }

func (s *scanner) varint() int64 {
	v, n := binary.Varint(s.rest)
	if n <= 0 {
		s.rest, s.err = nil, errMalformed
		return 0
	}
	s.rest = s.rest[n:]
	return v
}
