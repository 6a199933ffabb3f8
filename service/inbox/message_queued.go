package inbox

import (
	"context"
	"slices"
	"strings"

	"tidings/internal/store"
	"tidings/model"
	"tidings/service"
	"tidings/service/forum"
)

// QueuedMessage tells an operator what a channel's job is about.
type QueuedMessage struct {
	Recipient forum.Actor `json:"recipient"`
	// Digest is true for a digest, which has no one Notification.
	Digest bool `json:"digest"`
	// Notification is the item as it is now, or nil if it is no longer in the inbox.
	Notification *Notification `json:"notification"`
}

// QueuedMessages returns a message for each job, going by its queue and origin. It is nil for a job
// that is not a channel's.
func (s *Service) QueuedMessages(ctx context.Context, jobs []model.Job) ([]*QueuedMessage, error) {
	keys := map[int]model.NotificationKey{}
	for i, job := range jobs {
		if key, ok := s.itemOfJob(job); ok {
			keys[i] = key
		}
	}
	return view(ctx, s, func(tx *store.Tx) ([]*QueuedMessage, error) {
		for _, key := range keys {
			tx.Users.Preload(key.UserID)
			tx.Inboxes.Preload(key.UserID)
			tx.Notifications.Preload(key)
		}
		messages := make([]*QueuedMessage, len(jobs))
		var items []*model.Notification
		var withItem []*QueuedMessage
		for i, key := range keys {
			messages[i] = &QueuedMessage{Recipient: forum.Read(tx).Actors([]model.ID{key.UserID})[0], Digest: key.ID == 0}
			item := tx.Notifications.Get(key)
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

// itemOfJob returns the item that a channel's job is about. For a digest, only the key's UserID is set.
func (s *Service) itemOfJob(job model.Job) (key model.NotificationKey, ok bool) {
	i := slices.IndexFunc(s.opts.Routes, func(r Route) bool { return r.Channel == job.Queue })
	if i < 0 {
		return key, false
	}
	if s.opts.Routes[i].Style == StyleDigest {
		user, _, _ := strings.Cut(job.Origin, "_") // See DigestOrigin.
		id, err := model.ParseID(user)
		return model.NotificationKey{UserID: id}, err == nil
	}
	message, err := ParseMessageKey(job.Origin)
	return message.NotificationKey, err == nil
}
