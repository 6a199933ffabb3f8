package forum

import (
	"cmp"
	"context"

	"tidings/event"
	"tidings/internal/store"
	"tidings/internal/task"
	"tidings/model"
	"tidings/service"
	"tidings/service/internal/validate"
)

// CommentChange is the part of a comment that changes.
type CommentChange struct {
	Content *string `json:"content"`
	// MentionIDs, unless nil, replaces the mentions found in Content.
	MentionIDs []model.ID `json:"mentionIds"`

	// State and Pinned are for the forum alone.
	State  *model.CommentState `json:"state"`
	Pinned *bool               `json:"pinned"`
	// IfEditedAt, if given, must be the comment's editedAt. A moderator can thus approve just the text
	// that they have read.
	IfEditedAt model.Optional[model.Time] `json:"ifEditedAt"`
}

func (in CommentChange) moderates() bool { return in.State != nil || in.Pinned != nil }

// EditComment changes a comment's text, state or pin. A new text notifies only those whom it newly mentions.
func (s *Service) EditComment(ctx context.Context, caller service.Caller, id model.ID, in CommentChange) (Comment, error) {
	if err := s.checkCommentWriter(caller); err != nil {
		return Comment{}, err
	}
	if in.moderates() && !caller.IsForum() {
		return Comment{}, errForumOnly
	}
	d, err := s.parseEdit(ctx, caller, id, in)
	if err != nil {
		return Comment{}, err
	}

	preload := func(tx *store.Tx) {
		if comment := preloadToChange(tx, id); comment != nil {
			viewer{Caller: caller}.preloadComments(tx, []*model.Comment{comment})
			tx.Blocks.Preload(blockKey(comment.ReplyToID, caller.UserID))
			if post := tx.Posts.Preload(comment.PostID); post != nil {
				tx.Blocks.Preload(blockKey(post.AuthorID, caller.UserID))
			}
		}
	}
	return act(ctx, s, caller, preload, func(tx *store.Tx, v viewer) (Comment, error) {
		comment, err := v.editableComment(tx, id)
		if err != nil {
			return Comment{}, err
		}
		edited, err := checkChange(tx, comment, in, d)
		if err != nil {
			return Comment{}, err
		}

		textChanged := edited.Content != comment.Content || edited.Mentioned != comment.Mentioned
		state := comment.State
		switch {
		case in.State != nil:
			state = *in.State
		case textChanged && state == model.CommentVisible && !v.IsForum() && s.needsReview(v, *d):
			state = model.CommentPending
		}
		if in.Pinned != nil {
			setPinned(tx, comment, *in.Pinned)
		}
		if textChanged {
			err = setText(tx, comment, edited, state)
		}
		if err == nil {
			err = setState(tx, comment, state)
		}
		return v.showComments(tx, []*model.Comment{comment})[0], err
	})
}

// parseEdit checks access and then reads the new text. It returns nil if the text does not change.
func (s *Service) parseEdit(ctx context.Context, caller service.Caller, id model.ID, in CommentChange) (*draft, error) {
	if in.Content == nil {
		if in.MentionIDs != nil || !in.moderates() {
			return nil, validate.Missing("content")
		}
		return nil, nil
	}
	written := CommentText{Content: *in.Content, MentionIDs: in.MentionIDs}
	if err := written.Check(); err != nil {
		return nil, err
	}
	before, err := view(ctx, s, caller, func(tx *store.Tx, v viewer) (*model.Comment, error) { return v.editableComment(tx, id) })
	if err != nil {
		return nil, err
	}
	d, err := s.parse(ctx, written, before)
	return &d, err
}

// editableComment returns a comment that the viewer may change. On a locked post only the forum may, so
// that an author cannot undo its redaction. A blocked author may not either, since a new text would get
// round the block.
func (v viewer) editableComment(tx *store.Tx, id model.ID) (*model.Comment, error) {
	comment, post, err := v.ownComment(tx, id)
	if err = cmp.Or(err, v.checkNotSuspended()); err != nil {
		return nil, err
	}
	switch {
	case v.IsForum():
		return comment, nil
	case post.Locked:
		return nil, errPostLocked
	default:
		return comment, v.checkNotBlocked(tx, post.AuthorID, comment.ReplyToID)
	}
}

// checkChange refuses a change that cannot be made, and otherwise returns a copy with the new text, if any.
func checkChange(tx *store.Tx, comment *model.Comment, in CommentChange, d *draft) (model.Comment, error) {
	if in.IfEditedAt.Or(comment.EditedAt) != comment.EditedAt {
		return *comment, model.Errorf(model.Conflict, "comment_changed", "the comment has been edited since you read it")
	}
	if in.Pinned != nil && *in.Pinned {
		if err := checkPinnable(tx, comment); err != nil {
			return *comment, err
		}
	}
	if d == nil {
		return *comment, nil
	}
	return d.applyTo(*comment)
}

// setText stores an edit of a comment that is about to be in a state. The edit's event is fired now if the
// comment stays visible, and otherwise when it is next made visible.
func setText(tx *store.Tx, comment *model.Comment, edited model.Comment, state model.CommentState) error {
	before := *comment
	*comment = edited
	comment.EditedAt = tx.Tick()
	if comment.Mentioned != before.Mentioned && !comment.Unannounced {
		task.Enqueue(tx, VisibilityChange{model.EntityComment.Of(comment.ID)})
	}
	if before.State != model.CommentVisible || state != model.CommentVisible {
		return nil
	}
	task.Enqueue(tx, textChangeOf(comment))
	return fireComment(tx, event.Edit, comment.EditedAt, comment, comment.Mentioned.Without(before.Mentioned))
}
