package inbox

import (
	"tidings/internal/store"
	"tidings/model"
	"tidings/service/forum"
)

// refresh has the streams that show an edited comment send a summary, so that open lists read its
// new excerpt.
type refresh struct {
	forum.TextChange
	Items itemScan
}

// Step gives way to the task of a later edit, so many edits in a row cost about as much as one.
func (r *refresh) Step(tx *store.Tx) (bool, error) {
	if !forum.Read(tx).IsLatest(r.TextChange) {
		return true, nil
	}
	if len(r.Items.Subjects) == 0 { // This is the first step.
		r.Items = scanOf(model.EntityComment.Of(r.CommentID))
	}
	items, done := r.Items.next(tx)
	for _, item := range items {
		if !item.Hidden {
			tx.Inbox(item.UserID).Version++
		}
	}
	return done, nil
}
