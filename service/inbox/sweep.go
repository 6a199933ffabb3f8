package inbox

import (
	"tidings/internal/slicesx"
	"tidings/internal/store"
	"tidings/internal/task"
	"tidings/model"
	"tidings/service/forum"
)

// itemSweep removes the items about an entity that have become unavailable.
type itemSweep struct {
	forum.VisibilityChange
	Items itemScan
}

func (s *itemSweep) Step(tx *store.Tx) (bool, error) {
	if s.Entity.EntityID != 0 { // This is the first step.
		*s = itemSweep{Items: scanOf(s.Entity)}
	}
	items, done := s.Items.next(tx)
	for item := range unavailable(tx, items) {
		tx.Inbox(item.UserID).Dismiss(item)
	}
	return done, nil
}

// retract takes actors out of their items, for those of the deliveries that match.
func retract(tx *store.Tx, keys []model.DeliveryKey, match func(*model.Delivery) bool) {
	for _, key := range keys {
		tx.Inboxes.Preload(key.UserID)
	}
	records := tx.Deliveries.GetAll(keys)
	tx.Notifications.GetAll(slicesx.Map(records, itemKeyOf))
	for _, record := range records {
		if item := tx.Notifications.Get(itemKeyOf(record)); item != nil && record.Active && match(record) {
			tx.Inbox(record.UserID).Leave(item)
			record.Active = false
		}
	}
}

// actorSweep takes a muted user out of the items that they had joined by the time of the mute.
type actorSweep struct {
	After   model.DeliveryKey
	Through int64
}

func (*actorSweep) Spec() task.Spec { return task.Spec{Name: "mute", Kind: task.SweepsInboxes} }

func (s *actorSweep) Step(tx *store.Tx) (bool, error) {
	keys := tx.DeliveriesBetween(s.After, task.RowsPerStep)
	retract(tx, keys, func(record *model.Delivery) bool { return record.Seq <= s.Through })
	if len(keys) < task.RowsPerStep {
		return true, nil
	}
	s.After = keys[len(keys)-1]
	return false, nil
}
