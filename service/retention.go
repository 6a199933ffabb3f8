package service

import (
	"context"
	"fmt"
	"time"

	"tidings/internal/store"
	"tidings/model"
)

// retentionGrace keeps a notice for a while after Receive has begun to ignore its event. A batch that
// is under way, or a worker whose clock is behind, thus still finds it and revives nothing.
const retentionGrace = 10 * time.Minute

// ExpireNotifications starts a walk that deletes what is past the retention, if one is due. Every
// worker may call it as often as it likes: a receipt for the period lets only the first through.
func (s *Service) ExpireNotifications(ctx context.Context) error {
	if s.opts.Retention == 0 {
		return nil
	}
	period := min(s.opts.Retention/10, receiptLife/2)
	high, low := digest(fmt.Appendf(nil, "retention/%d", time.Now().Truncate(period).Unix()))
	return s.store.Act(ctx, func(tx *store.Tx) error {
		_, err := once(tx, claim{key: model.IdempotencyKey{High: high, Low: low}}, func() (bool, error) {
			enqueue(tx, &expire{})
			return true, nil
		})
		return err
	})
}

// expire deletes the old items, and then the old notices that have no item. A recent notice outlives
// its item, since its event may yet be delivered again.
type expire struct {
	AfterItem   model.NotificationKey
	ItemsDone   bool
	AfterNotice model.NoticeKey
}

func (*expire) spec() spec { return spec{name: "expire", scope: prunesInboxes, origin: "expire"} }

// step goes by this worker's setting, so turning retention off also ends a walk that has begun.
func (e *expire) step(s *Service, tx *store.Tx) (bool, error) {
	cutoff := model.Now().Add(-s.opts.Retention - retentionGrace)
	switch {
	case s.opts.Retention == 0:
		return true, nil
	case e.ItemsDone:
		return e.notices(tx, cutoff), nil
	}
	e.ItemsDone = e.items(tx, cutoff)
	return false, nil
}

func (e *expire) items(tx *store.Tx, cutoff model.Time) (done bool) {
	var old []model.NotificationKey
	items := tx.Notifications.Peek(e.AfterItem, chunk)
	for _, item := range items {
		if e.AfterItem = item.Key(); item.UpdatedAt < cutoff {
			old = append(old, item.Key())
		}
	}
	for _, item := range lockItems(tx, old) {
		if box := tx.Inboxes.Get(item.UserID); box != nil && item.UpdatedAt < cutoff {
			box.Dismiss(item)
			tx.Notifications.Delete(item.Key())
		}
	}
	return len(items) < chunk
}

func (e *expire) notices(tx *store.Tx, cutoff model.Time) (done bool) {
	var old []model.NoticeKey
	notices := tx.Notices.Peek(e.AfterNotice, chunk)
	for _, notice := range notices {
		if e.AfterNotice = notice.Key(); notice.EventTime < cutoff {
			old = append(old, notice.Key())
			tx.Inboxes.Want(notice.UserID)
		}
	}
	locked := tx.Notices.GetAll(old)
	tx.Notifications.GetAll(each(locked, itemOf))
	for _, notice := range locked {
		if notice.EventTime < cutoff && tx.Notifications.Get(itemOf(notice)) == nil {
			tx.Notices.Delete(notice.Key())
		}
	}
	return len(notices) < chunk
}
