package forum

import (
	"strconv"

	"tidings/event"
	"tidings/internal/store"
	"tidings/internal/task"
	"tidings/model"
)

// ReviewPolicy says whose comments wait for the forum's approval.
type ReviewPolicy string

// The policies. Any other value holds no comment.
const (
	ReviewFirst ReviewPolicy = "first" // Those of a user who has not had one visible yet.
	ReviewAll   ReviewPolicy = "all"
)

// maxPinned is how many comments of a post can be pinned. Its row holds their ids.
const maxPinned = 10

var errForumOnly = model.Errorf(model.Forbidden, "backend_only", "only the forum can set a comment's state or pin it")

// needsReview reports whether a user's new or edited text must wait for approval.
func (s *Service) needsReview(v viewer, d draft) bool {
	approved := v.user != nil && v.user.Approved
	return d.hasReviewWord || s.opts.Review == ReviewAll || s.opts.Review == ReviewFirst && !approved
}

// setState approves, holds, hides or restores a comment.
func setState(tx *store.Tx, comment *model.Comment, state model.CommentState) error {
	if comment.State == state {
		return nil
	}
	recount(tx, comment, func() { comment.State = state })
	if !comment.Unannounced {
		task.Enqueue(tx, VisibilityChange{model.EntityComment.Of(comment.ID)})
	}
	return announceState(tx, comment, tx.Tick())
}

// announceState fires the event, if any, for the state that a comment has just entered. The comment's
// own event is fired only the first time that it is visible, so restoring it alerts nobody again.
func announceState(tx *store.Tx, comment *model.Comment, at model.Time) error {
	switch {
	case comment.State == model.CommentPending:
		return fireReview(tx, at, comment.AuthorID, comment, event.ReasonPending)
	case comment.State == model.CommentHidden:
		return nil
	case comment.Unannounced:
		comment.Unannounced = false
		return fireComment(tx, event.Comment, at, comment, comment.Mentioned)
	case comment.EditedAt != 0: // It may have been edited while it was not visible.
		return fireComment(tx, event.Edit, at, comment, comment.Mentioned.Without(comment.EverMentioned))
	default:
		return nil
	}
}

// fireReview tells the forum that a comment awaits its attention.
func fireReview(tx *store.Tx, at model.Time, actor model.ID, comment *model.Comment, reason string) error {
	data := onPost(comment.PostID)
	data.SetID(event.CommentID, int64(comment.ID))
	data[event.Reason] = strconv.AppendQuote(nil, reason)
	return fire(tx, event.Review, at, actor, model.EntityComment.Of(comment.ID), comment.AuthorID, data)
}

func checkPinnable(tx *store.Tx, comment *model.Comment) error {
	if comment.RootID != 0 {
		return model.Errorf(model.Invalid, "invalid_field", "a reply cannot be pinned")
	}
	others := tx.Posts.Get(comment.PostID).Pinned.Without(model.NewSet(comment.ID.String()))
	if len(others.Members()) >= maxPinned {
		return model.Errorf(model.Invalid, "too_many_items", "a post can have %d pinned comments at most", maxPinned)
	}
	return nil
}

func setPinned(tx *store.Tx, comment *model.Comment, pinned bool) {
	post, id := tx.Posts.Get(comment.PostID), model.NewSet(comment.ID.String())
	switch {
	case post == nil:
	case pinned:
		post.Pinned = post.Pinned.Union(id)
	default:
		post.Pinned = post.Pinned.Without(id)
	}
}

// IsPinned reports whether a comment is pinned.
func IsPinned(tx *store.Tx, comment *model.Comment) bool {
	post := tx.Posts.Get(comment.PostID)
	return post != nil && post.Pinned != "" && post.Pinned.Has(comment.ID.String())
}
