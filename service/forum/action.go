package forum

import (
	"context"

	"tidings/event"
	"tidings/internal/outbox"
	"tidings/internal/store"
	"tidings/model"
	"tidings/service"
	"tidings/service/internal/commit"
)

// act runs an action as the caller, in a commit that it shares with others. preload may be nil.
func act[R any](ctx context.Context, s *Service, caller service.Caller, preload func(tx *store.Tx), apply func(tx *store.Tx, v viewer) (R, error)) (R, error) {
	preloadWithCaller := func(tx *store.Tx) {
		preloadAccount(tx, caller.UserID)
		if preload != nil {
			preload(tx)
		}
	}
	return commit.Do(ctx, s.actions, preloadWithCaller, func(tx *store.Tx) (R, error) {
		v, err := identify(tx, caller)
		if err != nil {
			return *new(R), err
		}
		return apply(tx, v)
	})
}

// do is act for an action with no result.
func (s *Service) do(ctx context.Context, caller service.Caller, preload func(tx *store.Tx), apply func(tx *store.Tx, v viewer) error) error {
	_, err := act(ctx, s, caller, preload, func(tx *store.Tx, v viewer) (struct{}, error) { return struct{}{}, apply(tx, v) })
	return err
}

// fire appends the event of an action to the outbox, in the action's transaction.
func fire(tx *store.Tx, topic string, at model.Time, actor model.ID, on model.Entity, owner model.ID, data event.Data) error {
	return outbox.Fire(tx, &event.Event{
		Source: event.Source, Time: at.Std(), Topic: topic, UserID: int64(actor),
		EntityType: int(on.EntityType), EntityID: int64(on.EntityID), EntityUserID: int64(owner), Data: data,
	})
}

func onPost(post model.ID) event.Data {
	data := event.Data{}
	data.SetID(event.PostID, int64(post))
	return data
}
