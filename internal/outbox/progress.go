package outbox

import (
	"maps"
	"net/url"
	"strconv"
	"strings"

	"tidings/model"
)

// progress is how far a group has come in the outbox. It is a value: its maps are replaced, never changed.
type progress struct {
	// position is the one up to which the group has handled every record, except on blocked topics.
	position int64
	// blocked holds the topics that the relay has had to leave behind, each with the position up to which
	// its records were sent. Other groups have none.
	blocked map[string]int64
	// topicIDs holds the ids that the broker's topics had when the relay last looked.
	topicIDs map[string]string
}

// idPrefix marks a topic's id where a cursor stores it. No topic's name has a colon.
const idPrefix = "id:"

// progressOf reads a cursor, which may be nil.
func progressOf(cursor *model.Cursor) progress {
	if cursor == nil {
		return progress{}
	}
	p := progress{position: cursor.Position, blocked: map[string]int64{}, topicIDs: map[string]string{}}
	topics, _ := url.ParseQuery(cursor.Remote) // Schema 1 kept something else in this column.
	for topic := range topics {
		if name, isID := strings.CutPrefix(topic, idPrefix); isID {
			p.topicIDs[name] = topics.Get(topic)
		} else if position, err := strconv.ParseInt(topics.Get(topic), 10, 64); err == nil {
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
	for topic, id := range p.topicIDs {
		topics.Set(idPrefix+topic, id)
	}
	cursor.Position, cursor.Remote = p.position, topics.Encode()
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

func (p progress) withPosition(position int64) progress {
	p.position = position
	return p
}

func (p progress) withBlocked(topic string, sent int64) progress {
	p.blocked = with(p.blocked, topic, sent)
	return p
}

func (p progress) withoutBlocked(topic string) progress {
	p.blocked = maps.Clone(p.blocked)
	delete(p.blocked, topic)
	return p
}

func (p progress) withTopicID(topic, id string) progress {
	p.topicIDs = with(p.topicIDs, topic, id)
	return p
}

// with returns a copy of a map, which may be nil, with one more entry.
func with[V any](m map[string]V, key string, value V) map[string]V {
	changed := make(map[string]V, len(m)+1)
	maps.Copy(changed, m)
	changed[key] = value
	return changed
}
