package inbox

import (
	"tidings/internal/store"
	"tidings/internal/task"
	"tidings/model"
	"tidings/service/forum"
)

// erase removes an erased user from other people's inboxes, and then deletes their own. It needs no
// cursor, since each step deletes the first rows that it finds left.
type erase struct {
	forum.Erasure
}

func (e *erase) Step(tx *store.Tx) (bool, error) {
	if !forum.IsDeleted(tx, model.EntityUser.Of(e.UserID)) {
		// Format version 1 also queued this task for a delete event, which erases nobody.
		sweepRemoved(tx, model.EntityUser.Of(e.UserID))
		return true, nil
	}
	if keys := tx.DeliveriesBy(e.UserID, task.RowsPerStep); len(keys) > 0 {
		for _, record := range lockDeliveries(tx, keys) {
			setActor(tx, record, false)
			if record.Kind.Base() == model.KindComment { // They wrote it.
				forgetExcerpt(tx, record.Kind, record.SubjectID)
			}
		}
		tx.Deliveries.DeleteAll(keys)
		return false, nil
	}
	// The inbox goes last. It is the lock that keeps another sweep from writing back a deleted item.
	tx.Inboxes.Preload(e.UserID)
	tx.Wake(store.InboxTopic(e.UserID))
	for _, deleteSome := range []func() bool{
		func() bool {
			return tx.PushSubscriptions.DeleteAll(store.Keys(tx.PushSubscriptionsOf(e.UserID)[e.UserID]))
		},
		func() bool { return deleteItems(tx, tx.ItemsOf(e.UserID, 0, task.RowsPerStep)) },
		func() bool { return tx.Deliveries.DeleteAll(tx.DeliveriesTo(e.UserID, task.RowsPerStep)) },
		func() bool { return tx.Mutes.DeleteAll(store.Keys(tx.MutesBy(e.UserID, 0, task.RowsPerStep))) },
		func() bool { return tx.Mutes.DeleteAll(store.Keys(tx.MutesOf(e.UserID, task.RowsPerStep))) },
		func() bool { return tx.Blocks.DeleteAll(store.Keys(tx.BlocksBy(e.UserID, 0, task.RowsPerStep))) },
		func() bool { return tx.Blocks.DeleteAll(store.Keys(tx.BlocksOf(e.UserID, task.RowsPerStep))) },
	} {
		if found := deleteSome(); found {
			return false, nil
		}
	}
	tx.Inboxes.Delete(e.UserID)
	return true, nil
}

// deleteItems deletes an erased user's items, and reports whether it was given any.
func deleteItems(tx *store.Tx, keys []model.NotificationKey) bool {
	for _, item := range tx.Notifications.GetAll(keys) {
		if item.Kind.Base() == model.KindCommentLikes { // They wrote the comment that was liked.
			forgetExcerpt(tx, item.Kind, item.CommentID)
		}
	}
	return tx.Notifications.DeleteAll(keys)
}
