package transfer

import (
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"tidings/internal/userjson"
	"tidings/model"
)

// dateParser reads the dates of an import. It takes only spellings that have one meaning.
type dateParser struct {
	// zone is for dates that name none. If it is nil, they are refused.
	zone *time.Location
	now  time.Time
}

// clockSkew is how far in the future a date may lie. Any more is a mistake, and would leave a post's
// lastCommentAt stuck there.
const clockSkew = 24 * time.Hour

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

// read returns the time in a field, or 0 if it is absent or null.
func (c dateParser) read(field string, value json.RawMessage) (model.Time, error) {
	text := string(value)
	if strings.HasPrefix(text, `"`) {
		if err := json.Unmarshal(value, &text); err != nil {
			return 0, userjson.Explain("line", err)
		}
	} else if text == "" || text == "null" {
		return 0, nil
	}
	at, zoned, ok := c.parse(strings.TrimSpace(text))
	switch {
	case !ok:
		return 0, badLine("%s %.40q is not a date with one meaning: write it as 2024-03-09T14:30:00+08:00", field, text)
	case !zoned && c.zone == nil:
		return 0, badLine("%s %.40q has no time zone: add one, as in 2024-03-09T14:30:00+08:00, or pass --timezone, as in --timezone Asia/Shanghai", field, text)
	case at.UnixMicro() <= 0 || at.After(c.now.Add(clockSkew)):
		return 0, badLine("%s %.40q must be after 1970-01-01 and not in the future", field, text)
	}
	return model.TimeOf(at), nil
}

func (c dateParser) parse(text string) (at time.Time, zoned, ok bool) {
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
	zone := c.zone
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
