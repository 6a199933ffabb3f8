package text

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/language"
	"golang.org/x/text/width"

	"tidings/configs"
)

// fill expands a template that is written in the given language. Chinese puts a space between its
// own characters and a Latin word or a number. A translator cannot write that space, because a name
// may be in either script, so it is added here wherever two parts meet.
func fill(template configs.Template, tag language.Tag, value func(name string) string) string {
	if base, _ := tag.Base(); base.String() != "zh" {
		return template.Expand(value)
	}
	var text strings.Builder
	var previous edge
	for _, part := range template {
		piece, isValue := part.Literal, part.Name != ""
		if isValue {
			piece = value(part.Name)
		}
		visible := strings.TrimFunc(piece, isInvisible)
		if visible == "" {
			continue
		}
		first, _ := utf8.DecodeRuneInString(visible)
		last, _ := utf8.DecodeLastRuneInString(visible)
		next := edge{first, isValue}
		if previous.isChinese() && next.isWestern() || previous.isWestern() && next.isChinese() {
			text.WriteByte(' ')
		}
		text.WriteString(piece)
		previous = edge{last, isValue}
	}
	return text.String()
}

// edge is the first or the last character of a part of a sentence.
type edge struct {
	char    rune
	inValue bool
}

func (e edge) isChinese() bool { return unicode.Is(unicode.Han, e.char) }

// isWestern reports whether the character belongs to a word in a narrow script. Punctuation does so
// only in a value, as in the name "bob_". In a template it is the translator's own.
func (e edge) isWestern() bool {
	if e.char > ' ' && e.char <= '~' && e.inValue {
		return true
	}
	kind := width.LookupRune(e.char).Kind()
	isWide := kind == width.EastAsianWide || kind == width.EastAsianFullwidth
	return !isWide && (unicode.IsLetter(e.char) || unicode.IsDigit(e.char))
}

// isInvisible matches bidi controls and combining accents, which do not decide the spacing.
func isInvisible(r rune) bool { return unicode.In(r, unicode.Cf, unicode.Mn) }
