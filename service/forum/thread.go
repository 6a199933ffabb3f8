package forum

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"tidings/internal/slicesx"
	"tidings/internal/store"
	"tidings/model"
	"tidings/service"
	"tidings/service/text"
)

const firstReplies = 3

// Comment is a comment as it is shown. A placeholder stands for a deleted comment that has replies, or
// for one that the reader may not see. It has no author and no content.
type Comment struct {
	ID         model.ID           `json:"id"`
	PostID     model.ID           `json:"postId"`
	RootID     model.ID           `json:"rootId"`
	ParentID   model.ID           `json:"parentId"`
	Author     *Actor             `json:"author"`
	ReplyTo    *Actor             `json:"replyTo"`
	Content    string             `json:"content"`
	Mentions   []Mention          `json:"mentions"`
	LikeCount  int64              `json:"likeCount"`
	Liked      bool               `json:"liked"`
	ReplyCount int64              `json:"replyCount"`
	CreatedAt  model.Time         `json:"createdAt"`
	EditedAt   model.Time         `json:"editedAt"`
	Deleted    bool               `json:"deleted"`
	State      model.CommentState `json:"state"`
	Pinned     bool               `json:"pinned"`
	// Replies holds the first replies, in a list of a post's comments.
	Replies []Comment `json:"replies,omitzero"`
	// MoreReplies is true if the reader has more than those. ReplyCount cannot tell, as it leaves out held ones.
	MoreReplies bool `json:"moreReplies,omitzero"`
}

// Comment returns one comment.
func (s *Service) Comment(ctx context.Context, caller service.Caller, id model.ID) (Comment, error) {
	return view(ctx, s, caller, func(tx *store.Tx, v viewer) (Comment, error) {
		comment, _, err := v.commentOrPlaceholder(tx, id)
		if err != nil {
			return Comment{}, err
		}
		return v.showComments(tx, []*model.Comment{comment})[0], nil
	})
}

// Comments lists a post's top-level comments, the pinned ones first, each with its first replies.
func (s *Service) Comments(ctx context.Context, caller service.Caller, postID model.ID, q ThreadQuery) (service.Encoded[ThreadPage], error) {
	return view(ctx, s, caller, func(tx *store.Tx, v viewer) (service.Encoded[ThreadPage], error) {
		post, err := v.post(tx, postID)
		if err != nil {
			return nil, err
		}
		list := v.threadList(tx, postID, 0, q.Order, post.Pinned.IDs())
		roots, page, err := list.page(q, post.TopLevelCount)
		if err != nil {
			return nil, err
		}
		replies, hasMore := tx.FirstReplies(list.thread, roots, firstReplies+1), make([]bool, len(roots))
		for i := range replies {
			replies[i], hasMore[i] = service.Cut(service.Paging{Limit: firstReplies}, replies[i])
		}
		ids := slices.Concat(store.Keys(roots), slices.Concat(replies...))

		return service.Cached(tx, postID, v.pageQuestion(tx, page, ids, hasMore), func() (ThreadPage, error) {
			v.preloadComments(tx, tx.Comments.GetAll(ids)) // Reading them here makes the answer depend on them.
			page.Items = v.showComments(tx, roots)
			for i := range roots {
				page.Items[i].Replies = v.showComments(tx, tx.Comments.GetAll(replies[i]))
				page.Items[i].MoreReplies = hasMore[i]
			}
			return page, nil
		})
	})
}

// pageQuestion returns all that can differ between two viewers' pages of a thread: which comments they
// have, which of those they may read, and which they like. Most viewers' are the same, and share one answer.
func (v viewer) pageQuestion(tx *store.Tx, page ThreadPage, ids []model.ID, hasMore []bool) string {
	question := fmt.Appendf(nil, "thread %s %s ", page.PrevCursor, page.NextCursor)
	if page.Total != nil {
		question = strconv.AppendInt(question, *page.Total, 10)
	}
	for _, more := range hasMore {
		question = strconv.AppendBool(question, more)
	}
	for _, id := range ids {
		tx.Likes.Preload(likeKey(v.UserID, model.EntityComment.Of(id)))
	}
	for _, c := range tx.Comments.GetAll(ids) {
		question = strconv.AppendInt(append(question, ' '), int64(c.ID), 10)
		question = strconv.AppendBool(question, v.canRead(c))
		question = strconv.AppendBool(question, v.likes(tx, model.EntityComment.Of(c.ID)))
	}
	return string(question)
}

