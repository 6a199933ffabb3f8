package transfer

import (
	"cmp"

	"tidings/internal/store"
	"tidings/model"
	"tidings/service/forum"
)

type reportLine struct {
	commonFields
	forum.ReportInput
	CommentID model.ID `json:"commentId"`
	UserID    model.ID `json:"userId"`
}

func (l *reportLine) key() model.ReportKey {
	return model.ReportKey{CommentID: l.CommentID, UserID: l.UserID}
}

func (l *reportLine) check(c checker) error {
	return cmp.Or(requiredID("commentId", l.CommentID), requiredID("userId", l.UserID), l.Check(), l.commonFields.check(c))
}

func (l *reportLine) preload(tx *store.Tx) {
	tx.Reports.Preload(l.key())
	tx.Tombstones.Preload(model.EntityUser.Of(l.UserID))
	tx.Tombstones.Preload(model.EntityComment.Of(l.CommentID))
	if comment := tx.Comments.Preload(l.CommentID); comment != nil {
		tx.Posts.Preload(comment.PostID)
	}
}

func (l *reportLine) apply(tx *store.Tx, h *importState) (outcome, error) {
	if isErased(tx, l.UserID) {
		return lineDeleted, nil
	}
	if gone, err := h.isGone(tx, model.EntityComment.Of(l.CommentID)); gone || err != nil {
		return lineDeleted, err
	}
	if tx.Reports.Get(l.key()) != nil {
		return linePresent, nil
	}
	forum.StoreReport(tx, model.Report{ReportKey: l.key(), Reason: l.Reason, CreatedAt: l.time(tx)})
	return lineAdded, nil
}
