package inbox

import (
	"tidings/internal/store"
	"tidings/model"
	"tidings/service/forum"
)

// An item, or one actor in it, can leave an inbox in three ways:
//
//   - It is put away while a reason holds, such as a mute or a hidden post, and returns when none does.
//   - It is removed by another producer's delete event. Later events notify again.
//   - It is deleted with what it is about. That is final.
//
// A delivery asks about these before it adds an actor, and a sweep asks again after each change.

// preloadReasons asks for the rows that reasonToHide and Reader.RemovedThrough read. Some depend on
// others, so call it again once the first have loaded.
func preloadReasons(tx *store.Tx, ref forum.Ref) {
	forum.Read(tx).Preload(ref)
	if box := tx.Inboxes.Preload(ref.UserID); box != nil && box.HasMuted && ref.ActorID != 0 {
		tx.Mutes.Preload(model.MuteKey{UserID: ref.UserID, MutedID: ref.ActorID})
		tx.Blocks.Preload(model.BlockKey{UserID: ref.UserID, BlockedID: ref.ActorID})
	}
}

// reasonToHide reports whether anything that the reference names is to be kept from its user for now.
// Every such reason is here or in Reader.Concealed.
func reasonToHide(tx *store.Tx, ref forum.Ref) bool {
	if forum.Read(tx).Concealed(ref) {
		return true
	}
	box := tx.Inboxes.Get(ref.UserID)
	if box == nil || !box.HasMuted || ref.ActorID == 0 {
		return false
	}
	return tx.Mutes.Get(model.MuteKey{UserID: ref.UserID, MutedID: ref.ActorID}) != nil ||
		tx.Blocks.Get(model.BlockKey{UserID: ref.UserID, BlockedID: ref.ActorID}) != nil
}

// mentionWithdrawn reports whether the item is a mention that an edit has taken out.
func mentionWithdrawn(tx *store.Tx, item *model.Notification) bool {
	return item.Type == model.TypeMention.BuiltInNumber() && forum.Read(tx).MentionWithdrawn(refOf(item))
}

// isRemoved reports whether something that happened at a time has since been removed or deleted.
func isRemoved(tx *store.Tx, ref forum.Ref, at model.Time) bool {
	through := forum.Read(tx).RemovedThrough(ref)
	return through != 0 && at <= through
}

// unavailable returns those of the items that a sweep is about to put away, remove or delete.
func unavailable(tx *store.Tx, items []*model.Notification) map[*model.Notification]bool {
	tx.PreloadAll(func() {
		for _, item := range items {
			preloadReasons(tx, refOf(item))
		}
	})
	found := map[*model.Notification]bool{}
	for _, item := range items {
		if isRemoved(tx, refOf(item), item.UpdatedAt) || reasonToHide(tx, refOf(item)) || item.Away && mentionWithdrawn(tx, item) {
			found[item] = true
		}
	}
	return found
}

// setActor puts a delivery's actor in its item or takes them out, with no new seq and no alert.
func setActor(tx *store.Tx, record *model.Delivery, active bool) {
	if item := tx.Notifications.Get(itemKeyOf(record)); item != nil && active != record.Active {
		if box := tx.Inbox(record.UserID); active {
			box.Rejoin(item)
		} else {
			box.Leave(item)
		}
	}
	record.Active, record.Away = active, false
}

// detach takes a delivery's actor out of its item for good. A later event finds no item, and is news.
func detach(tx *store.Tx, record *model.Delivery) {
	setActor(tx, record, false)
	record.NotificationID, record.Seq, record.Data = 0, 0, ""
}
