package text

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"tidings/configs"
	"tidings/model"
)

const (
	sentencePrefix = "sentences."
	manyActorsKey  = "actors.many"
)

// The widths at which a title is shortened, in columns. A Chinese character takes two.
const (
	// innerTitleWidth is for a title that words follow, which must still fit on a phone.
	innerTitleWidth = 60
	finalTitleWidth = 120
)

// Person is an actor of a notification.
type Person struct {
	ID model.ID
	// Name is empty for an unknown user.
	Name string
}

// Facts are what a notification's sentence and link are made from.
type Facts struct {
	Type string
	// OnComment is true when the notification is about a comment and not a post.
	OnComment bool
	// Actors are the newest few of ActorCount, the newest first.
	Actors     []Person
	ActorCount int64
	// PostTitle is empty when it is unknown.
	PostTitle string
	Data      map[string]json.RawMessage
	// ByGuest is true if the one actor has no account, and so is not among Actors.
	ByGuest bool
}

// Sentence writes a notification in plain text. It returns "" for a type that has no sentence, such
// as an announcement that is not reworded.
func (l *Language) Sentence(f Facts) string {
	builtIn := l.builtInSentence(f)
	if builtIn != nil && len(f.Actors) == 0 && !f.ByGuest {
		return l.Unavailable()
	}
	sentence := cmp.Or(l.texts[f.Type], builtIn)
	if sentence == nil {
		return ""
	}
	if builtIn != nil && f.PostTitle == "" && sentence.uses(configs.PostTitlePlaceholder) {
		sentence = builtIn
	}

	// A sentence that fell back to another language lists its actors in that language too.
	writer := cmp.Or(l.catalog.closest(sentence.tag), l)
	template := sentence.forActors(max(f.ActorCount, 1))
	return fill(template, sentence.tag, func(name string) string {
		switch name {
		case configs.ActorsPlaceholder:
			return writer.actors(f)
		case configs.PostTitlePlaceholder:
			return writer.title(f.PostTitle, template)
		default:
			return Isolate(dataText(f.Data[name]))
		}
	})
}

// builtInSentence returns nil for a type that the language files do not describe.
func (l *Language) builtInSentence(f Facts) *phrase {
	key := sentencePrefix + f.Type
	if f.OnComment && l.phrases[key+"OnComment"] != nil {
		key += "OnComment"
	}
	if f.PostTitle == "" {
		return cmp.Or(l.phrases[key+"WithoutTitle"], l.phrases[key])
	}
	return l.phrases[key]
}

// actors names the newest two actors, and counts the rest.
func (l *Language) actors(f Facts) string {
	switch len(f.Actors) {
	case 0:
		return l.phrases["actors.none"].String()
	case 1:
		return l.name(f.Actors[0])
	}
	count := max(f.ActorCount, int64(len(f.Actors)))
	others := count - 2
	list := l.phrases[manyActorsKey]
	if others == 0 {
		list = l.phrases["actors.two"]
	}
	template := list.forCount(count)
	if list.uses("others") {
		template = list.forCount(others)
	}
	return fill(template, list.tag, func(name string) string {
		switch name {
		case "first":
			return l.name(f.Actors[0])
		case "second":
			return l.name(f.Actors[1])
		case "others":
			return strconv.FormatInt(others, 10)
		default:
			return strconv.FormatInt(count, 10)
		}
	})
}

func (l *Language) name(person Person) string {
	if person.Name != "" {
		return Isolate(person.Name)
	}
	unknown := l.phrases["actors.unknown"]
	return fill(unknown.template(), unknown.tag, func(string) string { return person.ID.String() })
}

// title returns a post's title as it is shown in the sentence.
func (l *Language) title(title string, sentence configs.Template) string {
	if title == "" {
		return l.phrases["untitled"].String()
	}
	after := sentence[slices.Index(sentence, configs.TemplatePart{Name: configs.PostTitlePlaceholder})+1:]
	wordsFollow := slices.ContainsFunc(after, func(part configs.TemplatePart) bool {
		return part.Name != "" || strings.ContainsFunc(part.Literal, unicode.IsLetter)
	})
	if wordsFollow {
		return Isolate(Shorten(title, innerTitleWidth))
	}
	return Isolate(Shorten(title, finalTitleWidth))
}

// dataText returns a string, a number or a boolean as text, and anything else as "". A number keeps
// its digits as they were sent, so that a large id is not rounded.
func dataText(value json.RawMessage) string {
	literal := strings.TrimSpace(string(value))
	if literal == "" || literal == "null" || literal[0] == '{' || literal[0] == '[' {
		return ""
	}
	var text string
	if err := json.Unmarshal(value, &text); err != nil {
		return literal
	}
	return text
}
