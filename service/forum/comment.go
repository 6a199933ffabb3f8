package forum

import (
	"cmp"
	"context"

	"tidings/event"
	"tidings/internal/slicesx"
	"tidings/internal/store"
	"tidings/internal/task"
	"tidings/model"
	"tidings/service"
	"tidings/service/internal/idempotency"
)

// CommentInput is a new comment, or with a ParentID a reply.
type CommentInput struct {
	CommentText
	ParentID model.ID `json:"parentId"`
	// State is for the forum, when it posts as a user. It takes the place of the review settings.
	State *model.CommentState `json:"state,omitzero"`
}

var (
	errPostLocked = model.Errorf(model.Forbidden, "post_locked", "this post is locked: it takes no comments or edits")
	errNotVisible = model.Errorf(model.Forbidden, "comment_not_visible", "a pending or hidden comment takes no likes, replies or reports")
)

// AddComment comments on a post, or replies to one of its comments.
func (s *Service) AddComment(ctx context.Context, caller service.Caller, postID model.ID, in CommentInput) (Comment, error) {
	if in.State != nil && !caller.Backend {
		return Comment{}, errForumOnly
	}
	request, err := idempotency.NewRequest(caller, "comment", postID, in)
	if err = cmp.Or(s.checkCommentWriter(caller), in.Check(), err); err != nil {
		return Comment{}, err
	}
	preloadPlace := func(tx *store.Tx) {
		request.Preload(tx)
		if post := tx.Posts.Preload(postID); post != nil {
			tx.Blocks.Preload(blockKey(post.AuthorID, caller.UserID))
		}
		if parent := tx.Comments.Preload(in.ParentID); parent != nil {
			tx.Comments.Preload(parent.RootID)
			tx.Users.Preload(parent.AuthorID)
			tx.Blocks.Preload(blockKey(parent.AuthorID, caller.UserID))
		}
	}
	if len(in.Content) > shortComment {
		_, err = view(ctx, s, caller, func(tx *store.Tx, v viewer) (model.Comment, error) {
			tx.PreloadAll(func() { preloadPlace(tx) })
			if request.Answered(tx) {
				return model.Comment{}, nil
			}
			return v.newComment(tx, postID, in.ParentID)
		})
		if err != nil {
			return Comment{}, err
		}
	}
	d, err := s.parse(ctx, in.CommentText, nil)
	if err != nil {
		return Comment{}, err
	}

	preload := func(tx *store.Tx) {
		preloadPlace(tx)
		for _, mention := range d.mentions {
			tx.Users.Preload(mention.UserID)
		}
	}
	return act(ctx, s, caller, preload, func(tx *store.Tx, v viewer) (Comment, error) {
		comment, err := idempotency.Once(tx, request, func() (model.Comment, error) {
			comment, err := s.addComment(tx, v, postID, in, d)
			comment.Content, comment.MentionNames = "", "" // The saved answer outlives a deletion, so it keeps no text.
			return comment, err
		})
		if err != nil {
			return Comment{}, err
		}
		comment.Content = d.Content
		SetMentions(&comment, d.mentions)
		return showComment(tx, &comment), nil
	})
}

// newComment checks that the viewer may comment there, and returns an empty comment in that place.
func (v viewer) newComment(tx *store.Tx, postID, parentID model.ID) (model.Comment, error) {
	post, err := v.post(tx, postID)
	if err = cmp.Or(err, v.checkNotSuspended()); err != nil {
		return model.Comment{}, err
	}
	if post.Locked {
		return model.Comment{}, errPostLocked
	}
	comment := model.Comment{PostID: postID, AuthorID: v.UserID}
	if parentID != 0 {
		parent := tx.Comments.Get(parentID)
		if parent == nil || !v.canRead(parent) || parent.PostID != postID {
			return model.Comment{}, model.Errorf(model.NotFound, "parent_not_found", "parentId names no comment on this post")
		}
		if parent.State != model.CommentVisible {
			return model.Comment{}, errNotVisible
		}
		comment.ParentID, comment.ReplyToID, comment.RootID = parent.ID, parent.AuthorID, cmp.Or(parent.RootID, parent.ID)
	}
	return comment, v.checkNotBlocked(tx, post.AuthorID, comment.ReplyToID)
}

func (s *Service) addComment(tx *store.Tx, v viewer, postID model.ID, in CommentInput, d draft) (model.Comment, error) {
	comment, err := v.newComment(tx, postID, in.ParentID)
	if err != nil {
		return model.Comment{}, err
	}
	head := tx.Head()
	if head.CommentID == service.End {
		return model.Comment{}, model.Errorf(model.Conflict, "ids_exhausted", "an imported comment took the highest id, so no more can be given")
	}

	head.CommentID++
	comment.ID, comment.CreatedAt, comment.Content, comment.Unannounced = head.CommentID, tx.Tick(), d.Content, true
	SetMentions(&comment, d.mentions)
	switch {
	case in.State != nil:
		comment.State = *in.State
	case s.needsReview(v, d):
		comment.State = model.CommentPending
	}
	stored := storeComment(tx, comment)
	err = announceState(tx, stored, stored.CreatedAt)
	return *stored, err
}

