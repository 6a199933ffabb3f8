package model_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/model"
)

func joined(box *model.Inbox, t model.Type) *model.Notification {
	item := &model.Notification{NotificationKey: model.NotificationKey{UserID: box.UserID, ID: box.NextID()}, Type: t, Hidden: true}
	box.Join(item, 1)
	return item
}

func TestTalliesAlwaysEqualARecount(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	box := &model.Inbox{UserID: 7, SeenThrough: 40}
	box.Tallies[model.TypeComment].ReadThrough = 20
	items := []*model.Notification{joined(box, model.TypeLike)}
	changes := []func(*model.Notification){
		box.MarkRead, box.Dismiss, box.Rejoin,
		func(*model.Notification) { items = append(items, joined(box, model.TypeComment)) },
		func(n *model.Notification) { box.Join(n, 1) },
		func(n *model.Notification) { box.Promote(n, 1) },
		func(n *model.Notification) {
			if n.ActorCount > 0 {
				box.Leave(n)
			}
		},
	}
	for range 1000 {
		changes[random.IntN(len(changes))](items[random.IntN(len(items))])
		var want model.Tallies
		want[model.TypeComment].ReadThrough = 20
		for _, n := range items {
			if tally := &want[n.Type]; !n.Dismissed && n.ActorCount > 0 {
				tally.Total++
				if !n.MarkedRead && n.Seq > tally.ReadThrough {
					tally.Unread++
					if n.Seq > box.SeenThrough {
						tally.Unseen++
					}
				}
			}
		}
		require.Equal(t, want, box.Tallies)
	}
}

func TestOnlyAnUnreadItemCanBeJoined(t *testing.T) {
	box := &model.Inbox{UserID: 7}
	underMark, empty, read, dismissed := joined(box, model.TypeLike), joined(box, model.TypeLike), joined(box, model.TypeLike), joined(box, model.TypeLike)
	box.Tallies[model.TypeLike].ReadThrough = underMark.Seq
	box.Leave(empty)
	box.MarkRead(read)
	box.Dismiss(dismissed)
	assert.True(t, box.Joinable(empty))
	for _, item := range []*model.Notification{nil, underMark, read, dismissed} {
		assert.False(t, box.Joinable(item))
	}
}

func TestTheVersionRisesOnlyWithAChange(t *testing.T) {
	box := &model.Inbox{UserID: 7}
	item := joined(box, model.TypeLike)
	box.MarkRead(item)
	box.MarkRead(item)
	assert.EqualValues(t, 2, box.Version)
}

func TestItemIDsArePositiveAndDistinct(t *testing.T) {
	ids := map[model.ID]bool{}
	for _, user := range []model.ID{1, 2, 3, 1 << 32, math.MaxInt64} {
		box := &model.Inbox{UserID: user}
		for range 100 {
			id := joined(box, model.TypeLike).ID
			require.Positive(t, id)
			ids[id] = true
		}
	}
	assert.Len(t, ids, 500)
}

// FuzzTallies checks that stored bytes either are refused or read back the same once written again.
func FuzzTallies(f *testing.F) {
	full, err := model.Tallies{{Total: 1, ReadThrough: math.MaxInt64}, {Unread: 300, Unseen: 2}}.Value()
	require.NoError(f, err)
	f.Add(full.([]byte))
	f.Add([]byte{2, 2, 0, 0})
	f.Add([]byte{0x80})
	f.Fuzz(func(t *testing.T, stored []byte) {
		var first, second model.Tallies
		if first.Scan(stored) != nil {
			return
		}
		written, err := first.Value()
		require.NoError(t, err)
		require.NoError(t, second.Scan(written))
		assert.Equal(t, first, second)
	})
}
