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
	"tidings/service/internal/validate"
)

const maxReason = 500

// ReportInput says what is wrong with a comment.
type ReportInput struct {
	Reason string `json:"reason"`
}

// Check refuses a reason that is empty or too long.
func (in ReportInput) Check() error {
	return cmp.Or(validate.Required("reason", in.Reason), validate.Text("reason", in.Reason, maxReason))
}

// ReportState is where a report leaves things.
type ReportState struct {
	Reported bool `json:"reported"`
}

// Report is a report as the forum sees it.
type Report struct {
	User      Actor      `json:"user"`
	Reason    string     `json:"reason"`
	CreatedAt model.Time `json:"createdAt"`
}

// Report asks the forum to look at a comment. A user's second report of it changes nothing. The forum
// gets an event for the first report that a comment has.
func (s *Service) Report(ctx context.Context, caller service.Caller, id model.ID, in ReportInput) (ReportState, error) {
	if err := in.Check(); err != nil {
		return ReportState{}, err
	}
	key := model.ReportKey{CommentID: id, UserID: caller.UserID}
	preload := func(tx *store.Tx) {
		tx.Reports.Preload(key)
		if comment := tx.Comments.Preload(id); comment != nil {
			tx.Posts.Preload(comment.PostID)
		}
	}
	return act(ctx, s, caller, preload, func(tx *store.Tx, v viewer) (ReportState, error) {
		comment, err := v.publicComment(tx, id)
		if err = cmp.Or(err, v.checkNotSuspended()); err != nil {
			return ReportState{}, err
		}
		if tx.Reports.Get(key) != nil {
			return ReportState{true}, nil
		}
		now := tx.Tick()
		StoreReport(tx, model.Report{ReportKey: key, Reason: in.Reason, CreatedAt: now})
		if comment.ReportCount == 1 {
			err = fireReview(tx, now, v.UserID, comment, event.ReasonReported)
		}
		return ReportState{true}, err
	})
}

// StoreReport stores a new report of a stored comment, and fires no event.
func StoreReport(tx *store.Tx, report model.Report) {
	tx.Reports.Add(report)
	tx.Comments.Get(report.CommentID).ReportCount++
}

// Reports lists a comment's reports for the forum, by user id.
func (s *Service) Reports(ctx context.Context, caller service.Caller, id model.ID, p service.Paging) (service.Page[Report], error) {
	return view(ctx, s, caller, func(tx *store.Tx, v viewer) (service.Page[Report], error) {
		if _, _, err := v.comment(tx, id); err != nil {
			return service.Page[Report]{}, err
		}
		return service.Paginate(p, []int64{0},
			func(after []int64, limit int) []*model.Report {
				return tx.ReportsOn([]model.ID{id}, model.ID(after[0]), limit)[id]
			},
			func(r *model.Report) []int64 { return []int64{int64(r.UserID)} },
			func(reports []*model.Report) []Report { return showReports(tx, reports) },
		)
	})
}

// ClearReports deletes a comment's reports, once the forum has dealt with them.
func (s *Service) ClearReports(ctx context.Context, caller service.Caller, id model.ID) error {
	return s.do(ctx, caller, nil, func(tx *store.Tx, v viewer) error {
		if _, _, err := v.comment(tx, id); err != nil {
			return err
		}
		return task.Start(tx, &purgeReports{CommentID: id})
	})
}

// purgeReports deletes the reports of a comment.
type purgeReports struct {
	CommentID model.ID
}

func (*purgeReports) Spec() task.Spec {
	return task.Spec{Name: "purge-reports", Kind: task.ChangesForum}
}

func (p *purgeReports) Step(tx *store.Tx) (bool, error) {
	reports := tx.ReportsOn([]model.ID{p.CommentID}, 0, task.RowsPerStep)[p.CommentID]
	deleteReports(tx, reports)
	return len(reports) < task.RowsPerStep, nil
}

// deleteReports reports whether it was given any.
func deleteReports(tx *store.Tx, reports []*model.Report) bool {
	for _, report := range reports {
		tx.Comments.Preload(report.CommentID)
	}
	for _, report := range reports {
		if comment := tx.Comments.Get(report.CommentID); comment != nil && !comment.Deleted {
			comment.ReportCount--
		}
	}
	return tx.Reports.DeleteAll(store.Keys(reports))
}

func preloadReporters(tx *store.Tx, reports []*model.Report) {
	for _, report := range reports {
		tx.Users.Preload(report.UserID)
	}
}

func showReports(tx *store.Tx, reports []*model.Report) []Report {
	preloadReporters(tx, reports)
	return slicesx.Map(reports, func(r *model.Report) Report { return Report{actorOf(tx, r.UserID), r.Reason, r.CreatedAt} })
}
