package text

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// maxExcerpt is the length of an excerpt in characters, with its ellipsis.
	maxExcerpt = 200
	// excerptSample is how many characters are collected for an excerpt. The extra ones show where
	// its last grapheme cluster ends, and keep a half-read entity out of it.
	excerptSample = maxExcerpt + 40
	// openingBytes is how much of a long comment Excerpt tries first.
	openingBytes = 1500
)

// Excerpt returns the start of the author's own words on one line, in at most 200 characters. It has
// nothing of a spoiler, and shows a quote only if the comment has nothing else.
func (c Comment) Excerpt() string {
	sample := c.sample(quoted | hidden)
	if sample == "" {
		sample = c.sample(hidden)
	}
	return cutExcerpt(sample)
}

// Excerpt returns the excerpt of a stored comment, even of one that Read would refuse. It parses only
// the start of a long comment when that is enough.
func Excerpt(content string) string {
	if len(content) > openingBytes {
		opening := parse(strings.ToValidUTF8(content[:openingBytes], ""))
		sample := opening.sample(quoted | hidden)
		isFull := utf8.RuneCountInString(sample) >= excerptSample
		// Markup that ends after the opening shows its opening characters in the sample. The exception
		// is [code], whose text is read differently once its closing tag is known.
		mayEndLater := strings.ContainsAny(sample, inlineMarkup) || opening.endsInCode()
		if isFull && !mayEndLater {
			return cutExcerpt(sample)
		}
	}
	return parse(content).Excerpt()
}

// embeddedFile is the data of a picture that was pasted into a comment.
var embeddedFile = regexp.MustCompile(`;base64,[A-Za-z0-9+/=]+`)

// ExcerptOfStart is Excerpt for a text of any length, of which it parses only so many characters. What is
// hidden stays so, though its closing tag comes later.
func ExcerptOfStart(content string, characters int) string {
	if len(content) <= characters {
		return Excerpt(content)
	}
	content = embeddedFile.ReplaceAllString(content, "")
	all := []rune(content)
	if len(all) <= characters {
		return Excerpt(content)
	}
	start := []string{string(all[:characters])}
	closed := findClosingTags(content)
	for _, name := range slices.Sorted(maps.Keys(bbcodeStyles)) {
		if bbcodeStyles[name]&hidden != 0 && closed["["+name] {
			start = append(start, "[/"+name+"]")
		}
	}
	return Excerpt(strings.Join(start, ""))
}

func (c Comment) endsInCode() bool {
	return len(c.spans) > 0 && c.spans[len(c.spans)-1].style&code != 0
}

// sample returns the first characters of the comment, without the omitted styles. It has single
// spaces between words, and no control characters.
func (c Comment) sample(omitted style) string {
	sample := make([]rune, 0, excerptSample+1)
	needsSpace := false
	for _, r := range c.join(omitted, " ") {
		if len(sample) >= excerptSample {
			break
		}
		switch {
		case unicode.IsSpace(r):
			needsSpace = len(sample) > 0
		case unicode.IsControl(r), isBidiControl(r), r == '\u200b', r == '\ufeff':
			// Editors leave the last two, which are spaces of no width, around mentions and in empty lines.
		case needsSpace:
			sample = append(sample, ' ', r)
			needsSpace = false
		default:
			sample = append(sample, r)
		}
	}
	return string(sample)
}

func cutExcerpt(sample string) string {
	if utf8.RuneCountInString(sample) <= maxExcerpt {
		return sample
	}
	return cut(sample, maxExcerpt, func(cluster string, _ int) int { return utf8.RuneCountInString(cluster) })
}
