package upkeep

import (
	"context"

	"tidings/internal/store"
	"tidings/internal/task"
	"tidings/model"
	"tidings/service"
)

// SkipIDs moves on the counters that name comments, announcements and items. After a restore, it
// keeps the names that were given since the backup from meaning something else to the brokers, links,
// streams and webhook receivers that remember them.
func (s *Service) SkipIDs(ctx context.Context, gap uint32) error {
	err := s.store.Act(ctx, func(tx *store.Tx) error {
		tx.EmptyCaches()
		head := tx.Head()
		head.CommentID += min(model.ID(gap), service.End-head.CommentID)
		head.AnnouncementID += model.ID(gap)
		return nil
	})
	for users := (store.Range{}); users.Through < service.End && err == nil; {
		after := users.Through
		err = s.store.Write(ctx, func(tx *store.Tx) error {
			users = store.NextRange(&tx.Inboxes, after, task.RowsPerStep)
			for _, box := range store.RowsIn(&tx.Inboxes, users) {
				box.Seq += int64(gap)
				box.Version++
			}
			return nil
		})
	}
	return err
}
