package text

import (
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
)

// Isolate makes a name or a title safe to put in a sentence. It removes the controls that would
// change the direction of the words after it. Any other text is returned unchanged.
func Isolate(s string) string {
	return strings.Map(func(r rune) rune {
		if isBidiControl(r) {
			return -1
		}
		return r
	}, s)
}

// isBidiControl reports whether r starts or ends an embedding, an override or an isolate.
func isBidiControl(r rune) bool {
	return '\u202a' <= r && r <= '\u202e' || '\u2066' <= r && r <= '\u2069'
}

// Shorten returns s if it fits in width columns, and otherwise its start and an ellipsis that do. A
// Chinese character or an emoji takes two columns. No grapheme cluster is split.
func Shorten(s string, width int) string {
	if uniseg.StringWidth(s) <= width {
		return s
	}
	return cut(s, width, func(_ string, columns int) int { return columns })
}

// cut returns as many grapheme clusters of s as fit in limit together with an ellipsis, whose size is 1.
func cut(s string, limit int, sizeOf func(cluster string, columns int) int) string {
	if limit < 1 {
		return ""
	}
	end, size, state := 0, 1, -1
	for end < len(s) {
		cluster, _, columns, nextState := uniseg.FirstGraphemeClusterInString(s[end:], state)
		size += sizeOf(cluster, columns)
		if size > limit {
			break
		}
		end += len(cluster)
		state = nextState
	}
	return strings.TrimRightFunc(s[:end], unicode.IsSpace) + "…"
}
