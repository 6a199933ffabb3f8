package service

import (
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"tidings/model"
)

// The limits on what callers send. Lengths are in characters. MySQL's columns are just wide enough
// for most of them, so raising one takes a migration.
const (
	MaxEvents        = 1000
	maxContent       = 10_000
	maxTitle         = 500
	maxURL           = 2000
	maxUsername      = 64
	maxDisplayName   = 100
	maxLocale        = 35
	maxAudience      = 64
	maxAudiences     = 100
	maxMentions      = 20
	maxRecipients    = 100_000
	maxIDsPerRequest = 100
)

func missing(field string) error {
	return model.Errorf(model.Invalid, "missing_field", "%s is required", field)
}

func required(field, value string) error {
	if strings.TrimSpace(value) == "" {
		return missing(field)
	}
	return nil
}

func checkText(field, value string, limit int) error {
	if utf8.RuneCountInString(value) > limit {
		return model.Errorf(model.Invalid, "too_long", "%s may be %d characters at most", field, limit)
	}
	if strings.ContainsRune(value, 0) {
		return model.Errorf(model.Invalid, "invalid_field", "%s cannot hold a NUL character", field)
	}
	return nil
}

// checkName is checkText for a value that must stay on one line.
func checkName(field, value string, limit int) error {
	if strings.ContainsFunc(value, unicode.IsControl) {
		return model.Errorf(model.Invalid, "invalid_field", "%s cannot hold a line break or another control character", field)
	}
	return checkText(field, value, limit)
}

// checkURL allows only what is safe in a link: http, https, or a path on the forum's own site.
func checkURL(field, value string) error {
	if err := checkName(field, value, maxURL); err != nil || value == "" {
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

func checkCount(field string, count, limit int) error {
	if count > limit {
		return model.Errorf(model.Invalid, "too_many_items", "%s may hold %d items at most", field, limit)
	}
	return nil
}

func checkIDs(field string, ids []model.ID, limit int) error {
	if slices.Contains(ids, 0) {
		return model.Errorf(model.Malformed, "invalid_id", "%s cannot hold null", field)
	}
	return checkCount(field, len(ids), limit)
}
