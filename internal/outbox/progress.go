package outbox

import (
	"maps"
	"net/url"
	"strconv"

	"tidings/model"
)

// progress is how far a group has come in the outbox. It is a value: its map is replaced, never changed.
type progress struct {
	// position is the one up to which the group has handled every record, except on blocked topics.
	position int64
	// blocked holds the topics that the relay has had to leave behind, each with the position up to which
	// its records were sent. Other groups have none.
	blocked map[string]int64
}

// progressOf reads a cursor, which may be nil.
func progressOf(cursor *model.Cursor) progress {
	if cursor == nil {
		return progress{}
	}
	p := progress{position: cursor.Position, blocked: map[string]int64{}}
	topics, _ := url.ParseQuery(cursor.Blocked) // Schema 1 kept something else in this column.
	for topic := range topics {
		if position, err := strconv.ParseInt(topics.Get(topic), 10, 64); err == nil {
			p.blocked[topic] = position
		}
	}
	return p
}

func (p progress) writeTo(cursor *model.Cursor) {
	topics := url.Values{}
	for topic, position := range p.blocked {
		topics.Set(topic, strconv.FormatInt(position, 10))
	}
	cursor.Position, cursor.Blocked = p.position, topics.Encode()
}

// complete returns the position up to which every record is handled, on all topics.
func (p progress) complete() int64 {
	position := p.position
	for _, sent := range p.blocked {
		position = min(position, sent)
	}
	return position
}

// covers reports whether a record has been handled.
func (p progress) covers(topic string, position int64) bool {
	return position <= p.position && (!p.isBlocked(topic) || position <= p.blocked[topic])
}

func (p progress) isBlocked(topic string) bool {
	_, blocked := p.blocked[topic]
	return blocked
}

func (p progress) withBlocked(topic string, sent int64) progress {
	blocked := map[string]int64{}
	maps.Copy(blocked, p.blocked)
	blocked[topic] = sent
	return progress{position: p.position, blocked: blocked}
}

func (p progress) withoutBlocked(topic string) progress {
	blocked := maps.Clone(p.blocked)
	delete(blocked, topic)
	return progress{position: p.position, blocked: blocked}
}
