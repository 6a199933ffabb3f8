package configs

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// setting is one value of a Config.
type setting struct {
	key    string // Its path, as in "kafka.brokers".
	secret bool
	field  reflect.Value
}

// settings lists the values of c, in the order of the struct.
func (c *Config) settings() []setting {
	return appendSettings(nil, "", reflect.ValueOf(c).Elem())
}

func appendSettings(all []setting, path string, section reflect.Value) []setting {
	for field, value := range section.Fields() {
		if !field.IsExported() {
			continue
		}
		key := path + field.Tag.Get("key")
		if value.Kind() == reflect.Struct {
			all = appendSettings(all, key+".", value)
		} else {
			all = append(all, setting{key: key, secret: field.Tag.Get("secret") != "", field: value})
		}
	}
	return all
}

func envName(key string) string {
	return "TIDINGS_" + strings.ToUpper(strings.ReplaceAll(key, ".", "_"))
}

// set parses text into the setting. Secrets are strings, which cannot fail to parse, so an error
// may quote the text.
func (s setting) set(text string) error {
	text = strings.TrimSpace(text)
	var err error
	var want string
	switch field := s.field.Addr().Interface().(type) {
	case *string:
		*field = text
	case *[]string:
		*field = splitList(text)
	case *[]NotificationType:
		return errors.New("types can be declared only in the settings file")
	case *bool:
		*field, err = parseBool(text)
		want = "true or false"
	case *int:
		*field, err = strconv.Atoi(text)
		want = "a whole number"
	case *float64:
		*field, err = strconv.ParseFloat(text, 64)
		want = "a number"
	case *time.Duration:
		*field, err = parseDuration(text)
		want = "a time with its unit, such as 15s, 12h or 90d"
	}
	if err != nil {
		return fmt.Errorf("%q is not %s", text, want)
	}
	return nil
}

func splitList(text string) []string {
	var items []string
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func parseBool(text string) (bool, error) {
	switch text = strings.ToLower(text); text {
	case "yes", "on":
		return true, nil
	case "no", "off":
		return false, nil
	}
	return strconv.ParseBool(text)
}

// parseDuration adds whole days to what time.ParseDuration reads.
func parseDuration(text string) (time.Duration, error) {
	text = strings.ToLower(text)
	number, inDays := strings.CutSuffix(text, "d")
	if !inDays {
		return time.ParseDuration(text)
	}
	days, err := strconv.ParseInt(number, 10, 64)
	if err != nil || days < 0 || days > math.MaxInt64/int64(day) {
		return 0, errors.New("not a number of days")
	}
	return time.Duration(days) * day, nil
}

// LogValue makes a Config safe to log: of a secret, it shows only whether it is set.
func (c Config) LogValue() slog.Value {
	var attrs []slog.Attr
	for _, s := range c.settings() {
		value := s.field.Interface()
		if s.secret && s.field.Len() > 0 {
			value = "(set)"
		}
		attrs = append(attrs, slog.Any(s.key, value))
	}
	return slog.GroupValue(attrs...)
}
