package inbox

import (
	"tidings/internal/slicesx"
	"tidings/internal/store"
	"tidings/internal/task"
	"tidings/model"
	"tidings/service/forum"
)

// Sweeps bring inboxes in line with the forum as it is at each step. They carry no decision of their
// own, so it does not matter in which order they run, or how often.

// itemSweep checks the items about a post, comment or announcement, or the items in one inbox.
type itemSweep struct {
	forum.VisibilityChange
	Items itemScan
}

func (s *itemSweep) Step(tx *store.Tx) (bool, error) {
	if s.Entity.EntityID != 0 { // This is the first step.
		*s = itemSweep{Items: scanOf(s.Entity)}
	}
	reader, start := forum.Read(tx), s.Items
	items, done := s.Items.next(tx)
	tx.PreloadAll(func() {
		for _, item := range items {
			preloadReasons(tx, refOf(item))
			if item.Type == model.TypeMention.BuiltInNumber() {
				reader.PreloadSubscription(refOf(item))
			}
		}
	})

	removed := map[model.NotificationKey]model.Time{}
	for _, item := range items {
		through := reader.RemovedThrough(refOf(item))
		if through == model.Forever {
			tx.Inbox(item.UserID).Dismiss(item)
		} else {
			updateAway(tx, item)
		}
		if ref := refOf(item); reader.RemovedThrough(forum.Ref{PostID: ref.PostID, ForeignCommentID: ref.ForeignCommentID}) >= item.UpdatedAt {
			forgetExcerpt(tx, item.Kind, item.CommentID)
		}
		// A dismissed item can keep its actors, unless their deliveries hold a declared type's data.
		if through != 0 && item.ActorCount > 0 && (through != model.Forever || item.Kind.Declared()) {
			removed[item.NotificationKey] = through
		}
	}
	if more := removeActors(tx, removed); more {
		s.Items = start
		return false, nil
	}
	for _, item := range items {
		// Whoever is still in the item, or rejoins it, acted after the removal. So the item must not count as removed.
		if through := reader.RemovedThrough(refOf(item)); through != 0 && through != model.Forever {
			tx.Inbox(item.UserID).Redate(item, through+1)
		}
	}
	return done, nil
}

// updateAway puts an item away, or brings it back.
func updateAway(tx *store.Tx, item *model.Notification) {
	reader, box, ref := forum.Read(tx), tx.Inbox(item.UserID), refOf(item)
	ref.ActorID = 0 // Reasons that concern an actor apply to their delivery, and not to the item.
	withdrawn := mentionWithdrawn(tx, item)
	if withdrawn && reader.Watches(ref, item.CreatedAt) && box.Preferences.Allows(model.TypeComment, model.ChannelInbox) {
		// Without the mention, they would have been told of the comment all the same.
		box.Retype(item, model.TypeComment.BuiltInNumber())
		withdrawn = false
	}
	box.SetAway(item, withdrawn || reasonToHide(tx, ref))
}

// removeActors takes out of each item those who acted by its time. It reports whether more may be left.
func removeActors(tx *store.Tx, through map[model.NotificationKey]model.Time) (more bool) {
	if len(through) == 0 {
		return false
	}
	limit := task.RowsPerStep/len(through) + 1
	for _, records := range tx.ActorsThrough(through, limit) {
		for _, record := range records {
			detach(tx, record)
		}
		more = more || len(records) == limit
	}
	return more
}

// actorSweep checks one actor's deliveries: all of them if ActorChange names the actor, and otherwise
// those from the actor to the user that After names.
type actorSweep struct {
	forum.ActorChange
	After model.DeliveryKey
	// Through has no effect. Tasks of format version 1 hold it, and an unknown field would be refused.
	Through int64 `json:",omitzero"`
}

func (s *actorSweep) Step(tx *store.Tx) (bool, error) {
	keys := s.next(tx)
	records := lockDeliveries(tx, keys)
	tx.PreloadAll(func() {
		for _, record := range records {
			preloadReasons(tx, refOfActor(record))
			if item := tx.Notifications.Get(itemKeyOf(record)); item != nil && record.Away {
				preloadReasons(tx, refOf(item))
			}
		}
	})

	for _, record := range records {
		updateActor(tx, record)
	}
	if len(keys) < task.RowsPerStep {
		return true, nil
	}
	s.After = keys[len(keys)-1]
	return false, nil
}

func refOfActor(record *model.Delivery) forum.Ref {
	return forum.Ref{UserID: record.UserID, ActorID: record.ActorID}
}

// updateActor puts a delivery's actor away, brings them back or removes them.
func updateActor(tx *store.Tx, record *model.Delivery) {
	item := tx.Notifications.Get(itemKeyOf(record))
	switch {
	case item == nil || !record.Active && !record.Away:
	case isRemoved(tx, refOfActor(record), record.EventTime), record.Away && isRemoved(tx, refOf(item), record.EventTime):
		detach(tx, record)
	default:
		away := reasonToHide(tx, refOfActor(record))
		setActor(tx, record, !away)
		record.Away = away
	}
}

func (s *actorSweep) next(tx *store.Tx) (keys []model.DeliveryKey) {
	if s.ActorID == 0 {
		return tx.DeliveriesBetween(s.After, task.RowsPerStep)
	}
	s.After.ActorID = s.ActorID
	for _, record := range store.Peek(&tx.Deliveries, s.After, task.RowsPerStep) {
		if record.ActorID == s.ActorID {
			keys = append(keys, record.DeliveryKey)
		}
	}
	return keys
}

// lockDeliveries locks the inboxes of the deliveries, loads their items, and returns those that exist.
func lockDeliveries(tx *store.Tx, keys []model.DeliveryKey) []*model.Delivery {
	for _, key := range keys {
		tx.Inboxes.Preload(key.UserID)
	}
	records := tx.Deliveries.GetAll(keys)
	tx.Notifications.GetAll(slicesx.Map(records, itemKeyOf))
	return records
}
