package store

import (
	"slices"

	"gorm.io/gorm"

	"tidings/model"
)

// CommentsOn returns some of a post's comments and replies.
func (tx *Tx) CommentsOn(post model.ID, limit int) []*model.Comment {
	return find(&tx.Comments, "comments_by_thread", func(db *gorm.DB) *gorm.DB { return db.Where("post_id = ?", post).Limit(limit) })
}

// CommentsBy returns some of a user's comments.
func (tx *Tx) CommentsBy(user model.ID, limit int) []*model.Comment {
	return find(&tx.Comments, "comments_by_author", func(db *gorm.DB) *gorm.DB { return db.Where("author_id = ?", user).Limit(limit) })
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
	return find(&tx.Comments, "comments_by_author", func(db *gorm.DB) *gorm.DB {
		return db.Where("author_id = ? AND id < ? AND "+postExists("comments.post_id"), user, before).Order("id DESC").Limit(limit)
	})
}

// LatestCommentsFor is LatestCommentsBy for some states, on the posts that are public or for one of the
// audiences. It merges a range of the index for each, so it reads past only the comments that a task has
// yet to reach.
func (tx *Tx) LatestCommentsFor(audiences model.Set, states []model.CommentState, user, before model.ID, limit int) []*model.Comment {
	var ranges []statement
	for _, state := range states {
		text := "SELECT id FROM comments" + tx.dialect.using("comments_by_author_audience") +
			" WHERE audience = ? AND audience = (SELECT p.audience FROM posts p WHERE p.id = post_id AND p.hidden = 0)" +
			numbers(" AND author_id = %d AND state = %d AND id < %d ORDER BY id DESC LIMIT %d", user, state, before, limit)
		for _, audience := range append(audiences.Members(), "") {
			ranges = append(ranges, statement{text, []any{audience}})
		}
	}
	return tx.newestComments(ranges, limit)
}

// newestComments returns the comments with the highest of the ids that the statements select.
func (tx *Tx) newestComments(ranges []statement, limit int) []*model.Comment {
	tx.sync()
	var ids []model.ID
	queries := make([]query, len(ranges))
	for i, r := range ranges {
		queries[i] = query{r, func(rows scanner) error {
			ids = append(ids, 0)
			return rows.Scan(&ids[len(ids)-1])
		}}
	}
	tx.ask(queries...)
	slices.Sort(ids)
	slices.Reverse(ids)
	return tx.Comments.GetAll(ids[:min(len(ids), limit)])
}

// LastCommentAt returns the time of a post's newest visible comment, or 0.
func (tx *Tx) LastCommentAt(post model.ID) (at model.Time) {
	tx.orm(func(db *gorm.DB) *gorm.DB {
		return tx.from(db, "comments", "comments_by_state_time").Select("created_at").
			Where("post_id = ? AND deleted = 0 AND state = 0", post).Order("created_at DESC").Limit(1).Scan(&at)
	})
	return at
}
