// Package text reads what people write, and writes what they are told. It finds the mentions and the
// excerpt of a comment, checks it against a word list, and fits names and titles into sentences.
// It needs no database.
//
// A comment is read in two steps. Its Markdown is first turned into HTML, which leaves any HTML and
// BBCode in it as they were. That HTML is then read into spans of plain words.
package text

import (
	"strings"

	"tidings/model"
)

// MaxNesting is how deep Markdown lists and quotes may be nested in each other.
const MaxNesting = 100

// Comment is the plain words of a comment. The zero value is an empty comment.
type Comment struct {
	spans []span
	// attributes holds the text inside the markup itself, such as the addresses of links.
	attributes []string
	// tooDeep is set if Markdown is nested past MaxNesting. The deeper levels were read as text.
	tooDeep bool
	// tooComplex is set if some markup was read as text because parsing it would cost too much.
	tooComplex bool
}

// span is a piece of plain text, with the kinds of markup that enclose it.
type span struct {
	text  string
	style style
}

// style is a set of kinds of markup. Ordinary prose has none.
type style uint8

const (
	quoted style = 1 << iota
	code
	linked
	// hidden is for what a reader does not see at first, which is a spoiler or nonText.
	hidden
	// nonText is for markup that shows something other than its text: an image, a script or a style sheet.
	nonText
	// optional is for what only some forums show, such as an unknown tag or a gap around an image.
	optional
)

// Read parses a comment. It fails with a model.Invalid error for nesting past MaxNesting.
func Read(content string) (Comment, error) {
	comment := parse(content)
	if comment.tooDeep {
		return Comment{}, model.Errorf(model.Invalid, "too_deeply_nested",
			"content may nest lists and quotes %d levels deep at most", MaxNesting)
	}
	return comment, nil
}

func parse(content string) Comment {
	if isPlain(content) {
		return Comment{spans: []span{{text: content}}}
	}
	var comment Comment
	closed := findClosingTags(content)
	page := comment.renderMarkdown(content, closed)
	comment.readHTML(page, closed)
	return comment
}

// isPlain reports whether content certainly has no markup, so that the parsers can be left out.
func isPlain(content string) bool {
	if strings.ContainsAny(content, inlineMarkup+`\&`) {
		return false
	}
	for line := range strings.Lines(content) {
		if strings.ContainsAny(line[:1], " \t\v\f>#=+-0123456789") {
			return false
		}
	}
	return true
}

// inlineMarkup holds the characters that can open markup in the middle of a line.
const inlineMarkup = "`*_~[<"

// join returns the comment's text, with gap in place of each span that has one of the omitted styles.
func (c Comment) join(omitted style, gap string) string {
	var joined strings.Builder
	for _, span := range c.spans {
		if span.style&omitted == 0 {
			joined.WriteString(span.text)
		} else {
			joined.WriteString(gap)
		}
	}
	return joined.String()
}
