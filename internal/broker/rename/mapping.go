package rename

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strconv"

	"tidings/internal/broker"
	"tidings/internal/slicesx"
)

// mapping renames topics in one direction. A topic that it does not hold keeps its name.
type mapping map[string]string

func (m mapping) topic(name string) string { return cmp.Or(m[name], name) }

func (m mapping) topics(names []string) []string { return slicesx.Map(names, m.topic) }

func renameKeys[V any](m mapping, byTopic map[string]V) map[string]V {
	renamed := make(map[string]V, len(byTopic))
	for topic, value := range byTopic {
		renamed[m.topic(topic)] = value
	}
	return renamed
}

// records leaves its argument as it is, because the caller may send or deliver the same records again.
func (m mapping) records(records []broker.Record) []broker.Record {
	if !slices.ContainsFunc(records, func(r broker.Record) bool { return m[r.Topic] != "" }) {
		return records
	}
	return slicesx.Map(records, func(r broker.Record) broker.Record {
		if name, renamed := m[r.Topic]; renamed {
			r.Value = replaceTopicField(r.Value, r.Topic, name)
			r.Topic = name
		}
		return r
	})
}

// replaceTopicField renames the topic inside an event's JSON, since Java listeners go by that field.
// Every other byte stays as it is, and so does a value that is no event or names another topic.
func replaceTopicField(value []byte, from, to string) []byte {
	decoder := json.NewDecoder(bytes.NewReader(value))
	if first, err := decoder.Token(); err != nil || first != json.Delim('{') {
		return value
	}
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			break
		}
		var field json.RawMessage
		if err := decoder.Decode(&field); err != nil {
			break
		}
		if key == "topic" && string(field) == strconv.Quote(from) {
			end := int(decoder.InputOffset())
			return slices.Concat(value[:end-len(field)], []byte(strconv.Quote(to)), value[end:])
		}
	}
	return value
}
