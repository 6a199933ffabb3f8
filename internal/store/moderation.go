package store

import (
	"gorm.io/gorm"

	"tidings/model"
)

// CommentFilter narrows the list of all comments. What is nil or 0 narrows nothing.
type CommentFilter struct {
	State            *model.CommentState
	Reported         *bool
	AuthorID, PostID model.ID
}

// condition holds all of the filter but the state.
func (f CommentFilter) condition() string {
	where := "comments.deleted = 0 AND " + postExists("comments.post_id")
	if f.AuthorID != 0 {
		where += numbers(" AND comments.author_id = %d", f.AuthorID)
	}
	if f.PostID != 0 {
		where += numbers(" AND comments.post_id = %d", f.PostID)
	}
	if f.Reported != nil {
		where += " AND (comments.report_count > 0) = " + bit(*f.Reported)
	}
	return where
}

// CommentsMatching returns the comments below an id that pass the filter, newest first. The narrowest
// part of the filter picks the index, so a filter of several parts may read past some rows.
func (tx *Tx) CommentsMatching(f CommentFilter, before model.ID, limit int) []*model.Comment {
	states, where := model.CommentStates(), f.condition()
	if f.State != nil {
		states = []model.CommentState{*f.State}
		where += numbers(" AND comments.state = %d", *f.State)
	}
	through := func(index, where string) statement {
		return statement{sql: "SELECT id FROM comments" + tx.dialect.using(index) + " WHERE " + where + numbers(" AND id < %d ORDER BY id DESC LIMIT %d", before, limit)}
	}

	var ranges []statement
	switch {
	case f.Reported != nil && *f.Reported:
		return tx.reportedComments(where, before, limit)
	case f.AuthorID != 0:
		ranges = append(ranges, through("comments_by_author", where))
	default:
		index := "comments_by_state"
		if f.PostID != 0 {
			index = "comments_by_post"
		}
		for _, state := range states {
			ranges = append(ranges, through(index, f.condition()+numbers(" AND state = %d", state)))
		}
	}
	return tx.newestComments(ranges, limit)
}

// reportedComments finds the comments through their reports. After each page of those it leaps over the rest
// of the last comment's, so a comment costs at most one page however many it has.
func (tx *Tx) reportedComments(where string, before model.ID, limit int) (found []*model.Comment) {
	const reportsPerPage = 32
	for len(found) < limit {
		var ids []model.ID
		tx.orm(func(db *gorm.DB) *gorm.DB {
			return tx.from(db, "reports", primary).Where("comment_id < ?", before).Order("comment_id DESC").Limit(reportsPerPage).Pluck("comment_id", &ids)
		})
		var ranges []statement
		for _, listed := range tx.withIDs(ids) {
			ranges = append(ranges, statement{sql: "SELECT id FROM comments" + tx.dialect.using(primary) + " WHERE " + listed + " AND " + where})
		}
		found = append(found, tx.newestComments(ranges, limit-len(found))...)
		if len(ids) < reportsPerPage {
			break
		}
		before = ids[len(ids)-1]
	}
	return found
}

// ReportsOn returns, for each of the comments, its reports after a user's id, in that order.
func (tx *Tx) ReportsOn(comments []model.ID, after model.ID, limit int) map[model.ID][]*model.Report {
	tx.sync()
	reports := map[model.ID][]*model.Report{}
	queries := make([]query, len(comments))
	for i, id := range comments {
		where := numbers("comment_id = %d AND user_id > %d ORDER BY user_id LIMIT %d", id, after, limit)
		queries[i] = selecting(&tx.Reports, primary, where, func(r *model.Report) { reports[id] = append(reports[id], r) })
	}
	tx.ask(queries...)
	return reports
}

// ReportsBy returns some of a user's reports.
func (tx *Tx) ReportsBy(user model.ID, limit int) []*model.Report {
	return find(&tx.Reports, "reports_by_user", func(db *gorm.DB) *gorm.DB { return db.Where("user_id = ?", user).Limit(limit) })
}
