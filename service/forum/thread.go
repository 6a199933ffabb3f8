package forum

import (
	"cmp"
	"context"
	"slices"

	"tidings/internal/slicesx"
	"tidings/internal/store"
	"tidings/model"
	"tidings/service"
	"tidings/service/text"
)

const firstReplies = 3

// Comment is a comment as it is shown. A placeholder has no author and no content.
type Comment struct {
	ID         model.ID   `json:"id"`
	PostID     model.ID   `json:"postId"`
	RootID     model.ID   `json:"rootId"`
	ParentID   model.ID   `json:"parentId"`
	Author     *Actor     `json:"author"`
	ReplyTo    *Actor     `json:"replyTo"`
	Content    string     `json:"content"`
	Mentions   []Mention  `json:"mentions"`
	LikeCount  int64      `json:"likeCount"`
	Liked      bool       `json:"liked"`
	ReplyCount int64      `json:"replyCount"`
	CreatedAt  model.Time `json:"createdAt"`
	EditedAt   model.Time `json:"editedAt"`
	Deleted    bool       `json:"deleted"`
	// Replies holds the first replies, in a list of a post's comments.
	Replies []Comment `json:"replies,omitzero"`
}

// ThreadQuery asks for a page of comments. Without a cursor, Around asks for the page that holds
// that comment.
type ThreadQuery struct {
	service.Paging
	Newest bool
	Around model.ID
}

// ThreadPage is a page that can be turned both ways.
type ThreadPage struct {
	service.Page[Comment]
	PrevCursor model.Text `json:"prevCursor"`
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

// Comments lists a post's top-level comments, each with its first replies.
func (s *Service) Comments(ctx context.Context, caller service.Caller, postID model.ID, q ThreadQuery) (ThreadPage, error) {
	return view(ctx, s, caller, func(tx *store.Tx, v viewer) (ThreadPage, error) {
		if _, err := v.post(tx, postID); err != nil {
			return ThreadPage{}, err
		}
		roots, page, err := q.turn(tx, store.Thread{PostID: postID})
		replies := tx.FirstReplies(roots, firstReplies)
		for _, list := range replies {
			v.preloadComments(tx, list)
		}
		page.Items = v.showComments(tx, roots)
		for i, root := range roots {
			page.Items[i].Replies = v.showComments(tx, replies[root.ID])
		}
		return page, err
	})
}

// Replies lists the replies under a top-level comment.
func (s *Service) Replies(ctx context.Context, caller service.Caller, id model.ID, q ThreadQuery) (ThreadPage, error) {
	return view(ctx, s, caller, func(tx *store.Tx, v viewer) (ThreadPage, error) {
		root, _, err := v.commentOrPlaceholder(tx, id)
		if err != nil {
			return ThreadPage{}, err
		}
		replies, page, err := q.turn(tx, store.Thread{PostID: root.PostID, RootID: id})
		page.Items = v.showComments(tx, replies)
		return page, err
	})
}

// The first number in a thread's cursor is its direction, and the second the id that it starts after.
const (
	onwards = iota
	backwards
)

// turn returns the comments on the page asked for, and the page with its cursors.
func (q ThreadQuery) turn(tx *store.Tx, thread store.Thread) (rows []*model.Comment, page ThreadPage, err error) {
	first, step := int64(0), int64(1)
	if q.Newest {
		first, step = service.End, -1
	}
	if q.Around != 0 && q.Cursor == "" {
		target := tx.Comments.Get(q.Around)
		if target != nil && thread.RootID == 0 {
			target = tx.Comments.Get(cmp.Or(target.RootID, target.ID))
		}
		if target == nil || (store.Thread{PostID: target.PostID, RootID: target.RootID}) != thread {
			return nil, page, model.Errorf(model.NotFound, "comment_not_found", "around names no comment in this list")
		}
		lead := append([]*model.Comment{target}, tx.ThreadFrom(thread, target.ID, !q.Newest, q.Limit/2)...)
		first = int64(lead[len(lead)-1].ID) - step
	}
	from, err := q.Start(onwards, first)
	if err != nil {
		return nil, page, err
	}

	back := from[0] == backwards
	if rows = tx.ThreadFrom(thread, model.ID(from[1]), q.Newest != back, q.Limit); len(rows) == 0 {
		return nil, page, nil
	}
	if back {
		slices.Reverse(rows)
	}
	if id := rows[0].ID; len(tx.ThreadFrom(thread, id, !q.Newest, 1)) > 0 {
		page.PrevCursor = service.CursorOf(backwards, int64(id))
	}
	if id := rows[len(rows)-1].ID; len(tx.ThreadFrom(thread, id, q.Newest, 1)) > 0 {
		page.NextCursor = service.CursorOf(onwards, int64(id))
	}
	return rows, page, nil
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
				return tx.LatestCommentsFor(cmp.Or(v.user, &model.User{}).Audiences, id, model.ID(after[0]), limit)
			},
			func(c *model.Comment) []int64 { return []int64{int64(c.ID)} },
			func(comments []*model.Comment) []Comment { return v.showComments(tx, comments) },
		)
	})
}

func (v viewer) preloadComments(tx *store.Tx, comments []*model.Comment) {
	for _, c := range comments {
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
		shown := showComment(tx, c)
		shown.Liked = !c.Deleted && tx.Likes.Get(likeKey(v.UserID, model.EntityComment.Of(c.ID))) != nil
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
		Content: c.Content, LikeCount: c.LikeCount, ReplyCount: c.ReplyCount, CreatedAt: c.CreatedAt, EditedAt: c.EditedAt, Deleted: c.Deleted,
		Mentions: slicesx.Map(mentionsOf(c), func(m text.Mention) Mention { return Mention{actorOf(tx, m.UserID), model.Text(m.Key)} }),
	}
}
