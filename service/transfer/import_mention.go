package transfer

import (
	"maps"
	"slices"
	"strings"

	"tidings/internal/slicesx"
	"tidings/internal/store"
	"tidings/model"
	"tidings/service/forum"
	"tidings/service/internal/validate"
	"tidings/service/text"
)

// findAllMentions works out whom the comments mention, so that a later edit notifies only those who
// are new. A comment that is nested too deeply to read is still history: it is kept, with no mentions
// but those that its line lists.
func findAllMentions(tx *store.Tx, lines []line) {
	const keysPerQuery = 10_000 // With one more comment's, still under SQLite's limit on parameters.
	waiting, keys := map[*commentLine]text.Mentions{}, map[string]bool{}
	for i, line := range lines {
		if l, ok := line.record.(*commentLine); ok && !bool(l.Deleted) {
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

func (l *commentLine) checkMentions() error {
	for id, name := range l.MentionNames {
		if !slices.ContainsFunc(l.MentionIDs, func(listed model.ID) bool { return listed.String() == id }) {
			return badLine("mentionNames has the key %.40q, which is not among mentionIds", id)
		}
		if err := validate.Name("mentionNames", name, maxNameKey); err != nil {
			return err
		}
	}
	return validate.IDs("notifiedMentionIds", l.NotifiedMentionIDs, forum.MaxMentions)
}

// applyMentions stores whom the comment mentions, by what names, and who has been told of a mention.
func (l *commentLine) applyMentions(comment *model.Comment) {
	if l.MentionNames != nil {
		for i, mention := range l.mentions {
			l.mentions[i].Key = l.MentionNames[mention.UserID.String()]
		}
	}
	forum.SetMentions(comment, l.mentions)
	comment.EverMentioned = notifiedMentionsByDefault(comment)
	if l.NotifiedMentionIDs != nil {
		comment.EverMentioned = model.NewSet(slicesx.Map(l.NotifiedMentionIDs, model.ID.String)...)
	}
}

func notifiedMentionsByDefault(comment *model.Comment) model.Set {
	if comment.Unannounced {
		return ""
	}
	return comment.Mentioned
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

// maxNameKey is the most characters in a case-folded username, which can be longer than the name.
const maxNameKey = 255

const atSigns = "@＠"
