package event

import (
	"encoding/json"
	"strconv"
)

// The keys of Data that Tidings reads and writes.
const (
	PostID       = "postId"
	CommentID    = "commentId"
	PostAuthorID = "postAuthorId"
	MentionIDs   = "mentionIds"
	// TargetID, on a reply, is the user who is answered, if that is not the owner of the entity.
	TargetID = "targetId"
	// CommentSource is Source in another producer's event about a comment that Tidings keeps.
	CommentSource = "commentSource"
	Reason        = "reason"
)

// The values of Reason in an event on Review.
const (
	ReasonPending  = "pending"
	ReasonReported = "reported"
)

// Data is an event's open-ended part. Values stay as JSON, because a float64 would round large ids.
type Data map[string]json.RawMessage

// Encode returns the data as JSON, with its keys sorted and no spaces.
func (d Data) Encode() ([]byte, error) {
	if d == nil {
		d = Data{}
	}
	return encodeJSON(d)
}

// ID returns the id under key, written as a number or a string, or 0 if there is none.
func (d Data) ID(key string) int64 {
	return toID(d[key])
}

// IDs returns the ids in the array under key.
func (d Data) IDs(key string) []int64 {
	var values []json.RawMessage
	if d[key] == nil || json.Unmarshal(d[key], &values) != nil {
		return nil
	}
	var ids []int64
	for _, value := range values {
		if id := toID(value); id != 0 {
			ids = append(ids, id)
		}
	}
	return ids
}

// SetID stores an id under key.
func (d Data) SetID(key string, id int64) {
	d[key] = strconv.AppendInt(nil, id, 10)
}

// SetIDs stores an array of ids under key.
func (d Data) SetIDs(key string, ids []int64) {
	array := []byte{'['}
	for i, id := range ids {
		if i > 0 {
			array = append(array, ',')
		}
		array = strconv.AppendInt(array, id, 10)
	}
	d[key] = append(array, ']')
}

func toID(value json.RawMessage) int64 {
	if len(value) == 0 {
		return 0
	}
	id, err := strconv.ParseInt(unquote(value), 10, 64)
	if err != nil {
		return 0
	}
	return max(id, 0)
}

// unquote strips the quotes from a number that was written as a string.
func unquote(value json.RawMessage) string {
	if len(value) >= 2 && value[0] == '"' {
		value = value[1 : len(value)-1]
	}
	return string(value)
}
