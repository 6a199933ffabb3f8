// Package userjson reads JSON that people wrote, and tells them what is wrong with it.
package userjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"

	"tidings/model"
)

// Decode reads one value, which errors call what: a body or a line. An unknown field is refused, so
// that a misspelt "audience" cannot make a post public.
func Decode(what string, text []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return Explain(what, err)
	}
	if decoder.InputOffset() < int64(len(text)) {
		return Malformed("the %s goes on after its JSON value", what)
	}
	return nil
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
