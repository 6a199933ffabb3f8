package userjson

import (
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"tidings/model"
)

// yearFirst brings the spellings of a date that starts with its year to one form.
var yearFirst = strings.NewReplacer("/", "-", "年", "-", "月", "-", "日", "", "UTC", "Z", "GMT", "Z", "T", " ", " +", "+", " -", "-")

// Each layout also reads fractions of a second, and numbers without a leading zero.
var (
	dayLayouts = []string{
		"2006-1-2 15:04:05", "2006-1-2 15:04", "2006-1-2", "2006.1.2 15:04:05", "2006.1.2", "20060102 150405",
	}
	zoneLayouts = []string{"Z07:00", "Z0700", "Z07", " Z07:00"}
	mailLayouts = []string{"Mon, 2 Jan 2006 15:04:05 -0700", "Mon, 2 Jan 2006 15:04:05 GMT"}
)

// Date reads the value of a field, and returns the zero time if it is absent or null. It takes only
// spellings that have one meaning. zone is for dates that name none, which are refused if it is nil.
func Date(field string, value json.RawMessage, zone *time.Location) (time.Time, error) {
	text := string(value)
	if text == "" || text == "null" {
		return time.Time{}, nil
	}
	if strings.HasPrefix(text, `"`) {
		if err := json.Unmarshal(value, &text); err != nil {
			return time.Time{}, Explain(field, err)
		}
	}
	at, zoned, ok := parseDate(strings.TrimSpace(text), zone)
	switch {
	case !ok:
		return at, badDate(field, text, "is not a date with one meaning: write it as 2024-03-09T14:30:00+08:00")
	case !zoned && zone == nil:
		return at, badDate(field, text, "has no time zone: add one, as in 2024-03-09T14:30:00+08:00, or pass --timezone, as in --timezone Asia/Shanghai")
	case at.Year() < 1970:
		return at, badDate(field, text, "must be after 1970-01-01")
	}
	return at, nil
}

func badDate(field, text, problem string) error {
	return model.Errorf(model.Malformed, "invalid_field", "%s %.40q %s", field, text, problem)
}

func parseDate(text string, zone *time.Location) (at time.Time, zoned, ok bool) {
	if at, err := time.Parse(time.RFC3339, text); err == nil {
		return at, true, true
	}
	// Since 2001, Unix time has had 10 digits in seconds and 13 in milliseconds, as Java writes it.
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		if len(text) == 13 {
			return time.UnixMilli(n), true, true
		}
		return time.Unix(n, 0), true, len(text) == 10
	}
	for _, layout := range mailLayouts {
		if at, err := time.Parse(layout, text); err == nil {
			return at, true, true
		}
	}
	if zone == nil {
		zone = time.UTC
	}
	text = yearFirst.Replace(strings.ToUpper(text))
	for _, day := range dayLayouts {
		if at, err := time.ParseInLocation(day, text, zone); err == nil {
			return at, false, true
		}
		for _, offset := range zoneLayouts {
			if at, err := time.Parse(day+offset, text); err == nil && strings.Contains(day, "15") {
				return at, true, true
			}
		}
	}
	return time.Time{}, false, false
}
