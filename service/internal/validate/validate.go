// Package validate checks the fields that callers send, and words the errors.
package validate

import (
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"tidings/model"
)

// The limits that several packages share. Lengths are in characters. MySQL's columns are just wide
// enough for them, so raising one takes a migration.
const (
	MaxContent       = 10_000
	MaxTitle         = 500
	MaxIDsPerRequest = 100
	maxURL           = 2000
)

// Missing returns the error for a required field that was left out.
func Missing(field string) error {
	return model.Errorf(model.Invalid, "missing_field", "%s is required", field)
}

// Required refuses a value that is empty or only white space.
func Required(field, value string) error {
	if strings.TrimSpace(value) == "" {
		return Missing(field)
	}
	return nil
}

// Text refuses a value that is too long, or that a database cannot store.
func Text(field, value string, limit int) error {
	if utf8.RuneCountInString(value) > limit {
		return model.Errorf(model.Invalid, "too_long", "%s may be %d characters at most", field, limit)
	}
	if strings.ContainsRune(value, 0) {
		return model.Errorf(model.Invalid, "invalid_field", "%s cannot hold a NUL character", field)
	}
	return nil
}

// Name is Text for a value that must stay on one line.
func Name(field, value string, limit int) error {
	if strings.ContainsFunc(value, unicode.IsControl) {
		return model.Errorf(model.Invalid, "invalid_field", "%s cannot hold a line break or another control character", field)
	}
	return Text(field, value, limit)
}

// URL allows only what is safe in a link: http, https, or a path on the forum's own site.
func URL(field, value string) error {
	if err := Name(field, value, maxURL); err != nil || value == "" {
		return err
	}
	// Browsers read a backslash as a slash, so "/\host" would leave the site.
	if u, err := url.Parse(value); err == nil && !strings.Contains(value, `\`) {
		absolute := (u.Scheme == "http" || u.Scheme == "https") && u.Host != ""
		if absolute || strings.HasPrefix(value, "/") && !strings.HasPrefix(value, "//") {
			return nil
		}
	}
	return model.Errorf(model.Invalid, "invalid_url", "%s must be an http or https URL, or a path that starts with /", field)
}

// Count refuses a list that is too long.
func Count(field string, count, limit int) error {
	if count > limit {
		return model.Errorf(model.Invalid, "too_many_items", "%s may hold %d items at most", field, limit)
	}
	return nil
}

// IDs refuses a list of ids that is too long, or that holds a null.
func IDs(field string, ids []model.ID, limit int) error {
	if slices.Contains(ids, 0) {
		return model.Errorf(model.Malformed, "invalid_id", "%s cannot hold null", field)
	}
	return Count(field, len(ids), limit)
}
