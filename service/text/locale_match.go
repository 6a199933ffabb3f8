package text

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/text/language"
)

// How well text in one language serves a reader of another, from worst to best.
const (
	otherLanguage = iota
	otherScript   // zh-CN for a reader of zh-TW.
	otherRegion   // zh-TW for a reader of zh-HK.
	anyRegion     // fr for a reader of fr-CA.
	sameVariety   // zh-CN for a reader of zh or zh-Hans.
	sameTag
)

// closeness grades a language that we have against the one that is wanted. language.Matcher is not
// used because it also offers other languages that the reader may know, such as English for Welsh,
// and that would hide the reader's next wish.
func closeness(want, have language.Tag) int {
	wantBase, confidence := want.Base()
	haveBase, _ := have.Base()
	if confidence != language.Exact || wantBase != haveBase {
		return otherLanguage
	}
	wantScript, _ := want.Script()
	haveScript, _ := have.Script()
	wantRegion, _ := want.Region()
	haveRegion, regionConfidence := have.Region()
	switch {
	case want == have:
		return sameTag
	case wantScript != haveScript:
		return otherScript
	case wantRegion == haveRegion:
		return sameVariety
	case regionConfidence != language.Exact:
		return anyRegion
	default:
		return otherRegion
	}
}

// relatives returns the tags that are varieties of the wanted language, the closest first.
func relatives(want language.Tag, tags []language.Tag) []language.Tag {
	var related []language.Tag
	for _, tag := range tags {
		if closeness(want, tag) != otherLanguage {
			related = append(related, tag)
		}
	}
	slices.SortFunc(related, func(a, b language.Tag) int {
		return cmp.Or(closeness(want, b)-closeness(want, a), compareTags(a, b))
	})
	return related
}

func compareTags(a, b language.Tag) int { return strings.Compare(a.String(), b.String()) }
