package store

import "tidings/model"

// ReviewCounts says how many comments await a moderator.
type ReviewCounts struct {
	Pending, Reported int64
}

// CountForReview counts each kind up to CountLimit. It reads only the index entries of pending comments,
// and the reports, so its cost does not depend on how many comments are visible or hidden.
func (tx *Tx) CountForReview() (counts ReviewCounts) {
	pending := "SELECT id FROM comments" + tx.dialect.using("comments_by_state") + numbers(" WHERE state = %d", model.CommentPending)
	tx.each("SELECT COUNT(*) FROM "+firstRows(pending), nil, []any{&counts.Pending}, func() {})
	reported := "SELECT DISTINCT comment_id FROM reports" + tx.dialect.using(primary) + " WHERE comment_id > 0"
	tx.each("SELECT COUNT(*) FROM "+firstRows(reported), nil, []any{&counts.Reported}, func() {})
	return counts
}
