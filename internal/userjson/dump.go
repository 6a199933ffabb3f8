package userjson

import (
	"strings"

	"tidings/model"
)

// The types in this file read values as a database's dump writes them.

// Switch is true or false, which may also be written as 1 or 0. Null leaves it as it is.
type Switch bool

// UnmarshalJSON implements json.Unmarshaler.
func (s *Switch) UnmarshalJSON(value []byte) error {
	switch text := strings.Trim(string(value), `"`); strings.ToLower(text) {
	case "true", "1":
		*s = true
	case "false", "0":
		*s = false
	case "null":
	default:
		return model.Errorf(model.Malformed, "invalid_field", "%.40q is not true, false, 1 or 0", text)
	}
	return nil
}

// IDOrNone is an id, where 0 and null both mean none.
type IDOrNone model.ID

// UnmarshalJSON implements json.Unmarshaler.
func (id *IDOrNone) UnmarshalJSON(value []byte) error {
	if text := string(value); text == "0" || text == `"0"` {
		*id = 0
		return nil
	}
	return (*model.ID)(id).UnmarshalJSON(value)
}

// ID returns the id, which is 0 for none.
func (id IDOrNone) ID() model.ID { return model.ID(id) }
