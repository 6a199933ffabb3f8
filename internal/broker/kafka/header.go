package kafka

import (
	"bytes"
	"regexp"
	"strconv"

	"tidings/internal/broker"
)

const (
	// outboxHeader names the record header that holds broker.Record.Outbox, as "database:position".
	outboxHeader = "tidings-outbox"
	// outboxHeaderOverhead is the most bytes that the header takes, apart from the database's id.
	outboxHeaderOverhead = len(outboxHeader) + 24
)

var databaseID = regexp.MustCompile(`^[a-zA-Z0-9]{1,64}$`)

func appendOutbox(value []byte, at broker.OutboxPosition) []byte {
	value = append(value, at.Database...)
	value = append(value, ':')
	return strconv.AppendInt(value, at.Position, 10)
}

// outboxDecoder reads outbox headers. Neighbouring records come from the same database, so it keeps
// the last id, and neither checks nor copies it again.
type outboxDecoder struct {
	database string
}

// decode takes the headers of a record as they are on the wire. It returns zero if the outbox
// header is missing or malformed, since the record is then another producer's.
func (d *outboxDecoder) decode(headers []byte) broker.OutboxPosition {
	s := scanner{rest: headers}
	for count := s.varint(); count > 0 && s.err == nil; count-- {
		key := s.take(s.varint())
		value := s.take(s.varint())
		if string(key) == outboxHeader {
			return d.parse(value)
		}
	}
	return broker.OutboxPosition{}
}

func (d *outboxDecoder) parse(value []byte) broker.OutboxPosition {
	database, digits, _ := bytes.Cut(value, []byte{':'})
	position, err := strconv.ParseUint(string(digits), 10, 63)
	if err != nil || len(database) == 0 {
		return broker.OutboxPosition{}
	}
	if string(database) != d.database {
		if !databaseID.Match(database) {
			return broker.OutboxPosition{}
		}
		d.database = string(database)
	}
	return broker.OutboxPosition{Database: d.database, Position: int64(position)}
}
