package service

import (
	"context"

	"tidings/internal/store"
	"tidings/model"
)

// SkipIDs moves on the counters that name comments, announcements and items. After a restore, it
// keeps the names that were given since the backup from meaning something else to the brokers, links,
// streams and webhook receivers that remember them. It does not need Run.
func (s *Service) SkipIDs(ctx context.Context, gap uint32) error {
	err := s.store.Act(ctx, func(tx *store.Tx) error {
		head := tx.Head()
		head.CommentID += min(model.ID(gap), end-head.CommentID)
		head.AnnouncementID += model.ID(gap)
		return nil
	})
	for users := (store.Range{}); users.Through < end && err == nil; {
		after := users.Through
		err = s.store.Write(ctx, func(tx *store.Tx) error {
			users = tx.Inboxes.NextRange(after, chunk)
			for _, box := range tx.Inboxes.In(users) {
				box.Seq += int64(gap)
				box.Version++
			}
			return nil
		})
	}
	return err
}