// Replies lists the replies under a top-level comment.
func (s *Service) Replies(ctx context.Context, caller service.Caller, id model.ID, q ThreadQuery) (ThreadPage, error) {
	return view(ctx, s, caller, func(tx *store.Tx, v viewer) (ThreadPage, error) {
		root, _, err := v.commentOrPlaceholder(tx, id)
		if err != nil {
			return ThreadPage{}, err
		}
		replies, page, err := v.threadList(tx, root.PostID, id, q.Order, nil).page(q, root.ReplyCount)
		page.Items = v.showComments(tx, replies)
		return page, err
	})
}

// CommentsBy lists a user's comments on the posts that exist for the caller, newest first.
func (s *Service) CommentsBy(ctx context.Context, caller service.Caller, id model.ID, p service.Paging) (service.Page[Comment], error) {
	return view(ctx, s, caller, func(tx *store.Tx, v viewer) (service.Page[Comment], error) {
		if _, err := registered(tx, id); err != nil {
			return service.Page[Comment]{}, err
		}
		return service.Paginate(p, []int64{service.End},
			func(after []int64, limit int) []*model.Comment {
				if v.IsForum() {
					return tx.LatestCommentsBy(id, model.ID(after[0]), limit)
				}
				states := []model.CommentState{model.CommentVisible}
				if v.UserID == id {
					states = model.CommentStates()
				}
				return tx.LatestCommentsFor(cmp.Or(v.user, &model.User{}).Audiences, states, id, model.ID(after[0]), limit)
			},
			func(c *model.Comment) []int64 { return []int64{int64(c.ID)} },
			func(comments []*model.Comment) []Comment { return v.showComments(tx, comments) },
		)
	})
}

func (v viewer) preloadComments(tx *store.Tx, comments []*model.Comment) {
	for _, c := range comments {
		tx.Posts.Preload(c.PostID)
		tx.Users.Preload(c.AuthorID)
		tx.Users.Preload(c.ReplyToID)
		for _, id := range c.Mentioned.IDs() {
			tx.Users.Preload(id)
		}
		tx.Likes.Preload(likeKey(v.UserID, model.EntityComment.Of(c.ID)))
	}
}

func (v viewer) showComments(tx *store.Tx, comments []*model.Comment) []Comment {
	v.preloadComments(tx, comments)
	return slicesx.Map(comments, func(c *model.Comment) Comment {
		if !v.canRead(c) {
			return placeholderOf(c)
		}
		shown := showComment(tx, c)
		shown.Liked = v.likes(tx, model.EntityComment.Of(c.ID))
		shown.Pinned = IsPinned(tx, c)
		return shown
	})
}

func showComment(tx *store.Tx, c *model.Comment) Comment {
	actor := func(id model.ID) *Actor {
		if id == 0 {
			return nil
		}
		return new(actorOf(tx, id))
	}
	return Comment{
		ID: c.ID, PostID: c.PostID, RootID: c.RootID, ParentID: c.ParentID, Author: actor(c.AuthorID), ReplyTo: actor(c.ReplyToID),
		Content: c.Content, LikeCount: c.LikeCount, ReplyCount: c.ReplyCount, CreatedAt: c.CreatedAt, EditedAt: c.EditedAt, State: c.State,
		Mentions: slicesx.Map(mentionsOf(c), func(m text.Mention) Mention { return Mention{actorOf(tx, m.UserID), model.Text(m.Key)} }),
	}
}

// placeholderOf has Deleted set also for a pending or hidden comment, so that a page which knows nothing
// of states still draws a placeholder. It does not tell those two states apart.
func placeholderOf(c *model.Comment) Comment {
	shown := Comment{ID: c.ID, PostID: c.PostID, ReplyCount: c.ReplyCount, CreatedAt: c.CreatedAt, Deleted: true, Mentions: []Mention{}}
	if !c.Deleted {
		shown.State = model.CommentHidden
	}
	return shown
}
