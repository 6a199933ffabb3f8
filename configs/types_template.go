package configs

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/language"
)

// The placeholders that Tidings fills itself. Any other is a value in the event's data.
const (
	ActorsPlaceholder    = "actors"
	PostTitlePlaceholder = "postTitle"
)

// Template is a parsed text with placeholders, such as "You earned the {badge} badge". It is the
// syntax of a type's text and url, and of the phrases in a language file.
type Template []TemplatePart

// TemplatePart is either literal text or a placeholder.
type TemplatePart struct {
	Literal string
	Name    string // The placeholder's name. It is empty for literal text.
}

var placeholderName = regexp.MustCompile(`^[\pL\pN_-]+$`)

// ParseTemplate splits a text into literal parts and placeholders. Every brace must belong to a
// placeholder, so that a typing mistake is an error and is never shown to users.
func ParseTemplate(text string) (Template, error) {
	var template Template
	for text != "" {
		literal, rest, opened := strings.Cut(text, "{")
		if strings.Contains(literal, "}") {
			return nil, errors.New(`has a "}" with no "{" before it`)
		}
		if literal != "" {
			template = append(template, TemplatePart{Literal: literal})
		}
		if !opened {
			break
		}
		name, rest, closed := strings.Cut(rest, "}")
		if !closed || strings.Contains(name, "{") {
			return nil, errors.New(`has a "{" that is not closed: write a placeholder as {name}`)
		}
		if !placeholderName.MatchString(name) {
			return nil, fmt.Errorf(`has the placeholder %.40q, but a name may hold only letters, digits, "-" and "_"`, "{"+name+"}")
		}
		template = append(template, TemplatePart{Name: name})
		text = rest
	}
	return template, nil
}

// Expand replaces each placeholder with its value. Values are not searched for placeholders.
func (t Template) Expand(value func(name string) string) string {
	var text strings.Builder
	for _, part := range t {
		if part.Name == "" {
			text.WriteString(part.Literal)
		} else {
			text.WriteString(value(part.Name))
		}
	}
	return text.String()
}

// urlStart matches the part of a url that must be literal: the slash of a path on the forum's own
// site, or a scheme and a whole host.
var urlStart = regexp.MustCompile(`^(/($|[^/])|(?i:https?)://[^/?#{@]+($|[/?#]))`)

// ParseURLTemplate is ParseTemplate for a link. It accepts placeholders only where an escaped value
// cannot choose the scheme, the host or the name of a query parameter.
func ParseURLTemplate(text string) (Template, error) {
	template, err := ParseTemplate(text)
	if err != nil {
		return nil, err
	}
	// Browsers read a backslash as a slash, and skip tabs and line breaks.
	if strings.ContainsFunc(text, func(r rune) bool { return r == '\\' || r == ' ' || !unicode.IsPrint(r) }) {
		return nil, errors.New("must not contain a space, a backslash or a control character")
	}
	if !urlStart.MatchString(text) {
		return nil, errors.New(`must start with a single "/", or with http:// or https:// and a host that has no placeholder or password`)
	}
	if _, err := url.PathUnescape(text); err != nil {
		return nil, errors.New(`has a "%" that is not followed by two hexadecimal digits`)
	}
	sample, err := url.Parse(template.Expand(func(string) string { return "x" }))
	if err != nil || sample.IsAbs() && sample.Hostname() == "" {
		return nil, errors.New("is not a valid URL")
	}
	beforeFragment, _, _ := strings.Cut(text, "#")
	_, query, _ := strings.Cut(beforeFragment, "?")
	for parameter := range strings.SplitSeq(query, "&") {
		if name, _, _ := strings.Cut(parameter, "="); strings.Contains(name, "{") {
			return nil, errors.New("has a placeholder in the name of a query parameter: write ?name={value}")
		}
	}
	return template, nil
}

// ParseLanguage reads a language tag in any of its usual spellings, such as zh-CN, zh_CN or zh-cn.
func ParseLanguage(name string) (language.Tag, error) {
	tag, err := language.Parse(name)
	if _, confidence := tag.Base(); err != nil || confidence != language.Exact {
		return language.Und, fmt.Errorf("%.40q is not a language tag such as en or zh-CN", name)
	}
	return tag, nil
}
