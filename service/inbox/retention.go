package inbox

import (
	"context"
	"fmt"
	"time"

	"tidings/internal/slicesx"
	"tidings/internal/store"
	"tidings/internal/task"
	"tidings/model"
	"tidings/service/internal/idempotency"
)

// retentionGrace keeps a delivery for a while after Receive has begun to ignore its event. A batch that
// is under way, or a worker whose clock is behind, thus still finds it and revives nothing.
const retentionGrace = 10 * time.Minute

// ExpireNotifications starts a task that deletes what is past the retention, if one is due. Every
// worker may call it as often as it likes: an idempotency key for the period lets only the first through.
func (s *Service) ExpireNotifications(ctx context.Context) error {
	if s.opts.Retention == 0 {
		return nil
	}
	period := min(s.opts.Retention/10, idempotency.KeyLife/2)
	request := idempotency.Named(fmt.Sprintf("retention/%d", time.Now().Truncate(period).Unix()))
	return s.store.Act(ctx, func(tx *store.Tx) error {
		_, err := idempotency.Once(tx, request, func() (bool, error) {
			task.Enqueue(tx, &expire{})
			return true, nil
		})
		return err
	})
}

// expire deletes the old items, and then the old deliveries that have no item. A recent delivery outlives
// its item, since its event may yet be delivered again.
type expire struct {
	AfterItem     model.NotificationKey
	ItemsDone     bool
	AfterDelivery model.DeliveryKey `json:"AfterNotice"`

	retention time.Duration
}

func (*expire) Spec() task.Spec {
	return task.Spec{Name: "expire", Kind: task.SweepsInboxes, Origin: "expire"}
}

// Step goes by this worker's setting, so turning retention off also ends a task that has begun.
func (e *expire) Step(tx *store.Tx) (bool, error) {
	cutoff := model.Now().Add(-e.retention - retentionGrace)
	switch {
	case e.retention == 0:
		return true, nil
	case e.ItemsDone:
		return e.deliveries(tx, cutoff), nil
	}
	e.ItemsDone = e.items(tx, cutoff)
	return false, nil
}

func (e *expire) items(tx *store.Tx, cutoff model.Time) (done bool) {
	var old []model.NotificationKey
	items := store.Peek(&tx.Notifications, e.AfterItem, task.RowsPerStep)
	for _, item := range items {
		e.AfterItem = item.Key()
		if item.UpdatedAt < cutoff {
			old = append(old, item.Key())
		}
	}
	for _, item := range tx.LockItems(old) {
		if box := tx.Inboxes.Get(item.UserID); box != nil && item.UpdatedAt < cutoff {
			box.Dismiss(item)
			tx.Notifications.Delete(item.Key())
		}
	}
	return len(items) < task.RowsPerStep
}

func (e *expire) deliveries(tx *store.Tx, cutoff model.Time) (done bool) {
	var old []model.DeliveryKey
	deliveries := store.Peek(&tx.Deliveries, e.AfterDelivery, task.RowsPerStep)
	for _, delivery := range deliveries {
		e.AfterDelivery = delivery.Key()
		if delivery.EventTime < cutoff {
			old = append(old, delivery.Key())
			tx.Inboxes.Preload(delivery.UserID)
		}
	}
	locked := tx.Deliveries.GetAll(old)
	tx.Notifications.GetAll(slicesx.Map(locked, itemKeyOf))
	for _, delivery := range locked {
		if delivery.EventTime < cutoff && tx.Notifications.Get(itemKeyOf(delivery)) == nil {
			tx.Deliveries.Delete(delivery.Key())
		}
	}
	return len(deliveries) < task.RowsPerStep
}
