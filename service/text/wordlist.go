package text

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// WordList holds the words and phrases for which a comment is held for review. It is safe for
// concurrent use.
type WordList struct {
	// entries are normalized and sorted, so that one search also shows whether any starts with a text.
	entries []string
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// NewWordList reads UTF-8 text that has one word or phrase a line. It ignores a byte order mark, blank
// lines and extra spaces. A list with no word is refused, since it would hold no comment.
func NewWordList(r io.Reader) (*WordList, error) {
	file, err := io.ReadAll(r)
	if err != nil {
		return nil, fmt.Errorf("read the word list: %w", err)
	}
	var entries []string
	for i, line := range strings.Split(lineEnds.Replace(string(file)), "\n") {
		// UTF-16 without a byte order mark can be valid UTF-8, but is full of NULs.
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return nil, fmt.Errorf("line %d of the word list is not UTF-8: save the file with that encoding", i+1)
		}
		if entry := normalize(line); entry != "" {
			entries = append(entries, entry)
		}
	}
	if len(entries) == 0 {
		return nil, errors.New("the word list is empty: put one word or phrase on each line")
	}
	slices.Sort(entries)
	return &WordList{entries: slices.Compact(entries)}, nil
}

// Matches reports whether any part of the comment has an entry of the list, including its quotes,
// spoilers, code and link addresses. An entry must be a whole word, except in scripts without spaces.
//
// A comment with too much markup to parse could hide a word, so it matches any list.
// A nil list matches nothing.
func (w *WordList) Matches(c Comment) bool {
	if w == nil {
		return false
	}
	if c.tooComplex {
		return true
	}
	// Forums differ in what they show, so each way of showing the comment is tried.
	attributes := strings.Join(c.attributes, " | ")
	everything := c.join(0, "")
	readings := []string{everything, c.join(optional, ""), c.join(optional|hidden, ""), attributes}
	for _, withAddresses := range []string{everything, attributes} {
		readings = append(readings, percentEscapes.ReplaceAllStringFunc(withAddresses, decodePercent))
	}
	slices.Sort(readings)
	return slices.ContainsFunc(slices.Compact(readings), func(reading string) bool {
		return w.occursIn(normalize(reading))
	})
}

var percentEscapes = regexp.MustCompile(`(?:%[[:xdigit:]]{2})+`)

func decodePercent(escapes string) string {
	decoded, _ := url.PathUnescape(escapes) // percentEscapes matches only valid escapes.
	return decoded
}

func (w *WordList) occursIn(text string) bool {
	boundaries := wordBoundaries(text)
	for i, start := range boundaries {
		candidates := w.entries
		for _, end := range boundaries[i+1:] {
			first, found := slices.BinarySearch(candidates, text[start:end])
			if found {
				return true
			}
			candidates = candidates[first:]
			if len(candidates) == 0 || !strings.HasPrefix(candidates[0], text[start:end]) {
				break
			}
		}
	}
	return false
}

// wordBoundaries returns the offsets in text that are not in the middle of a word.
func wordBoundaries(text string) []int {
	boundaries := make([]int, 0, utf8.RuneCountInString(text)+1)
	wasInWord := false
	for i, r := range text {
		inWord := isWordPart(r)
		if !wasInWord || !inWord {
			boundaries = append(boundaries, i)
		}
		wasInWord = inWord
	}
	return append(boundaries, len(text))
}

// normalize removes the differences of case, width and spacing, and the characters that cannot be seen.
func normalize(text string) string {
	text = strings.Map(dropInvisible, text)
	text = strings.Map(blankAbbreviation, text)
	text = norm.NFKC.String(cases.Fold().String(norm.NFKC.String(text)))
	text = strings.Map(dropDecoration, text)
	return strings.Join(strings.Fields(text), " ")
}

func dropInvisible(r rune) rune {
	if unicode.IsSpace(r) || ' ' < r && r < unicode.MaxASCII {
		return r
	}
	if unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
		return -1
	}
	return r
}

// blankAbbreviation replaces the symbols that stand for a whole word or phrase, such as ㌀ and ﷺ.
// Normalization would spell them out, and make a comment up to 18 times as long.
func blankAbbreviation(r rune) rune {
	if '\u3300' <= r && r <= '\u33ff' || r == '\ufdfa' || r == '\ufdfb' {
		return ' '
	}
	return r
}

// dropDecoration removes the combining marks that did not compose with a letter, such as a line
// through it. It also removes U+034F, which normalization puts into very long runs of marks.
func dropDecoration(r rune) rune {
	if '\u0300' <= r && r <= '\u036f' {
		return -1
	}
	return r
}
