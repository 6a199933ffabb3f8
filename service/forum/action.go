package forum

import (
	"context"
	"fmt"

	"tidings/event"
	"tidings/internal/batch"
	"tidings/internal/jobs"
	"tidings/internal/outbox"
	"tidings/internal/slicesx"
	"tidings/internal/store"
	"tidings/model"
	"tidings/service"
)

const (
	actionsPerCommit = 1024
	// actionBacklog is about half a second's work. Past it, a quick 503 beats a slow answer.
	actionBacklog = 4096
)

// action is one request's part in a group commit.
type action struct {
	// preload names the rows that apply will read, so that the whole batch reads them together.
	preload func(tx *store.Tx)
	// apply must refuse, if it is going to, before it changes anything: its neighbours commit.
	apply func(tx *store.Tx) error
}

// act runs an action as the caller, and returns once it is durable or refused. preload may be nil.
func act[R any](ctx context.Context, s *Service, caller service.Caller, preload func(tx *store.Tx), apply func(tx *store.Tx, v viewer) (R, error)) (R, error) {
	var result R
	err := s.actions.Do(ctx, action{
		preload: func(tx *store.Tx) {
			PreloadUser(tx, caller.UserID)
			if preload != nil {
				preload(tx)
			}
		},
		apply: func(tx *store.Tx) error {
			if err := ctx.Err(); err != nil {
				return batch.Abandoned(err) // The caller has had an error, and may since have done the opposite.
			}
			v, err := identify(tx, caller)
			if err == nil {
				result, err = apply(tx, v)
			}
			return err
		},
	})
	if err != nil {
		return *new(R), err // The action may still be running, and writing to result.
	}
	return result, nil
}

// do is act for an action with no result, and no rows worth reading ahead.
func (s *Service) do(ctx context.Context, caller service.Caller, apply func(tx *store.Tx, v viewer) error) error {
	_, err := act(ctx, s, caller, nil, func(tx *store.Tx, v viewer) (struct{}, error) { return struct{}{}, apply(tx, v) })
	return err
}

// commit applies a batch of actions in order, in one transaction, and returns each one's result.
func (s *Service) commit(ctx context.Context, fill func() []action) []error {
	actions := fill()
	var results []error
	// The database's own timeouts bound this. A deadline here would cost every statement a goroutine.
	err := s.store.Act(ctx, func(tx *store.Tx) error {
		return jobs.Guard(func() (err error) {
			preloadAll(tx, actions)
			// This waits for the head's lock, perhaps for the whole of another instance's commit.
			// Whatever arrives meanwhile joins the batch, so more instances do not mean smaller commits.
			tx.Head()
			actions = fill()
			tx.PreloadAll(func() { preloadAll(tx, actions) })
			results, err = applyAll(tx, actions)
			return err
		})
	})
	s.opts.Metrics.BatchSize.WithLabelValues("commit").Observe(float64(len(actions)))
	if err == nil {
		return results
	}
	// An outage may have hidden a commit that went through. Any other failure stored nothing, and
	// one action is to blame for it, so each gets a transaction of its own.
	isolate := len(actions) > 1 && model.KindOf(err) != model.Unavailable
	return slicesx.Map(actions, func(a action) error {
		if isolate {
			return s.commit(ctx, func() []action { return []action{a} })[0]
		}
		return err
	})
}

func preloadAll(tx *store.Tx, actions []action) {
	for _, a := range actions {
		a.preload(tx)
	}
}

func applyAll(tx *store.Tx, actions []action) (results []error, err error) {
	results = make([]error, len(actions))
	for i, a := range actions {
		results[i] = a.apply(tx)
		if results[i] == nil {
			continue
		}
		if model.KindOf(results[i]) == model.Internal {
			return nil, results[i] // Not a refusal, so it may have left its work half done.
		}
		// Only an action that is alone can be checked cheaply, and that is nearly every one in the tests.
		if len(actions) == 1 && tx.Changed() {
			return nil, fmt.Errorf("an action changed rows and then refused: %v", results[i]) //nolint:errorlint // It must not pass for that refusal.
		}
	}
	return results, nil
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
