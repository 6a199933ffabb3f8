package store

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"tidings/model"
)

func TestEachUpdatedRowGetsItsOwnValuesAndKeepsTheRest(t *testing.T) {
	s, random := migrated(t, place(t)), rand.New(rand.NewPCG(1, 2))
	want, ids := make([]model.User, 3*rowsPerUpdate), make([]model.ID, 3*rowsPerUpdate)
	within(t, s.Act, func(tx *Tx) {
		for i := range want {
			want[i] = *tx.Users.Add(model.User{ID: math.MaxInt64 - model.ID(i)}) // Too close for a float to tell apart.
			ids[i] = want[i].ID
		}
	})
	ofNumbers := []func(u *model.User){
		func(u *model.User) { u.LikesReceived = random.Int64() },
		func(u *model.User) { u.FollowerCount-- },
		func(u *model.User) { u.Approved = !u.Approved },
	}
	withText := append(slices.Clone(ofNumbers), func(u *model.User) { u.DisplayName += "'?" })
	for _, changes := range [][]func(*model.User){ofNumbers, withText} {
		for _, rows := range []int{1, 2, len(want)} {
			within(t, s.Act, func(tx *Tx) {
				for i, user := range tx.Users.GetAll(ids[:rows]) {
					changes[random.IntN(len(changes))](user)
					want[i] = *user
				}
			})
			within(t, s.View, func(tx *Tx) {
				for i, user := range tx.Users.GetAll(ids) {
					require.Equal(t, want[i], *user)
				}
			})
		}
	}
}
