package inbox

import (
	"context"

	"tidings/internal/store"
	"tidings/internal/task"
)

// countedFanOuts bounds the cost of FanoutRemaining, which reads each one's payload.
const countedFanOuts = 100

// FanoutRemaining estimates the recipients that the fan-outs under way have left. It counts some who will
// turn out not to be due a notification. capped is true if there are too many fan-outs to count them all.
func (s *Service) FanoutRemaining(ctx context.Context) (remaining int64, capped bool, err error) {
	err = s.store.View(ctx, func(tx *store.Tx) error {
		payloads := tx.LivePayloads(task.FanoutQueue, countedFanOuts+1)
		capped = len(payloads) > countedFanOuts
		var fanOuts []*fanOut
		for _, payload := range payloads[:min(len(payloads), countedFanOuts)] {
			// A task that cannot be read reaches nobody, and ends as a dead letter.
			t, err := s.opts.Tasks.Decode(payload)
			if f, ok := t.(*fanOut); ok && err == nil {
				fanOuts = append(fanOuts, f)
				f.preloadRemaining(tx)
			}
		}
		for _, f := range fanOuts {
			remaining += max(f.remaining(tx), 0)
		}
		return nil
	})
	return remaining, capped, err
}

// preloadRemaining names the row that remaining reads.
func (f *fanOut) preloadRemaining(tx *store.Tx) {
	switch f.Recipients {
	case watchers:
		tx.Posts.Preload(f.Activity.PostID)
	case followers:
		tx.Users.Preload(f.Activity.ActorID)
	case everyone:
		tx.Announcements.Preload(f.Activity.SubjectID)
	default:
	}
}

// remaining goes by stored totals, so it costs the same for any number of recipients. It is 0 once the
// post, the author or the announcement is gone.
func (f *fanOut) remaining(tx *store.Tx) int64 {
	switch f.Recipients {
	case watchers:
		if post := tx.Posts.Get(f.Activity.PostID); post != nil {
			return post.WatcherCount - f.Passed
		}
	case followers:
		if author := tx.Users.Get(f.Activity.ActorID); author != nil {
			return author.FollowerCount - f.Passed
		}
	case everyone:
		if a := tx.Announcements.Get(f.Activity.SubjectID); a != nil {
			return a.TotalCount - a.StoredCount
		}
	default:
		return int64(len(f.UserIDs))
	}
	return 0
}
