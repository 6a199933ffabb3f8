package text

import (
	"fmt"
	"maps"
	"slices"

	"golang.org/x/text/language"

	"tidings/configs"
)

// Wording is the forum's own words for a notification type. Any field may be empty.
type Wording struct {
	// Label and Text are by language tag, or under configs.EveryLanguage.
	Label, Text map[string]string
	URL         string
}

type parsedWording struct {
	label, text translations
	url         configs.Template
}

// translations are one label or text in several languages. That for every language is under
// language.Und.
type translations map[language.Tag]configs.Template

func (w Wording) parse() (parsedWording, error) {
	label, err := parseTranslations(w.Label, parseLabel)
	if err != nil {
		return parsedWording{}, fmt.Errorf("label %w", err)
	}
	text, err := parseTranslations(w.Text, configs.ParseTemplate)
	if err != nil {
		return parsedWording{}, fmt.Errorf("text %w", err)
	}
	parsed := parsedWording{label: label, text: text}
	if w.URL != "" {
		parsed.url, err = configs.ParseURLTemplate(w.URL)
		if err != nil {
			return parsedWording{}, fmt.Errorf("url %w", err)
		}
	}
	return parsed, nil
}

// parseLabel takes a label as it is, since a label has no placeholders.
func parseLabel(label string) (configs.Template, error) {
	return configs.Template{{Literal: label}}, nil
}

func parseTranslations(byLanguage map[string]string, parse func(string) (configs.Template, error)) (translations, error) {
	parsed := translations{}
	for name, text := range byLanguage {
		tag := language.Und
		var err error
		if name != configs.EveryLanguage {
			tag, err = configs.ParseLanguage(name)
		}
		if err != nil {
			return nil, err
		}
		parsed[tag], err = parse(text)
		if err != nil {
			return nil, err
		}
	}
	return parsed, nil
}

// choose returns the best translation for a reader. It returns nil if there is none, or if the
// built-in phrase, which may be nil, suits the reader better: rewording a type in English leaves
// its Chinese as it was.
func (t translations) choose(reader language.Tag, builtIn *phrase) *phrase {
	tags := slices.SortedFunc(maps.Keys(t), compareTags)
	tags = slices.DeleteFunc(tags, language.Tag.IsRoot)
	if related := relatives(reader, tags); len(related) > 0 {
		return newPhrase(related[0], t[related[0]])
	}
	if template, ok := t[language.Und]; ok {
		return newPhrase(reader, template)
	}
	if builtIn != nil && closeness(reader, builtIn.tag) != otherLanguage {
		return nil
	}
	if english := relatives(language.English, tags); len(english) > 0 {
		return newPhrase(english[0], t[english[0]])
	}
	if builtIn != nil || len(tags) == 0 {
		return nil
	}
	return newPhrase(tags[0], t[tags[0]])
}
