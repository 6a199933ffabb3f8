package intake

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"tidings/event"
)

// record is what a forum pushes. Its numbers stay as JSON, for event.Decode to judge.
type record struct {
	Type          string          `json:"type"`
	ActorID       json.RawMessage `json:"actorId"`
	EntityType    json.RawMessage `json:"entityType"`
	EntityID      json.RawMessage `json:"entityId"`
	EntityOwnerID json.RawMessage `json:"entityOwnerId"`
	Exts          event.Data      `json:"exts"`
}

// parse turns a record into an event that the outbox will take, so that none can block the list.
func parse(raw []byte, id string, at time.Time) (event.Event, error) {
	if len(raw) > event.MaxSize {
		return event.Event{}, event.ErrTooLarge
	}
	if !utf8.Valid(raw) {
		return event.Event{}, errors.New("the record is not UTF-8")
	}
	var r record
	if err := json.Unmarshal(raw, &r); err != nil {
		return event.Event{}, fmt.Errorf("the record is not a JSON object of the expected shape: %w", err)
	}
	topic := strings.ToLower(r.Type)
	switch topic {
	case event.Like, event.Comment, event.Follow, event.Unfollow:
	default:
		return event.Event{}, fmt.Errorf("type must be LIKE, COMMENT, FOLLOW or UNFOLLOW, not %.40q", r.Type)
	}

	renamed, err := json.Marshal(map[string]json.RawMessage{
		"userId": r.ActorID, "entityType": r.EntityType, "entityId": r.EntityID, "entityUserId": r.EntityOwnerID,
	})
	if err != nil {
		return event.Event{}, err
	}
	e, err := event.Decode(topic, renamed)
	if err != nil {
		// The reason must name the fields as the forum wrote them.
		forumNames := strings.NewReplacer("userId", "actorId", "entityUserId", "entityOwnerId")
		return event.Event{}, errors.New(forumNames.Replace(err.Error()))
	}
	e.ID, e.Time, e.Data = id, at, r.Exts
	_, err = event.Encode(&e)
	return e, err
}
