package inbox

import (
	"context"

	"tidings/internal/store"
	"tidings/internal/task"
	"tidings/model"
)

// FanoutRemaining counts the recipients that the fan-outs under way have left. It may count some who
// will turn out not to be due a notification.
func (s *Service) FanoutRemaining(ctx context.Context) (remaining int64, err error) {
	err = s.store.View(ctx, func(tx *store.Tx) error {
		for _, payload := range tx.LivePayloads(task.FanoutQueue) {
			// A task that cannot be read reaches nobody, and ends as a dead letter.
			if t, err := s.opts.Tasks.Decode(payload); err == nil {
				if f, ok := t.(*fanOut); ok {
					remaining += f.remaining(tx)
				}
			}
		}
		return nil
	})
	return remaining, err
}

func (f *fanOut) remaining(tx *store.Tx) int64 {
	switch f.Recipients {
	case watchers:
		return tx.CountWatchers(f.Activity.PostID, f.After)
	case followers:
		return tx.CountFollowers(f.Activity.ActorID, f.After)
	case everyone:
		return unreached(tx.Announcements.Get(f.Activity.SubjectID))
	default:
		return int64(len(f.UserIDs))
	}
}

// unreached spares counting a whole site's users at every scrape. A withdrawn announcement is nil.
func unreached(a *model.Announcement) int64 {
	if a == nil {
		return 0
	}
	return max(a.TotalCount-a.StoredCount, 0)
}
