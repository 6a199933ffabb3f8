package store

import (
	"database/sql"
	"slices"

	"gorm.io/gorm"

	"tidings/model"
)

// Thread names a list of comments: a post's top level if RootID is 0, or else one comment's replies.
type Thread struct {
	PostID, RootID model.ID
}

func (tx *Tx) selectingThread(thread Thread, from model.ID, descending bool, limit int, found func(*model.Comment)) query {
	rest := "id > %d ORDER BY id LIMIT %d"
	if descending {
		rest = "id < %d ORDER BY id DESC LIMIT %d"
	}
	return tx.Comments.selecting("comments_by_thread", numbers("post_id = %d AND root_id = %d AND "+rest, thread.PostID, thread.RootID, from, limit), found)
}

// ThreadFrom returns the comments of a thread that lie above an id, or below it if descending,
// nearest first.
func (tx *Tx) ThreadFrom(thread Thread, from model.ID, descending bool, limit int) (found []*model.Comment) {
	tx.sync()
	tx.ask(tx.selectingThread(thread, from, descending, limit, func(c *model.Comment) { found = append(found, c) }))
	return found
}

// FirstReplies returns the oldest replies to each of the comments, by the comment's id.
func (tx *Tx) FirstReplies(roots []*model.Comment, limit int) map[model.ID][]*model.Comment {
	tx.sync()
	replies := map[model.ID][]*model.Comment{}
	var queries []query
	for _, root := range roots {
		if root.ReplyCount > 0 {
			queries = append(queries, tx.selectingThread(Thread{root.PostID, root.ID}, 0, false, limit, func(c *model.Comment) {
				replies[c.RootID] = append(replies[c.RootID], c)
			}))
		}
	}
	tx.ask(queries...)
	return replies
}

// CommentsOn returns some of a post's comments and replies.
func (tx *Tx) CommentsOn(post model.ID, limit int) []*model.Comment {
	return tx.Comments.find("comments_by_thread", func(db *gorm.DB) *gorm.DB { return db.Where("post_id = ?", post).Limit(limit) })
}

// CommentsBy returns some of a user's comments.
func (tx *Tx) CommentsBy(user model.ID, limit int) []*model.Comment {
	return tx.Comments.find("comments_by_author", func(db *gorm.DB) *gorm.DB { return db.Where("author_id = ?", user).Limit(limit) })
}

// ThreadPosition is where a comment stands among those of its post.
type ThreadPosition struct {
	RootID, ID model.ID
}

// ThreadPositions returns the places of a post's comments and replies, in order, after a place.
func (tx *Tx) ThreadPositions(post model.ID, after ThreadPosition, limit int) []ThreadPosition {
	return keysAfter[ThreadPosition](tx, limit, "root_id", int64(after.RootID), "id", int64(after.ID), func(db *gorm.DB) *gorm.DB {
		return tx.from(db, "comments", "comments_by_thread").Select("root_id, id").Where("post_id = ?", post)
	})
}

// LatestCommentsBy returns a user's comments below an id, newest first.
func (tx *Tx) LatestCommentsBy(user, before model.ID, limit int) []*model.Comment {
	return tx.Comments.find("comments_by_author", func(db *gorm.DB) *gorm.DB {
		return db.Where("author_id = ? AND id < ? AND "+postExists("comments.post_id"), user, before).Order("id DESC").Limit(limit)
	})
}

// LatestCommentsFor is LatestCommentsBy on the posts that are public or for one of the audiences. It
// merges a run of the index for each, so it reads past only the comments that a task has yet to reach.
func (tx *Tx) LatestCommentsFor(audiences model.Set, user, before model.ID, limit int) []*model.Comment {
	tx.sync()
	text := "SELECT id FROM comments" + tx.dialect.using("comments_by_audience") +
		" WHERE audience = ? AND audience = (SELECT p.audience FROM posts p WHERE p.id = post_id AND p.hidden = 0)" +
		numbers(" AND author_id = %d AND id < %d ORDER BY id DESC LIMIT %d", user, before, limit)
	var ids []model.ID
	var queries []query
	for _, audience := range append(audiences.Members(), "") {
		queries = append(queries, query{statement{text, []any{audience}}, func(rows *sql.Rows) error {
			ids = append(ids, 0)
			return rows.Scan(&ids[len(ids)-1])
		}})
	}
	tx.ask(queries...)
	slices.Sort(ids)
	slices.Reverse(ids)
	return tx.Comments.GetAll(ids[:min(len(ids), limit)])
}

// LastCommentAt returns the time of a post's newest comment that is not deleted, or 0.
func (tx *Tx) LastCommentAt(post model.ID) (at model.Time) {
	tx.orm(func(db *gorm.DB) *gorm.DB {
		return tx.from(db, "comments", "comments_by_time").Select("created_at").
			Where("post_id = ? AND deleted = 0", post).Order("created_at DESC").Limit(1).Scan(&at)
	})
	return at
}
