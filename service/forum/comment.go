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
}

var errPostLocked = model.Errorf(model.Forbidden, "post_locked", "this post is locked: it takes no comments or edits")

// AddComment comments on a post, or replies to one of its comments.
func (s *Service) AddComment(ctx context.Context, caller service.Caller, postID model.ID, in CommentInput) (Comment, error) {
	request, err := idempotency.NewRequest(caller, "comment", postID, in)
	if err = cmp.Or(s.checkCommentWriter(caller), in.Check(), err); err != nil {
		return Comment{}, err
	}
	preload := func(tx *store.Tx) {
		if post := tx.Posts.Preload(postID); post != nil {
			tx.Blocks.Preload(blockKey(post.AuthorID, caller.UserID))
		}
		request.Preload(tx)
		if parent := tx.Comments.Preload(in.ParentID); parent != nil {
			tx.Comments.Preload(parent.RootID)
			tx.Users.Preload(parent.AuthorID)
			tx.Blocks.Preload(blockKey(parent.AuthorID, caller.UserID))
		}
	}
	if len(in.Content) > shortComment {
		_, err = view(ctx, s, caller, func(tx *store.Tx, v viewer) (model.Comment, error) {
			preload(tx)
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

	preloadAll := func(tx *store.Tx) {
		preload(tx)
		for _, mention := range d.mentions {
			tx.Users.Preload(mention.UserID)
		}
	}
	return act(ctx, s, caller, preloadAll, func(tx *store.Tx, v viewer) (Comment, error) {
		comment, err := idempotency.Once(tx, request, func() (model.Comment, error) {
			comment, err := v.addComment(tx, postID, in.ParentID, d)
			comment.Content, comment.MentionNames = "", "" // The saved answer outlives a deletion, so it keeps no text.
			return comment, err
		})
		if err != nil {
			return Comment{}, err
		}
		comment, err = d.applyTo(comment)
		return showComment(tx, &comment), err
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
		if parent == nil || parent.Deleted || parent.PostID != postID {
			return model.Comment{}, model.Errorf(model.NotFound, "parent_not_found", "parentId names no comment on this post")
		}
		comment.ParentID, comment.ReplyToID, comment.RootID = parent.ID, parent.AuthorID, cmp.Or(parent.RootID, parent.ID)
	}
	return comment, v.checkNotBlocked(tx, post.AuthorID, comment.ReplyToID)
}

func (v viewer) addComment(tx *store.Tx, postID, parentID model.ID, d draft) (model.Comment, error) {
	comment, err := v.newComment(tx, postID, parentID)
	if err == nil {
		comment, err = d.applyTo(comment)
	}
	if err != nil {
		return model.Comment{}, err
	}
	head := tx.Head()
	if head.CommentID == service.End {
		return model.Comment{}, model.Errorf(model.Conflict, "ids_exhausted", "an imported comment took the highest id, so no more can be given")
	}

	head.CommentID++
	comment.ID, comment.CreatedAt = head.CommentID, tx.Tick()
	post := tx.Posts.Get(postID)
	storeComment(tx, post, comment)
	return comment, fireComment(tx, event.Comment, comment.CreatedAt, post, &comment, comment.Mentioned.IDs())
}

func storeComment(tx *store.Tx, post *model.Post, comment model.Comment) {
	comment.Audience, comment.EverMentioned = post.CommentAudience(), comment.Mentioned
	tx.Comments.Add(comment)
	post.CommentCount++
	post.LastCommentAt = max(post.LastCommentAt, comment.CreatedAt)
	if root := tx.Comments.Get(comment.RootID); root != nil {
		root.ReplyCount++
	}
}

// fireComment puts all that decides the recipients in the event, so that it means the same whenever
// it is delivered.
func fireComment(tx *store.Tx, topic string, at model.Time, post *model.Post, comment *model.Comment, mentioned []model.ID) error {
	data := onPost(post.ID)
	data.SetID(event.CommentID, int64(comment.ID))
	data.SetID(event.PostAuthorID, int64(post.AuthorID))
	if len(mentioned) > 0 {
		data.SetIDs(event.MentionIDs, slicesx.Map(mentioned, func(id model.ID) int64 { return int64(id) }))
	}
	on, owner := model.EntityPost.Of(post.ID), post.AuthorID
	if comment.ParentID != 0 {
		on, owner = model.EntityComment.Of(comment.ParentID), cmp.Or(comment.ReplyToID, owner)
	}
	return fire(tx, topic, at, comment.AuthorID, on, owner, data)
}

// EditComment replaces a comment's text, and notifies only those whom it newly mentions.
func (s *Service) EditComment(ctx context.Context, caller service.Caller, id model.ID, in CommentText) (Comment, error) {
	if err := cmp.Or(s.checkCommentWriter(caller), in.Check()); err != nil {
		return Comment{}, err
	}
	before, err := view(ctx, s, caller, func(tx *store.Tx, v viewer) (*model.Comment, error) { return v.editableComment(tx, id) })
	if err != nil {
		return Comment{}, err
	}
	d, err := s.parse(ctx, in, before)
	if err != nil {
		return Comment{}, err
	}
	return act(ctx, s, caller, nil, func(tx *store.Tx, v viewer) (Comment, error) {
		comment, err := v.editableComment(tx, id)
		if err != nil {
			return Comment{}, err
		}
		edited, err := d.applyTo(*comment)
		if err != nil {
			return Comment{}, err
		}
		if edited.Content != comment.Content || edited.Mentioned != comment.Mentioned {
			if edited.Mentioned != comment.Mentioned {
				task.Enqueue(tx, VisibilityChange{model.EntityComment.Of(id)})
			}
			added := edited.Mentioned.Without(comment.Mentioned)
			edited.EverMentioned, edited.EditedAt = edited.EverMentioned.Union(added), tx.Tick()
			*comment = edited
			task.Enqueue(tx, textChangeOf(comment))
			err = fireComment(tx, event.Edit, comment.EditedAt, tx.Posts.Get(comment.PostID), comment, added.IDs())
		}
		return v.showComments(tx, []*model.Comment{comment})[0], err
	})
}

// editableComment returns a comment whose text the viewer may change. On a locked post only the forum
// may, so that an author cannot undo its redaction.
func (v viewer) editableComment(tx *store.Tx, id model.ID) (*model.Comment, error) {
	comment, post, err := v.ownComment(tx, id)
	if err = cmp.Or(err, v.checkNotSuspended()); err != nil {
		return nil, err
	}
	if post.Locked && !v.IsForum() {
		return nil, errPostLocked
	}
	return comment, nil
}

// DeleteComment deletes a comment. One with replies leaves a placeholder until they are gone too.
func (s *Service) DeleteComment(ctx context.Context, caller service.Caller, id model.ID) error {
	if err := s.checkCommentWriter(caller); err != nil {
		return err
	}
	return s.do(ctx, caller, func(tx *store.Tx, v viewer) error {
		comment, _, err := v.ownComment(tx, id)
		if err != nil {
			return err
		}
		return deleteComment(tx, v.UserID, comment)
	})
}

func deleteComment(tx *store.Tx, actor model.ID, comment *model.Comment) error {
	entity, author := model.EntityComment.Of(comment.ID), comment.AuthorID
	MarkDeleted(tx, entity)
	forgetLikes(tx, entity, author, comment.LikeCount)
	*comment = model.Comment{
		ID: comment.ID, PostID: comment.PostID, RootID: comment.RootID, ReplyCount: comment.ReplyCount,
		CreatedAt: comment.CreatedAt, Deleted: true,
	}
	root := tx.Comments.Get(comment.RootID)
	if root != nil {
		root.ReplyCount--
	}
	for _, c := range []*model.Comment{comment, root} {
		if c != nil && c.Deleted && c.ReplyCount == 0 {
			tx.Comments.Delete(c.ID)
		}
	}
	if post := tx.Posts.Get(comment.PostID); post != nil {
		post.CommentCount--
		if post.LastCommentAt == comment.CreatedAt {
			post.LastCommentAt = tx.LastCommentAt(post.ID)
		}
	}
	return fire(tx, event.Delete, tx.Tick(), actor, entity, author, onPost(comment.PostID))
}

func (v viewer) ownComment(tx *store.Tx, id model.ID) (*model.Comment, *model.Post, error) {
	comment, post, err := v.comment(tx, id)
	if err == nil && !v.IsForum() && comment.AuthorID != v.UserID {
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
