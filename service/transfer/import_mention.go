package transfer

import (
	"maps"
	"slices"
	"strings"

	"tidings/internal/store"
	"tidings/service/forum"
	"tidings/service/text"
)

// findAllMentions works out whom the comments mention, so that a later edit notifies only those who
// are new. A comment that is nested too deeply to read is still history: it is kept, with no mentions
// but those that its line lists.
func findAllMentions(tx *store.Tx, lines []line) {
	const keysPerQuery = 10_000 // With one more comment's, still under SQLite's limit on parameters.
	waiting, keys := map[*commentLine]text.Mentions{}, map[string]bool{}
	for i, line := range lines {
		if l, ok := line.record.(*commentLine); ok && !l.Deleted {
			waiting[l] = possibleMentions(l.Content)
			for _, key := range waiting[l].Keys() {
				keys[key] = true
			}
		}
		if len(keys) >= keysPerQuery || i == len(lines)-1 {
			owners := forum.OwnersOf(tx, slices.Collect(maps.Keys(keys)))
			for l, found := range waiting {
				l.setMentions(found.Resolve(owners, forum.MaxMentions))
			}
			clear(waiting)
			clear(keys)
		}
	}
}

// setMentions takes the mentions in the text. If the line lists ids, the text gives only their names.
func (l *commentLine) setMentions(inText []text.Mention) {
	if l.MentionIDs == nil {
		l.mentions = inText
		return
	}
	l.mentions = forum.MentionsByID(l.MentionIDs)
	for _, named := range inText {
		if i := slices.Index(l.mentions, text.Mention{UserID: named.UserID}); i >= 0 {
			l.mentions[i] = named
		}
	}
}

func possibleMentions(content string) text.Mentions {
	if !strings.ContainsAny(content, atSigns) {
		return nil
	}
	words, err := text.Read(content)
	if err != nil {
		return nil
	}
	return words.Mentions()
}

const atSigns = "@＠"
