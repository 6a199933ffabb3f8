package kafka

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"io"

	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/fetch"
)

// The two answers that kafka-go cannot decode for us: a fetch with its batches left as they are
// (see decodeBatches), and metadata with topic ids.
const (
	fetchVersion   = 10 // Kafka 2.1, the first with zstd
	topicIDVersion = 10 // Kafka 2.8
	// maxAnswerBytes is Kafka's default limit on a request, and so on any batch that it holds.
	maxAnswerBytes = 100 << 20
)

var errMalformed = errors.New("malformed data from the broker")

// fetched is the broker's answer for one partition.
type fetched struct {
	partition
	code    int16
	stable  int64 // the offset before which no transaction is open
	aborted []abortedTxn
	batches []byte
}

// abortedTxn says that a producer's records are void from an offset up to its next marker.
type abortedTxn struct {
	producer, first int64
}

func (c *conn) fetch(req *fetch.Request) ([]fetched, error) {
	if err := protocol.WriteRequest(c, fetchVersion, 0, clientID, req); err != nil {
		return nil, err
	}
	answer, err := c.readAnswer()
	if err != nil {
		return nil, err
	}
	return decodeFetch(answer)
}

func decodeFetch(answer []byte) ([]fetched, error) {
	s := scanner{rest: answer}
	s.take(4 + 4) // correlation id, throttle time
	if err := codeError(s.int16(), "request", "fetch"); err != nil {
		return nil, err
	}
	s.take(4) // session id
	var all []fetched
	for topics := s.int32(); s.more(topics); topics-- {
		topic := string(s.take(int64(s.int16())))
		for partitions := s.int32(); s.more(partitions); partitions-- {
			f := fetched{partition: partition{topic, s.int32()}, code: s.int16()}
			s.take(8) // high watermark
			f.stable = s.int64()
			s.take(8) // log start offset
			for aborted := s.int32(); s.more(aborted); aborted-- {
				f.aborted = append(f.aborted, abortedTxn{s.int64(), s.int64()})
			}
			f.batches = s.take(int64(s.int32()))
			all = append(all, f)
		}
	}
	return all, s.err
}

// topicIDs returns the id of each topic that exists, spelt as Kafka's own tools spell it. A topic
// that is deleted and made again has a new id. Brokers before 2.8 give none.
func (c *conn) topicIDs(topics []string) (map[string]string, error) {
	if c.newest[protocol.Metadata] < topicIDVersion {
		return map[string]string{}, nil
	}
	req := binary.BigEndian.AppendUint16(make([]byte, 4), uint16(protocol.Metadata))
	req = binary.BigEndian.AppendUint16(req, topicIDVersion)
	req = binary.BigEndian.AppendUint32(req, 0) // correlation id
	req = append(binary.BigEndian.AppendUint16(req, uint16(len(clientID))), clientID...)
	req = binary.AppendUvarint(append(req, 0), uint64(len(topics))+1) // no tags, then the count
	for _, topic := range topics {
		req = append(req, make([]byte, 16)...) // no id
		req = append(binary.AppendUvarint(req, uint64(len(topic))+1), topic...)
		req = append(req, 0) // no tags
	}
	req = append(req, 0, 0, 0, 0) // no auto-creation, neither list of permissions, no tags
	binary.BigEndian.PutUint32(req, uint32(len(req)-4))
	if _, err := c.Write(req); err != nil {
		return nil, err
	}
	answer, err := c.readAnswer()
	if err != nil {
		return nil, err
	}
	return decodeTopicIDs(answer)
}

func decodeTopicIDs(answer []byte) (map[string]string, error) {
	s := scanner{rest: answer}
	s.take(4) // correlation id
	s.skipTags()
	s.take(4) // throttle time
	for brokers := s.compactLen(); s.more(brokers); brokers-- {
		s.take(4)        // id
		s.compactBytes() // host
		s.take(4)        // port
		s.compactBytes() // rack
		s.skipTags()
	}
	s.compactBytes() // cluster id
	s.take(4)        // controller
	ids := map[string]string{}
	for topics := s.compactLen(); s.more(topics); topics-- {
		s.take(2) // error code
		if name, id := s.compactBytes(), s.take(16); len(id) == 16 && [16]byte(id) != [16]byte{} {
			ids[string(name)] = base64.RawURLEncoding.EncodeToString(id)
		}
		s.take(1) // whether internal
		for partitions := s.compactLen(); s.more(partitions); partitions-- {
			s.take(2 + 4 + 4 + 4) // error code, id, leader, leader epoch
			for range 3 {
				s.take(4 * int64(s.compactLen())) // all, in-sync and offline replicas
			}
			s.skipTags()
		}
		s.take(4) // permissions
		s.skipTags()
	}
	return ids, s.err
}

func (c *conn) readAnswer() ([]byte, error) {
	var size uint32
	if err := binary.Read(c, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	if size > maxAnswerBytes {
		return nil, errMalformed
	}
	answer := make([]byte, size)
	_, err := io.ReadFull(c, answer)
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

// more reports whether a loop with n items left should go on.
func (s *scanner) more(n int32) bool { return n > 0 && s.err == nil }

func (s *scanner) fixed(size int64) (v int64) {
	for _, b := range s.take(size) {
		v = v<<8 | int64(b)
	}
	return v
}

func (s *scanner) int16() int16 { return int16(s.fixed(2)) }
func (s *scanner) int32() int32 { return int32(s.fixed(4)) }
func (s *scanner) int64() int64 { return s.fixed(8) }

func (s *scanner) uvarint() uint64 {
	v, n := binary.Uvarint(s.rest)
	s.skipVarint(n)
	return v
}

func (s *scanner) varint() int64 {
	v, n := binary.Varint(s.rest)
	s.skipVarint(n)
	return v
}

// skipVarint takes a length as package binary reports it, which is not positive after a failure.
func (s *scanner) skipVarint(n int) {
	if n <= 0 {
		s.rest, s.err = nil, errMalformed
		return
	}
	s.rest = s.rest[n:]
}

func (s *scanner) compactLen() int32    { return int32(s.uvarint()) - 1 }
func (s *scanner) compactBytes() []byte { return s.take(int64(s.compactLen())) }

func (s *scanner) skipTags() {
	for tags := int32(s.uvarint()); s.more(tags); tags-- {
		s.uvarint()
		s.take(int64(s.uvarint()))
	}
}
