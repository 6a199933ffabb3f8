package forum

import (
	"cmp"
	"context"
	"slices"

	"tidings/event"
	"tidings/internal/slicesx"
	"tidings/internal/store"
	"tidings/internal/task"
	"tidings/model"
	"tidings/service"
	"tidings/service/internal/idempotency"
	"tidings/service/internal/validate"
)

// MaxMentions is how many people a comment can mention.
const MaxMentions = 20

// CommentText is what a comment says, and to whom.
type CommentText struct {
	Content string `json:"content"`
	// MentionIDs, unless nil, replaces the mentions found in Content.
	MentionIDs []model.ID `json:"mentionIds"`
}

// CommentInput is a new comment, or with a ParentID a reply.
type CommentInput struct {
	CommentText
	ParentID model.ID `json:"parentId"`
}

// AddComment comments on a post, or replies to one of its comments.
func (s *Service) AddComment(ctx context.Context, caller service.Caller, postID model.ID, in CommentInput) (Comment, error) {
	mentioned, err := s.checkComment(ctx, caller, in.CommentText)
	if err != nil {
		return Comment{}, err
	}
	request, err := idempotency.NewRequest(caller, "comment", postID, in)
	if err != nil {
		return Comment{}, err
	}
	preload := func(tx *store.Tx) {
		tx.Posts.Preload(postID)
		request.Preload(tx)
		if parent := tx.Comments.Preload(in.ParentID); parent != nil {
			tx.Comments.Preload(parent.RootID)
			tx.Users.Preload(parent.AuthorID)
		}
	}
	return act(ctx, s, caller, preload, func(tx *store.Tx, v viewer) (Comment, error) {
		comment, err := idempotency.Once(tx, request, func() (model.Comment, error) {
			comment, err := v.addComment(tx, postID, in, mentioned)
			comment.Content = "" // The saved answer outlives a deletion, so it keeps no text.
			return comment, err
		})
		comment.Content = in.Content
		return showComment(tx, &comment), err
	})
}

func (v viewer) addComment(tx *store.Tx, postID model.ID, in CommentInput, mentioned []model.ID) (model.Comment, error) {
	post, err := v.post(tx, postID)
	if err = cmp.Or(err, v.checkNotSuspended()); err != nil {
		return model.Comment{}, err
	}
	if post.Locked {
		return model.Comment{}, model.Errorf(model.Forbidden, "post_locked", "this post is locked, and takes no comments")
	}
	comment := model.Comment{PostID: postID, AuthorID: v.UserID, Content: in.Content, Mentioned: setOf(mentioned)}
	if in.ParentID != 0 {
		parent := tx.Comments.Get(in.ParentID)
		if parent == nil || parent.Deleted || parent.PostID != postID {
			return model.Comment{}, model.Errorf(model.NotFound, "parent_not_found", "parentId names no comment on this post")
		}
		comment.ParentID, comment.ReplyToID, comment.RootID = parent.ID, parent.AuthorID, cmp.Or(parent.RootID, parent.ID)
	}
	head := tx.Head()
	if head.CommentID == service.End {
		return model.Comment{}, model.Errorf(model.Conflict, "ids_exhausted", "an imported comment took the highest id, so no more can be given")
	}

	head.CommentID++
	comment.ID, comment.CreatedAt = head.CommentID, tx.Tick()
	storeComment(tx, post, comment)
	return comment, fireComment(tx, event.Comment, comment.CreatedAt, post, &comment, mentioned)
}

func storeComment(tx *store.Tx, post *model.Post, comment model.Comment) {
	comment.Audience = post.Audience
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
	mentioned, err := s.checkComment(ctx, caller, in)
	if err != nil {
		return Comment{}, err
	}
	return act(ctx, s, caller, nil, func(tx *store.Tx, v viewer) (Comment, error) {
		comment, post, err := v.ownComment(tx, id)
		if err = cmp.Or(err, v.checkNotSuspended()); err != nil {
			return Comment{}, err
		}
		if comment.Content != in.Content || comment.Mentioned != setOf(mentioned) {
			added := slices.DeleteFunc(slices.Clone(mentioned), func(id model.ID) bool { return comment.Mentioned.Has(id.String()) })
			reworded := excerpt(comment.Content) != excerpt(in.Content)
			comment.Content, comment.Mentioned, comment.EditedAt = in.Content, setOf(mentioned), tx.Tick()
			if reworded {
				task.Enqueue(tx, textChangeOf(comment))
			}
			err = fireComment(tx, event.Edit, comment.EditedAt, post, comment, added)
		}
		return v.showComments(tx, []*model.Comment{comment})[0], err
	})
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

// checkComment validates a comment and returns whom it mentions. It runs before the action, so that
// parsing Markdown never holds up a group commit.
func (s *Service) checkComment(ctx context.Context, caller service.Caller, in CommentText) (mentioned []model.ID, err error) {
	if err := cmp.Or(s.checkCommentWriter(caller), in.Check()); err != nil {
		return nil, err
	}
	if in.MentionIDs != nil {
		return in.MentionIDs, nil
	}
	if found := FindMentions(in.Content); len(found) > 0 {
		err = s.store.Read(ctx, func(tx *store.Tx) error {
			mentioned = found.resolve(tx)
			return nil
		})
	}
	return mentioned, err
}

// Check refuses a text that is empty or past a limit.
func (in CommentText) Check() error {
	return cmp.Or(
		validate.Required("content", in.Content),
		validate.Text("content", in.Content, validate.MaxContent),
		validate.IDs("mentionIds", in.MentionIDs, MaxMentions),
	)
}

func setOf(ids []model.ID) model.Set { return model.NewSet(slicesx.Map(ids, model.ID.String)...) }
