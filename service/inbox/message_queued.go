package inbox

import (
	"context"
	"slices"

	"tidings/internal/store"
	"tidings/model"
	"tidings/service"
	"tidings/service/forum"
)

// QueuedMessage tells an operator what a channel's job is about.
type QueuedMessage struct {
	Recipient forum.Actor `json:"recipient"`
	// Notification is the item as it is now, or nil if it is no longer in the inbox.
	Notification *Notification `json:"notification"`
}

// QueuedMessages returns a message for each job, going by its queue and origin. It is nil for a job
// that is not a channel's.
func (s *Service) QueuedMessages(ctx context.Context, jobs []model.Job) ([]*QueuedMessage, error) {
	keys := map[int]MessageKey{}
	for i, job := range jobs {
		key, err := ParseMessageKey(job.Origin)
		if err == nil && slices.ContainsFunc(s.opts.Routes, func(r Route) bool { return r.Channel == job.Queue }) {
			keys[i] = key
		}
	}
	return view(ctx, s, func(tx *store.Tx) ([]*QueuedMessage, error) {
		for _, key := range keys {
			tx.Users.Preload(key.UserID)
			tx.Inboxes.Preload(key.UserID)
			tx.Notifications.Preload(key.NotificationKey)
		}
		messages := make([]*QueuedMessage, len(jobs))
		var items []*model.Notification
		var withItem []*QueuedMessage
		for i, key := range keys {
			messages[i] = &QueuedMessage{Recipient: forum.Read(tx).Actors([]model.ID{key.UserID})[0]}
			item := tx.Notifications.Get(key.NotificationKey)
			if item != nil && !item.Hidden && s.types.byNumber[item.Type] != "" {
				items, withItem = append(items, item), append(withItem, messages[i])
			}
		}
		for i, shown := range s.present(tx, service.Caller{}, items) {
			withItem[i].Notification = &shown
		}
		return messages, nil
	})
}
