package upkeep

import (
	"context"

	"tidings/internal/store"
	"tidings/internal/task"
	"tidings/model"
	"tidings/service/inbox"
)

// Status says how far behind delivery is.
type Status struct {
	// Pending counts the events and tasks that have yet to reach the inboxes. It is 0 only when all
	// that was accepted has, or is dead, and nil when the broker cannot be asked.
	Pending *int64 `json:"pending"`
	// Retrying and Dead count the jobs of every queue that are waiting for another try, or given up.
	Retrying int64 `json:"retrying"`
	Dead     int64 `json:"dead"`
	// Capped is true if some queue has store.CountLimit jobs or more in one state. The rest are not counted.
	Capped bool `json:"capped"`
}

// Status counts what is under way. It looks at the stages in the order in which an event passes
// them, so one that moves meanwhile may be counted twice, but is never missed.
func (s *Service) Status(ctx context.Context) (status Status, err error) {
	pending, unknown := s.backlog(ctx)
	err = s.store.View(ctx, func(tx *store.Tx) error {
		for _, count := range tx.CountJobs() {
			status.Capped = status.Capped || count.Total == store.CountLimit
			switch count.State {
			case model.JobDead:
				status.Dead += count.Total
				continue
			case model.JobRetrying:
				status.Retrying += count.Total
			default:
			}
			if count.Queue == inbox.Group || count.Queue == task.FanoutQueue || count.Queue == task.SweepQueue {
				pending += count.Total
			}
		}
		return nil
	})
	if unknown == nil {
		status.Pending = &pending
	}
	return status, err
}
