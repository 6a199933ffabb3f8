package text

import (
	"regexp"

	"github.com/rivo/uniseg"
)

var bidiControlPattern = regexp.MustCompile(`[\x{202a}-\x{202e}\x{2066}-\x{2069}]`)

// isolateValue removes the controls that would change the direction of the words after a value.
func isolateValue(s string) string { return bidiControlPattern.ReplaceAllString(s, "") }

// shortenTitle fits a title in so many columns.
func shortenTitle(s string, columns int) string {
	if uniseg.StringWidth(s) <= columns {
		return s
	}
	end, used := 0, 1
	for clusters := uniseg.NewGraphemes(s); clusters.Next() && used+clusters.Width() <= columns; {
		used += clusters.Width()
		_, end = clusters.Positions()
	}
	return s[:end] + "…"
}
