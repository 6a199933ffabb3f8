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

// BlockState is whether the caller blocks a user.
type BlockState struct {
	Blocked bool `json:"blocked"`
}

// ErrSelfBlock refuses a user who blocks themselves.
var ErrSelfBlock = model.Errorf(model.Invalid, "self_block", "users cannot block themselves")

// Mute puts a user's items away and keeps their next actions out, or brings the items back. The user
// need not be registered, as other producers' events name users whom we have never seen.
func (s *Service) Mute(ctx context.Context, caller service.Caller, id model.ID, muted bool) (MuteState, error) {
	if id == caller.UserID {
		return MuteState{}, model.Errorf(model.Invalid, "self_mute", "users cannot mute themselves")
	}
	key := model.MuteKey{UserID: caller.UserID, MutedID: id}
	return MuteState{muted}, s.changeInbox(ctx, caller, func(tx *store.Tx, box *model.Inbox) error {
		return setHidden(tx, box, id, &tx.Mutes, model.Mute{MuteKey: key, CreatedAt: model.Now()}, muted)
	})
}

// Block is a mute that also keeps the user from commenting on the caller's posts, replying to the
// caller and following them. It ends their follow in the background. A mute and a block are lifted apart.
func (s *Service) Block(ctx context.Context, caller service.Caller, id model.ID, blocked bool) (BlockState, error) {
	if id == caller.UserID {
		return BlockState{}, ErrSelfBlock
	}
	key := model.BlockKey{UserID: caller.UserID, BlockedID: id}
	return BlockState{blocked}, s.changeInbox(ctx, caller, func(tx *store.Tx, box *model.Inbox) error {
		if blocked {
			task.Enqueue(tx, &forum.EndFollow{BlockKey: key})
		}
		return setHidden(tx, box, id, &tx.Blocks, model.Block{BlockKey: key, CreatedAt: model.Now()}, blocked)
	})
}

// setHidden stores or deletes the row of a mute or a block, and sweeps the actor's deliveries to the inbox.
func setHidden[K comparable, R store.Row[K]](tx *store.Tx, box *model.Inbox, actor model.ID, table *store.Table[K, R], row R, hidden bool) error {
	switch {
	case !hidden:
		table.Delete(row.Key())
	case forum.IsDeleted(tx, model.EntityUser.Of(actor)):
		return forum.ErrUserNotFound
	default:
		box.HasMuted = true
		table.Ensure(row)
	}
	box.Version++ // The user's other tabs then read their list of mutes again.
	return task.Start(tx, &actorSweep{After: model.DeliveryKey{ActorID: actor, UserID: box.UserID}})
}

// Mutes lists the users whom the caller mutes, by id.
func (s *Service) Mutes(ctx context.Context, caller service.Caller, p service.Paging) (service.Page[forum.Actor], error) {
	return s.listUsers(ctx, caller, p, func(tx *store.Tx, after model.ID, limit int) []model.ID {
		return slicesx.Map(tx.MutesBy(caller.UserID, after, limit), func(m *model.Mute) model.ID { return m.MutedID })
	})
}

// Blocks lists the users whom the caller blocks, by id.
func (s *Service) Blocks(ctx context.Context, caller service.Caller, p service.Paging) (service.Page[forum.Actor], error) {
	return s.listUsers(ctx, caller, p, func(tx *store.Tx, after model.ID, limit int) []model.ID {
		return slicesx.Map(tx.BlocksBy(caller.UserID, after, limit), func(b *model.Block) model.ID { return b.BlockedID })
	})
}

type userQuery func(tx *store.Tx, after model.ID, limit int) []model.ID

func (s *Service) listUsers(ctx context.Context, caller service.Caller, p service.Paging, query userQuery) (service.Page[forum.Actor], error) {
	return viewInbox(ctx, s, caller, func(tx *store.Tx, _ *model.Inbox) (service.Page[forum.Actor], error) {
		return service.Paginate(p, []int64{0},
			func(after []int64, limit int) []model.ID { return query(tx, model.ID(after[0]), limit) },
			func(id model.ID) []int64 { return []int64{int64(id)} },
			forum.Read(tx).Actors,
		)
	})
}
