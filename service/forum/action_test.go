package forum

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/internal/metrics"
	"tidings/internal/store"
	"tidings/internal/store/storetest"
	"tidings/internal/task"
	"tidings/internal/testenv"
	"tidings/model"
	"tidings/service"
)

func TestABadActionDoesNotFailItsNeighbours(t *testing.T) {
	s := New(Options{Store: storetest.Open(t), Tasks: task.NewRunner(nil), Metrics: metrics.New()})
	adding := func(id model.ID, then func() error) action {
		return action{preload: func(*store.Tx) {}, apply: func(tx *store.Tx) error {
			tx.Users.Add(model.User{ID: id})
			return then()
		}}
	}
	succeed, errBroken := func() error { return nil }, errors.New("broken")
	actions := []action{
		adding(1, succeed),
		adding(2, func() error { return errBroken }),
		{preload: func(*store.Tx) {}, apply: func(*store.Tx) error { return errSuspended }},
		adding(4, func() error { panic("a bug") }),
		adding(5, succeed),
	}
	arrived := 0
	results := s.commit(t.Context(), func() []action {
		arrived = min(arrived+3, len(actions)) // The last two come while the head's lock is being taken.
		return actions[:arrived]
	})

	assert.Equal(t, []error{nil, errBroken, errSuspended}, results[:3])
	assert.ErrorContains(t, results[3], "a bug")
	assert.NoError(t, results[4])
	require.NoError(t, s.store.Read(t.Context(), func(tx *store.Tx) error {
		assert.Equal(t, []model.ID{1, 5}, store.Keys(tx.Users.GetAll([]model.ID{1, 2, 3, 4, 5})))
		return nil
	}))
}

func TestAnActionAbandonedInItsBatchIsNotApplied(t *testing.T) {
	s := New(Options{Store: storetest.Open(t), Tasks: task.NewRunner(nil), Metrics: metrics.New()})
	testenv.Run(t, s.actions.Run)
	ctx, giveUp := context.WithCancel(t.Context())
	_, err := act(ctx, s, service.Caller{}, func(*store.Tx) { giveUp() }, func(tx *store.Tx, _ viewer) (*model.User, error) {
		return tx.Users.Add(model.User{ID: 1}), nil
	})
	assert.Equal(t, model.Unavailable, model.KindOf(err))
	require.NoError(t, s.do(t.Context(), service.Caller{}, func(tx *store.Tx, _ viewer) error {
		assert.Nil(t, tx.Users.Get(1))
		return nil
	}))
}

func TestAnActionThatRefusesAfterAChangeIsABug(t *testing.T) {
	s := New(Options{Store: storetest.Open(t), Tasks: task.NewRunner(nil), Metrics: metrics.New()})
	testenv.Run(t, s.Run)
	err := s.do(t.Context(), service.Caller{}, func(tx *store.Tx, _ viewer) error {
		tx.Users.Add(model.User{ID: 1})
		return errSuspended
	})
	assert.Equal(t, model.Internal, model.KindOf(err))
	require.NoError(t, s.store.Read(t.Context(), func(tx *store.Tx) error {
		assert.Nil(t, tx.Users.Get(1))
		return nil
	}))
}
