package forum

import (
	"context"

	"tidings/internal/store"
	"tidings/model"
	"tidings/service"
)

// shownReports is how many of a comment's reports the list for moderators includes.
const shownReports = 3

// CommentFilter narrows the list of all comments.
type CommentFilter = store.CommentFilter

// ModeratedComment is a comment with what a moderator needs to judge it.
type ModeratedComment struct {
	Comment
	PostTitle       string     `json:"postTitle"`
	URL             model.Text `json:"url"`
	AuthorSuspended bool       `json:"authorSuspended"`
	ReportCount     int64      `json:"reportCount"`
	// Reports holds a few of them.
	Reports []Report `json:"reports"`
}

// AllComments lists the whole site's comments for the forum, newest first.
func (s *Service) AllComments(ctx context.Context, caller service.Caller, filter CommentFilter, p service.Paging) (service.Page[ModeratedComment], error) {
	// Some filters pass over many rows, so this shares no snapshot with users' reads.
	return viewIn(ctx, s.store.View, caller, func(tx *store.Tx, v viewer) (service.Page[ModeratedComment], error) {
		return service.Paginate(p, []int64{service.End},
			func(after []int64, limit int) []*model.Comment {
				return tx.CommentsMatching(filter, model.ID(after[0]), limit)
			},
			func(c *model.Comment) []int64 { return []int64{int64(c.ID)} },
			func(comments []*model.Comment) []ModeratedComment { return v.showModerated(tx, comments, s.opts.Links) },
		)
	})
}

func (v viewer) showModerated(tx *store.Tx, comments []*model.Comment, links Links) []ModeratedComment {
	var reported []model.ID
	for _, c := range comments {
		if c.ReportCount > 0 {
			reported = append(reported, c.ID)
		}
	}
	reports := tx.ReportsOn(reported, 0, shownReports)
	for _, list := range reports {
		preloadReporters(tx, list)
	}
	shown := v.showComments(tx, comments)

	moderated := make([]ModeratedComment, len(comments))
	for i, c := range comments {
		post, author := tx.Posts.Get(c.PostID), tx.Users.Get(c.AuthorID)
		moderated[i] = ModeratedComment{
			Comment: shown[i], PostTitle: post.Title, URL: model.Text(links.toPost(post, Ref{PostID: post.ID, CommentID: c.ID, ActorID: c.AuthorID})),
			AuthorSuspended: author != nil && author.Suspended, ReportCount: c.ReportCount, Reports: showReports(tx, reports[c.ID]),
		}
	}
	return moderated
}