func storeComment(tx *store.Tx, comment model.Comment) *model.Comment {
	comment.Audience = tx.Posts.Get(comment.PostID).CommentAudience()
	comment.ListedFor = model.ListedForForum
	stored := tx.Comments.Add(comment)
	include(tx, stored)
	return stored
}

// fireComment puts all that decides the recipients in the event, so that it means the same whenever
// it is delivered. mentioned holds those who are to be told of a mention.
func fireComment(tx *store.Tx, topic string, at model.Time, comment *model.Comment, mentioned model.Set) error {
	post := tx.Posts.Get(comment.PostID)
	data := onPost(post.ID)
	data.SetID(event.CommentID, int64(comment.ID))
	data.SetID(event.PostAuthorID, int64(post.AuthorID))
	if mentioned != "" {
		comment.EverMentioned = comment.EverMentioned.Union(mentioned)
		data.SetIDs(event.MentionIDs, slicesx.Map(mentioned.IDs(), func(id model.ID) int64 { return int64(id) }))
	}
	on, owner := model.EntityPost.Of(post.ID), post.AuthorID
	if comment.ParentID != 0 {
		on, owner = model.EntityComment.Of(comment.ParentID), comment.ReplyToID
	}
	return fire(tx, topic, at, comment.AuthorID, on, owner, data)
}

// DeleteComment deletes a comment. One with replies leaves a placeholder until they are gone too.
func (s *Service) DeleteComment(ctx context.Context, caller service.Caller, id model.ID) error {
	if err := s.checkCommentWriter(caller); err != nil {
		return err
	}
	preload := func(tx *store.Tx) {
		tx.Tombstones.Preload(model.EntityComment.Of(id))
		preloadToChange(tx, id)
	}
	return s.do(ctx, caller, preload, func(tx *store.Tx, v viewer) error {
		comment, _, err := v.ownComment(tx, id)
		if err != nil {
			return err
		}
		return deleteComment(tx, v.UserID, comment)
	})
}

// preloadToChange asks for a comment and for the rows that count it. It returns the comment once it is loaded.
func preloadToChange(tx *store.Tx, id model.ID) *model.Comment {
	comment := tx.Comments.Preload(id)
	if comment != nil {
		tx.Posts.Preload(comment.PostID)
		tx.Comments.Preload(comment.RootID)
		preloadAccount(tx, comment.AuthorID)
	}
	return comment
}

func deleteComment(tx *store.Tx, actor model.ID, comment *model.Comment) error {
	entity, author := model.EntityComment.Of(comment.ID), comment.AuthorID
	MarkDeleted(tx, entity)
	forgetLikesAndReports(tx, comment)
	setPinned(tx, comment, false)
	recount(tx, comment, func() {
		*comment = model.Comment{
			ID: comment.ID, PostID: comment.PostID, RootID: comment.RootID, CreatedAt: comment.CreatedAt, Deleted: true,
			ReplyCount: comment.ReplyCount, HeldReplyCount: comment.HeldReplyCount, ListedFor: comment.ListedFor,
		}
	})
	for _, c := range []*model.Comment{comment, tx.Comments.Get(comment.RootID)} {
		if c != nil && c.Deleted && c.ReplyCount+c.HeldReplyCount == 0 {
			tx.Comments.Delete(c.ID)
		}
	}
	return fire(tx, event.Delete, tx.Tick(), actor, entity, author, onPost(comment.PostID))
}

// forgetLikesAndReports is for a comment that is about to be deleted.
func forgetLikesAndReports(tx *store.Tx, comment *model.Comment) {
	forgetLikes(tx, model.EntityComment.Of(comment.ID))
	if comment.ReportCount > 0 {
		task.Enqueue(tx, &purgeReports{CommentID: comment.ID})
	}
}

func (v viewer) ownComment(tx *store.Tx, id model.ID) (*model.Comment, *model.Post, error) {
	comment, post, err := v.comment(tx, id)
	if err == nil && !v.IsForum() && !v.wrote(comment) {
		return nil, nil, model.Errorf(model.Forbidden, "not_author", "only its author or the forum can change a comment")
	}
	return comment, post, err
}

func (s *Service) checkCommentWriter(caller service.Caller) error {
	if s.opts.BackendComments && !caller.Backend {
		return model.Errorf(model.Forbidden, "backend_only", "comments are written through the forum")
	}
	return nil
}
