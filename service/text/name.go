package text

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// MaxUsername is the greatest length of a username, in characters.
const MaxUsername = 64

// NameKey is the same for two usernames that differ only in letter case. Keys are stored, so the
// result for a name must never change.
func NameKey(username string) string {
	return norm.NFC.String(cases.Fold().String(username))
}

// namesAt returns the keys of the prefixes of rest that could be a username, longest first. Each
// prefix is tried as it was typed, and then without an editor's typography if that differs. Prefixes
// stop at the next @, so a comment has at most two keys for each character.
func namesAt(rest string) []string {
	var keys []string
	// Each key extends the one before it, so a piece of the name is converted and stored only once.
	var typed, simplified strings.Builder
	start := 0
	for _, end := range nameEnds(rest) {
		piece := NameKey(rest[start:end])
		start = end
		typed.WriteString(piece)
		simplified.WriteString(simplify(piece))
		if simplified.Len() > 0 && simplified.String() != typed.String() {
			keys = append(keys, simplified.String())
		}
		keys = append(keys, typed.String())
	}
	slices.Reverse(keys)
	return keys
}

// nameEnds returns the offsets in rest at which a name could end, in order.
func nameEnds(rest string) []int {
	var ends []int
	count := 0
	for i, r := range rest {
		if count == MaxUsername || unicode.IsControl(r) || isAtSign(r) || count == 0 && unicode.IsSpace(r) {
			break
		}
		count++
		_, size := utf8.DecodeRuneInString(rest[i:])
		if end := i + size; canEndName(r, rest[end:], count) {
			ends = append(ends, end)
		}
	}
	return ends
}

// canEndName reports whether a name of that length, whose last character is last, can end before rest.
func canEndName(last rune, rest string, length int) bool {
	if unicode.IsSpace(last) || rest != "" && !norm.NFC.PropertiesString(rest).BoundaryBefore() {
		return false
	}
	if !isNamePart(last) {
		return true
	}
	next, size := utf8.DecodeRuneInString(rest)
	afterNext, _ := utf8.DecodeRuneInString(rest[size:])
	switch next {
	case '-', '.', '/', '\u2010', '\u2011', '\u00ad': // The last three are kinds of hyphen.
		return !isNamePart(afterNext)
	case '\'', '’':
		// The name in "@o'neil" goes on, and the one in "@bob's" does not.
		return length > 1 || !isNamePart(afterNext) || afterNext == 's'
	}
	return !isNamePart(next)
}

var (
	typography = strings.NewReplacer("\u00a0", " ", "\u202f", " ", "’", "'", "\u2011", "-",
		"\u00ad", "", "\u200b", "", "\u2060", "", "\ufeff", "")
	repeatedSpaces = regexp.MustCompile(`  +`)
)

// simplify undoes what editors and phone keyboards do to a name as it is typed.
func simplify(piece string) string {
	piece = typography.Replace(piece)
	if strings.Contains(piece, "  ") {
		return repeatedSpaces.ReplaceAllString(piece, " ")
	}
	return piece
}

func isAtSign(r rune) bool {
	return r == '@' || r == '＠'
}

func isNamePart(r rune) bool {
	return r == '_' || isWordPart(r)
}

// unspacedScripts put no spaces between words, or in Korean between a word and its particle.
var unspacedScripts = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
}

// isWordPart reports whether r is part of a word in a script that puts spaces between words. In the
// other scripts, a word can end anywhere.
func isWordPart(r rune) bool {
	if r < utf8.RuneSelf {
		return isASCIIAlphanumeric(byte(r))
	}
	return !unicode.In(r, unspacedScripts...) && unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
}

func isASCIIAlphanumeric(b byte) bool {
	return isASCIILetter(b) || '0' <= b && b <= '9'
}

func isASCIILetter(b byte) bool {
	return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z'
}
