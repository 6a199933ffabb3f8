package forum

import (
	"cmp"
	"context"

	"tidings/internal/store"
	"tidings/model"
	"tidings/service/internal/validate"
	"tidings/service/text"
)

// shortComment is the length in bytes up to which parsing a comment costs less than asking the
// database whether its author may post it.
const shortComment = 1000

// CommentText is what a comment says, and to whom.
type CommentText struct {
	Content string `json:"content"`
	// MentionIDs, unless nil, replaces the mentions found in Content.
	MentionIDs []model.ID `json:"mentionIds"`
}

// Check refuses a text that is empty or too long.
func (in CommentText) Check() error {
	return cmp.Or(
		validate.Required("content", in.Content),
		validate.Text("content", in.Content, validate.MaxContent),
		validate.IDs("mentionIds", in.MentionIDs, MaxMentions),
	)
}

// draft is a comment's text once it has been parsed.
type draft struct {
	CommentText
	mentions      []text.Mention
	hasReviewWord bool
}

// parse reads a comment's text. before is the comment that it edits, if any. Call it before the action,
// so that parsing never holds up a group commit.
func (s *Service) parse(ctx context.Context, in CommentText, before *model.Comment) (draft, error) {
	words, err := text.Read(in.Content)
	if err != nil {
		return draft{}, err
	}
	d := draft{CommentText: in, mentions: MentionsByID(in.MentionIDs), hasReviewWord: s.opts.ReviewWords.Matches(words)}
	if in.MentionIDs != nil {
		return d, nil
	}
	found := words.Mentions()
	if len(found) == 0 {
		return d, nil
	}

	var owners map[string]model.ID
	err = s.store.Read(ctx, func(tx *store.Tx) error {
		owners = OwnersOf(tx, found.Keys())
		return nil
	})
	if err != nil {
		return draft{}, err
	}
	if before != nil {
		keepOldNames(owners, before)
	}
	d.mentions = found.Resolve(owners, MaxMentions)
	return d, nil
}

// applyTo returns the comment with the draft's text. Names past the limit on mentions stay plain text,
// but ids past it are refused, since whoever sent them expects each person to be told.
func (d draft) applyTo(comment model.Comment) (model.Comment, error) {
	mentions := withinLimit(&comment, d.mentions)
	if d.MentionIDs != nil && len(mentions) < len(d.mentions) {
		return comment, model.Errorf(model.Invalid, "too_many_items", "a comment can mention %d people at most, counting those whom edits have taken out", MaxMentions)
	}
	comment.Content = d.Content
	SetMentions(&comment, mentions)
	return comment, nil
}
