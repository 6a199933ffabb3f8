package inbox

import (
	"context"

	"tidings/internal/slicesx"
	"tidings/internal/store"
	"tidings/internal/task"
	"tidings/model"
	"tidings/service"
	"tidings/service/forum"
)

// MuteState is whether the caller mutes a user.
type MuteState struct {
	Muted bool `json:"muted"`
}

// Mute takes a user out of the caller's inbox and keeps them out, or lets their next actions in again.
// The user need not be registered, as other producers' events name users whom we have never seen.
func (s *Service) Mute(ctx context.Context, caller service.Caller, id model.ID, muted bool) (MuteState, error) {
	if id == caller.UserID {
		return MuteState{}, model.Errorf(model.Invalid, "self_mute", "users cannot mute themselves")
	}
	return MuteState{muted}, s.changeInbox(ctx, caller, func(tx *store.Tx, box *model.Inbox) error {
		key := model.MuteKey{UserID: box.UserID, MutedID: id}
		if !muted {
			tx.Mutes.Delete(key)
			return nil
		}
		if forum.IsDeleted(tx, model.EntityUser.Of(id)) {
			return forum.ErrUserNotFound
		}
		box.HasMuted = true
		tx.Mutes.Ensure(model.Mute{MuteKey: key, CreatedAt: model.Now()})
		return task.Start(tx, &actorSweep{After: model.DeliveryKey{ActorID: id, UserID: box.UserID}, Through: box.Seq})
	})
}

// Mutes lists the users whom the caller mutes, by id.
func (s *Service) Mutes(ctx context.Context, caller service.Caller, p service.Paging) (service.Page[forum.Actor], error) {
	return viewInbox(ctx, s, caller, func(tx *store.Tx, box *model.Inbox) (service.Page[forum.Actor], error) {
		return service.Paginate(p, []int64{0},
			func(after []int64, limit int) []model.ID {
				return slicesx.Map(tx.MutesBy(box.UserID, model.ID(after[0]), limit), func(m *model.Mute) model.ID { return m.MutedID })
			},
			func(id model.ID) []int64 { return []int64{int64(id)} },
			func(ids []model.ID) []forum.Actor { return forum.Read(tx).Actors(ids) },
		)
	})
}
