package commit

import (
	"context"
	"errors"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/internal/store"
	"tidings/internal/store/storetest"
	"tidings/internal/testenv"
	"tidings/model"
)

var errRefused = model.Errorf(model.Forbidden, "refused", "refused")

func nothing(*store.Tx) {}

func newGroup(t *testing.T) *Group {
	t.Helper()
	s := storetest.Open(t)
	return NewGroup(Options{Transact: s.Act, Busy: s.Busy, Sizes: prometheus.ObserverFunc(func(float64) {})})
}

// storedUsers waits for the changes before it.
func storedUsers(t *testing.T, g *Group) []model.ID {
	t.Helper()
	ids, err := Do(t.Context(), g, nothing, func(tx *store.Tx) ([]model.ID, error) {
		return store.Keys(tx.Users.GetAll([]model.ID{1, 2, 3, 4, 5})), nil
	})
	require.NoError(t, err)
	return ids
}

func TestABadChangeDoesNotFailItsNeighbours(t *testing.T) {
	g := newGroup(t)
	testenv.Run(t, g.Run)
	adding := func(id model.ID, then func() error) change {
		return change{preload: nothing, apply: func(tx *store.Tx) error {
			tx.Users.Add(model.User{ID: id})
			return then()
		}}
	}
	succeed, errBroken := func() error { return nil }, errors.New("broken")
	changes := []change{
		adding(1, succeed),
		adding(2, func() error { return errBroken }),
		{preload: nothing, apply: func(*store.Tx) error { return errRefused }},
		adding(4, func() error { panic("a bug") }),
		adding(5, succeed),
	}
	results := g.commit(t.Context(), changes)

	assert.Equal(t, []error{nil, errBroken, errRefused}, results[:3])
	assert.ErrorContains(t, results[3], "a bug")
	assert.NoError(t, results[4])
	assert.Equal(t, []model.ID{1, 5}, storedUsers(t, g))
}

func TestAChangeAbandonedInItsBatchIsNotApplied(t *testing.T) {
	g := newGroup(t)
	testenv.Run(t, g.Run)
	ctx, giveUp := context.WithCancel(t.Context())
	_, err := Do(ctx, g, func(*store.Tx) { giveUp() }, func(tx *store.Tx) (*model.User, error) {
		return tx.Users.Add(model.User{ID: 1}), nil
	})
	assert.Equal(t, model.Unavailable, model.KindOf(err))
	assert.Empty(t, storedUsers(t, g))
}

func TestRefusingAfterAChangeIsABug(t *testing.T) {
	g := newGroup(t)
	testenv.Run(t, g.Run)
	_, err := Do(t.Context(), g, nothing, func(tx *store.Tx) (*model.User, error) {
		return tx.Users.Add(model.User{ID: 1}), errRefused
	})
	assert.Equal(t, model.Internal, model.KindOf(err))
	assert.Empty(t, storedUsers(t, g))
}
