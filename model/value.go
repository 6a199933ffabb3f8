package model

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// ID names a user, post, comment, announcement or notification. Real ids start at 1, and 0 is none.
type ID int64

// ParseID reads an id written in decimal.
func ParseID(text string) (ID, error) {
	n, err := strconv.ParseUint(text, 10, 63)
	if err != nil || n == 0 {
		return 0, Errorf(Malformed, "invalid_id", "%.40q is not an id: use a whole number from 1 to 2^63-1", text)
	}
	return ID(n), nil
}

func (id ID) String() string { return strconv.FormatInt(int64(id), 10) }

// MarshalJSON writes a string, because JavaScript's numbers end at 2^53, and null for none.
func (id ID) MarshalJSON() ([]byte, error) {
	if id == 0 {
		return []byte("null"), nil
	}
	quoted := append(make([]byte, 0, len(`"-9223372036854775808"`)), '"')
	return append(strconv.AppendInt(quoted, int64(id), 10), '"'), nil
}

// UnmarshalJSON reads a string, a number or null.
func (id *ID) UnmarshalJSON(value []byte) (err error) {
	if string(value) != "null" {
		*id, err = ParseID(strings.Trim(string(value), `"`))
	}
	return err
}

// Time is microseconds since 1970 in UTC, and 0 is none. As an integer, it means the same in every
// database and time zone.
type Time int64

// Forever is later than every time.
const Forever Time = math.MaxInt64

// TimeOf converts t.
func TimeOf(t time.Time) Time { return Time(t.UnixMicro()) }

// Now returns the time by this machine's clock.
func Now() Time { return TimeOf(time.Now()) }

// Std converts t back.
func (t Time) Std() time.Time { return time.UnixMicro(int64(t)).UTC() }

// Add returns the time d later.
func (t Time) Add(d time.Duration) Time { return t + Time(d.Microseconds()) }

// MarshalJSON writes RFC 3339 in UTC, and null for none.
func (t Time) MarshalJSON() ([]byte, error) {
	if t == 0 {
		return []byte("null"), nil
	}
	return t.Std().MarshalJSON()
}

// UnmarshalJSON reads RFC 3339 or null.
func (t *Time) UnmarshalJSON(value []byte) error {
	var std time.Time
	if err := std.UnmarshalJSON(value); err != nil || std.IsZero() {
		return err
	}
	*t = TimeOf(std)
	return nil
}

// Text is a string that JSON shows as null when it is empty.
type Text string

// MarshalJSON implements json.Marshaler.
func (t Text) MarshalJSON() ([]byte, error) {
	if t == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(t))
}

// Set is a small set of one-line strings, kept sorted in one column. Unlike a slice it is
// comparable, which is how the store sees that a row has changed.
type Set string

// NewSet returns the set of the members.
func NewSet(members ...string) Set {
	return Set(strings.Join(slices.Compact(slices.Sorted(slices.Values(members))), "\n"))
}

// Members lists the set in order.
func (s Set) Members() []string {
	if s == "" {
		return []string{}
	}
	return strings.Split(string(s), "\n")
}

// Has reports whether member is in the set.
func (s Set) Has(member string) bool { return slices.Contains(s.Members(), member) }

// Union returns the members of either set.
func (s Set) Union(other Set) Set { return NewSet(append(s.Members(), other.Members()...)...) }

// Without returns the members that the other set lacks.
func (s Set) Without(other Set) Set { return NewSet(slices.DeleteFunc(s.Members(), other.Has)...) }

// IDs lists a set of ids, lowest first.
func (s Set) IDs() (ids []ID) {
	for _, member := range s.Members() {
		if id, err := ParseID(member); err == nil {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

// Optional is a field of a partial update: omitted keeps the stored value, and null clears it.
type Optional[T any] struct {
	Given bool
	Value T
}

// Some returns an Optional that is given.
func Some[T any](value T) Optional[T] { return Optional[T]{Given: true, Value: value} }

// UnmarshalJSON implements json.Unmarshaler.
func (o *Optional[T]) UnmarshalJSON(value []byte) error {
	o.Given = true
	return json.Unmarshal(value, &o.Value)
}

// Or returns the value if it was given, and otherwise the stored one.
func (o Optional[T]) Or(stored T) T {
	if o.Given {
		return o.Value
	}
	return stored
}
