package text

import "strings"

// Bell is what <tidings-inbox> and <tidings-comments> need of a language.
type Bell struct {
	// Lang is the language's tag.
	Lang string `json:"lang"`
	// Phrases has each phrase's plural forms by category. There is always an "other".
	Phrases map[string]map[string]string `json:"phrases"`
}

// Bell returns the phrases of the components, with their placeholders still in them. The keys of the
// section "bell" lose that prefix.
func (l *Language) Bell() Bell {
	shown := phrases{"unknownUser": l.phrases["actors.unknown"]}
	for key, phrase := range l.phrases {
		if name, ok := strings.CutPrefix(key, "bell."); ok {
			shown[name] = phrase
		}
		if strings.HasPrefix(key, "errors.") || strings.HasPrefix(key, "comments.") {
			shown[key] = phrase
		}
	}
	// A forum that calls its likes "Upvotes" wants that word on their filter too.
	for name, label := range l.labels {
		if key := "filters." + name; label != nil && shown[key] != nil && l.phrases[labelPrefix+name] != nil {
			shown[key] = label
		}
	}

	bell := Bell{Lang: l.tag.String(), Phrases: map[string]map[string]string{}}
	for name, phrase := range shown {
		bell.Phrases[name] = map[string]string{}
		for form, template := range phrase.forms {
			bell.Phrases[name][form] = source(template)
		}
	}
	return bell
}
