package event

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
)

// MaxIDLength is the most bytes in an event's id.
const MaxIDLength = 128

// ErrTooLarge reports an event of more than MaxSize bytes.
var ErrTooLarge = errors.New("an event may be 64 KiB at most")

// Stamp gives the event a new id and the time now, where it has none of its own.
func (e *Event) Stamp(now time.Time) {
	if e.ID == "" {
		e.ID = uuid.Must(uuid.NewV7()).String()
	}
	if e.Time.IsZero() {
		e.Time = now.UTC().Truncate(time.Microsecond)
	}
}

// Encode returns the event's JSON, on one line.
func Encode(e *Event) ([]byte, error) {
	plain := *e
	if plain.Data == nil {
		plain.Data = Data{} // Java listeners call getData().get(…) unchecked.
	}
	value, err := encodeJSON(&plain)
	if err != nil {
		return nil, fmt.Errorf("encode event: %w", err)
	}
	if len(value) > MaxSize {
		return nil, ErrTooLarge
	}
	return value, nil
}

func encodeJSON(value any) ([]byte, error) {
	var out bytes.Buffer
	out.Grow(256)
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false) // Escaping would take a value that is under a limit past it.
	err := encoder.Encode(value)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}

// wire is an Event as other producers write it, with numbers that may be quoted or null.
type wire struct {
	ID           json.RawMessage `json:"id"`
	Source       string          `json:"source"`
	Time         string          `json:"time"`
	Topic        string          `json:"topic"`
	UserID       json.RawMessage `json:"userId"`
	EntityType   json.RawMessage `json:"entityType"`
	EntityID     json.RawMessage `json:"entityId"`
	EntityUserID json.RawMessage `json:"entityUserId"`
	Data         Data            `json:"data"`
}

// Decode reads and validates one event, ignoring unknown fields. The topic that it arrived on, if
// given, overrules the one that it names. ID and Time stay zero when the event has none.
func Decode(topic string, value []byte) (Event, error) {
	if len(value) > MaxSize {
		return Event{}, ErrTooLarge
	}
	if !utf8.Valid(value) {
		return Event{}, errors.New("the event is not UTF-8")
	}
	if !bytes.HasPrefix(bytes.TrimSpace(value), []byte("{")) {
		return Event{}, errors.New("the event is not a JSON object")
	}
	var w wire
	if err := json.Unmarshal(value, &w); err != nil {
		if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return Event{}, fmt.Errorf("%s cannot be a JSON %s", mistyped.Field, mistyped.Value)
		}
		return Event{}, fmt.Errorf("the event is not valid JSON: %w", err)
	}
	if topic != "" {
		w.Topic = topic
	}
	e, err := w.event()
	if err != nil {
		return Event{}, err
	}
	return e, e.Validate()
}

func (w *wire) event() (Event, error) {
	var problem error
	number := func(name string, value json.RawMessage) int64 {
		if absent(value) {
			return 0
		}
		n, err := strconv.ParseInt(unquote(value), 10, 64)
		if err != nil || n < 0 {
			problem = fmt.Errorf("%s must be a whole number from 0 to 2^63-1", name)
		}
		return n
	}
	e := Event{
		Source:       w.Source,
		Topic:        w.Topic,
		UserID:       number("userId", w.UserID),
		EntityType:   int(number("entityType", w.EntityType)),
		EntityID:     number("entityId", w.EntityID),
		EntityUserID: number("entityUserId", w.EntityUserID),
		Data:         w.Data,
	}
	switch {
	case absent(w.ID):
	case w.ID[0] == '{' || w.ID[0] == '[':
		return e, errors.New("id must be a string or a number")
	case bytes.IndexByte(w.ID, '\\') < 0:
		e.ID = unquote(w.ID)
	default:
		problem = errors.Join(problem, json.Unmarshal(w.ID, &e.ID))
	}
	if w.Time != "" {
		at, err := time.Parse(time.RFC3339Nano, w.Time)
		if e.Time = at.UTC(); err != nil || e.Time.Year() < 1970 || e.Time.Year() > 9999 {
			return e, errors.New("time must be RFC 3339 with a zone, from 1970 on, such as 2027-01-02T07:00:00Z")
		}
	}
	return e, problem
}

func absent(value json.RawMessage) bool {
	return len(value) == 0 || string(value) == "null"
}

// Validate checks that the event has what its topic needs. Custom topics need only a name.
func (e *Event) Validate() error {
	if len(e.ID) > MaxIDLength {
		return fmt.Errorf("id may be %d bytes at most", MaxIDLength)
	}
	switch e.Topic {
	case "":
		return errors.New("topic is required")
	case Comment, Edit, Like, Unlike:
		return e.require(e.EntityType == EntityPost || e.EntityType == EntityComment, "1 (post) or 2 (comment)", true)
	case Follow, Unfollow:
		return e.require(e.EntityType == EntityUser, "3 (user)", true)
	case Post:
		return e.require(e.EntityType == EntityPost, "1 (post)", true)
	case Delete:
		return e.require(e.EntityType >= EntityPost && e.EntityType <= EntityUser, "1 (post), 2 (comment) or 3 (user)", false)
	}
	return nil
}

func (e *Event) require(typeFits bool, types string, needsUsers bool) error {
	// In our own events, a user id of 0 is the guest who wrote an imported post or comment.
	needsUsers = needsUsers && e.Source != Source
	switch {
	case !typeFits:
		return fmt.Errorf("entityType must be %s on the topic %s", types, e.Topic)
	case e.EntityID <= 0:
		return fmt.Errorf("entityId is required on the topic %s", e.Topic)
	case needsUsers && e.UserID <= 0:
		return fmt.Errorf("userId is required on the topic %s", e.Topic)
	case needsUsers && e.EntityUserID <= 0:
		return fmt.Errorf("entityUserId is required on the topic %s", e.Topic)
	}
	return nil
}
