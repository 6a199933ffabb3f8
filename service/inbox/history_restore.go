package inbox

import (
	"tidings/internal/store"
	"tidings/internal/task"
	"tidings/model"
	"tidings/service/forum"
)

// The functions in this file store the rows of another database's inboxes, for package transfer. Counts are
// built up row by row, so they are exact at every commit. Each row is also checked as a sweep would check
// it, because the other database may have had sweeps still to run.
//
// Call them under store.Act, which keeps an erasure out, and after BeginDelivery.

// HideActor has an inbox follow a mute or a block that has just been stored.
func HideActor(tx *store.Tx, user, actor model.ID) {
	box := tx.Inbox(user)
	box.HasMuted = true
	if box.Seq > 0 {
		task.Enqueue(tx, &actorSweep{After: model.DeliveryKey{ActorID: actor, UserID: user}})
	}
}

// ImportMarks gives an inbox that never had an item its last seq and its watermarks.
func ImportMarks(box *model.Inbox, seq, seenThrough int64, readThrough map[model.TypeNumber]int64) {
	box.Seq, box.SeenThrough = seq, seenThrough
	for number, through := range readThrough {
		box.Tallies.Set(number, model.Tally{ReadThrough: through})
	}
	box.Version++
}

// PreloadItem asks for the rows that ImportItem reads. Call it under store.Tx.PreloadAll.
func PreloadItem(tx *store.Tx, item *model.Notification) {
	tx.Notifications.Preload(item.Key())
	preloadReasons(tx, refOf(item))
	forum.Read(tx).PreloadSubscription(refOf(item))
}

// ItemRef returns what an item refers to.
func ItemRef(item *model.Notification) forum.Ref { return refOf(item) }

// ImportItem stores an item that is not stored yet. actors is how many active deliveries name it already.
// Without any, it stays hidden until ImportDelivery adds the first.
func ImportItem(tx *store.Tx, row model.Notification, actors int64) {
	row.ActorCount, row.Hidden = 0, true
	box, item := tx.Inbox(row.UserID), tx.Notifications.Add(row)
	for range actors {
		box.Rejoin(item)
	}
	ref := refOf(item)
	ref.ActorID = 0 // Reasons that concern an actor apply to their delivery, and not to the item.
	if forum.Read(tx).RemovedThrough(ref) == model.Forever {
		box.Dismiss(item)
	} else {
		updateAway(tx, item)
	}
}

// PreloadDelivery asks for the rows that ImportDelivery reads. Call it under store.Tx.PreloadAll.
func PreloadDelivery(tx *store.Tx, record *model.Delivery) {
	tx.Deliveries.Preload(record.Key())
	preloadReasons(tx, refOfActor(record))
	if item := tx.Notifications.Preload(itemKeyOf(record)); item != nil {
		preloadReasons(tx, refOf(item))
	}
}

// ImportDelivery stores a delivery that is not stored yet, and puts its actor in its item if it is active.
func ImportDelivery(tx *store.Tx, row model.Delivery) {
	record := tx.Deliveries.Add(row)
	if record.UserID == 0 { // It is an unlike that was recorded for all recipients.
		return
	}
	box, item := tx.Inbox(record.UserID), tx.Notifications.Get(itemKeyOf(record))
	if item == nil {
		return
	}
	if record.Active {
		box.Rejoin(item)
	}
	keepsActors := item.Dismissed && !item.Kind.Declared()
	if record.Active && !keepsActors && isRemoved(tx, refOf(item), record.EventTime) {
		detach(tx, record)
	}
	updateActor(tx, record)
}

// ImportRemoval does what a delete event at that time would have done.
func ImportRemoval(tx *store.Tx, entity model.Entity, at model.Time) {
	// The statement keeps the later time if a delete event arrives meanwhile, which changing the row would not.
	tx.RemoveThrough(entity, at)
	sweepRemoved(tx, entity)
}
