package forum

import (
	"slices"
	"strings"

	"tidings/internal/slicesx"
	"tidings/internal/store"
	"tidings/model"
	"tidings/service/text"
)

// MaxMentions is how many people a comment can mention, in its whole life. Without that limit, each
// edit could notify new people.
const MaxMentions = 20

// Mention is a user whom a comment mentions.
type Mention struct {
	Actor
	// Name is the case-folded name that follows the @. It differs from the username after a rename,
	// and is null if the mention came from mentionIds.
	Name model.Text `json:"name"`
}

// OwnersOf returns the user who has each of the name keys that is taken.
func OwnersOf(tx *store.Tx, keys []string) map[string]model.ID {
	owners := map[string]model.ID{}
	if len(keys) > 0 {
		for _, user := range tx.UsersNamed(keys) {
			owners[user.UsernameKey.String] = user.ID
		}
	}
	return owners
}

// keepOldNames changes owners so that a name which was in a comment before an edit means what it
// meant then. Since then, its user may have changed their name, and a stranger may have taken it.
func keepOldNames(owners map[string]model.ID, before *model.Comment) {
	for _, mention := range mentionsOf(before) {
		if mention.Key != "" {
			owners[mention.Key] = mention.UserID
		}
	}
	words, err := text.Read(before.Content)
	if err != nil {
		return // It was stored before there was a limit on nesting.
	}
	// Taking a name away can uncover a shorter one at the same @, so this repeats until none is found.
	found := words.Mentions()
	for again := true; again; {
		again = false
		for _, mention := range found.Resolve(owners, MaxMentions) {
			if !before.Mentioned.Has(mention.UserID.String()) {
				delete(owners, mention.Key)
				again = true
			}
		}
	}
}

// withinLimit returns those of the mentions that a comment still has room for.
func withinLimit(comment *model.Comment, mentions []text.Mention) []text.Mention {
	room := MaxMentions - len(comment.EverMentioned.Members())
	var kept []text.Mention
	for _, mention := range mentions {
		switch {
		case comment.EverMentioned.Has(mention.UserID.String()):
			kept = append(kept, mention)
		case room > 0:
			kept = append(kept, mention)
			room--
		}
	}
	return kept
}

// MentionsByID returns a mention with no name for each different id.
func MentionsByID(ids []model.ID) (mentions []text.Mention) {
	for i, id := range ids {
		if !slices.Contains(ids[:i], id) {
			mentions = append(mentions, text.Mention{UserID: id})
		}
	}
	return mentions
}

// SetMentions stores whom a comment mentions now.
func SetMentions(comment *model.Comment, mentions []text.Mention) {
	var ids, names []string
	for _, mention := range mentions {
		ids = append(ids, mention.UserID.String())
		if mention.Key != "" {
			names = append(names, mention.UserID.String()+" "+mention.Key)
		}
	}
	comment.Mentioned, comment.MentionNames = model.NewSet(ids...), model.NewSet(names...)
}

// mentionsOf reads what SetMentions stored.
func mentionsOf(comment *model.Comment) []text.Mention {
	names := comment.MentionNames.Members()
	return slicesx.Map(comment.Mentioned.IDs(), func(id model.ID) text.Mention {
		for _, entry := range names {
			if key, found := strings.CutPrefix(entry, id.String()+" "); found {
				return text.Mention{UserID: id, Key: key}
			}
		}
		return text.Mention{UserID: id}
	})
}
