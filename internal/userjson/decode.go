// Package userjson reads JSON that people wrote, and tells them what is wrong with it.
package userjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"tidings/model"
)

// Decode reads one value, which errors call what: a body or a line. An unknown field is refused, so
// that a misspelt "audience" cannot make a post public.
func Decode(what string, text []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return explainIn(what, text, into, err)
	}
	if decoder.InputOffset() < int64(len(text)) {
		return Malformed("the %s goes on after its JSON value", what)
	}
	return nil
}

// explainIn is Explain, and also names the field whose value an UnmarshalJSON method refused.
func explainIn(what string, text []byte, into any, err error) error {
	refusal, ours := errors.AsType[*model.Error](err)
	_, badTime := errors.AsType[*time.ParseError](err)
	if !ours && !badTime {
		return Explain(what, err)
	}
	field := fieldThatFails(text, into, err)
	switch {
	case field == "", ours && strings.HasPrefix(refusal.Message, field+" "):
		return Explain(what, err)
	case ours:
		return model.Errorf(refusal.Kind, refusal.Code, "%s: %s", field, refusal.Message)
	default:
		return Malformed("%s must be RFC 3339 with a zone, such as 2024-03-09T14:30:00Z", field)
	}
}

// fieldThatFails decodes each field of an object alone, because package json does not say where a
// method failed. It returns "" if no field gives that error.
func fieldThatFails(text []byte, into any, failure error) string {
	var fields map[string]json.RawMessage
	if json.Unmarshal(text, &fields) != nil {
		return ""
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		alone, _ := json.Marshal(map[string]json.RawMessage{name: fields[name]}) // It has just been decoded.
		err := json.Unmarshal(alone, reflect.New(reflect.TypeOf(into).Elem()).Interface())
		if err != nil && err.Error() == failure.Error() {
			return name
		}
	}
	return ""
}

// Explain puts an error of package json in the writer's terms, not Go's.
func Explain(what string, err error) error {
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := mistyped.Field[strings.LastIndex(mistyped.Field, ".")+1:]
		return model.Errorf(model.Malformed, "invalid_field", "%s cannot be a JSON %.40s", field, mistyped.Value)
	}
	if model.KindOf(err) != model.Internal {
		return err // One of our own types refused its value.
	}
	if field, unknown := strings.CutPrefix(err.Error(), "json: unknown field "); unknown {
		return model.Errorf(model.Malformed, "unknown_field", "%.80s is not a field of this %s", field, what)
	}
	return Malformed("the %s is not valid JSON: %v", what, err)
}

// Malformed returns the error for text that is not the JSON expected.
func Malformed(format string, args ...any) error {
	return model.Errorf(model.Malformed, "malformed_json", format, args...)
}
