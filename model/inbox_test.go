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
	item := &model.Notification{NotificationKey: model.NotificationKey{UserID: box.UserID, ID: box.NextID()}, Type: t.BuiltInNumber(), Hidden: true}
	box.Join(item, 1)
	return item
}

func TestTalliesAlwaysEqualARecount(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	box := &model.Inbox{UserID: 7, SeenThrough: 40}
	box.Tallies.Set(model.TypeComment.BuiltInNumber(), model.Tally{ReadThrough: 20})
	items := []*model.Notification{joined(box, model.TypeLike)}
	changes := []func(*model.Notification){
		box.MarkRead, box.Dismiss, box.Rejoin,
		func(*model.Notification) { items = append(items, joined(box, model.TypeComment)) },
		func(n *model.Notification) { box.Join(n, 1) },
		func(n *model.Notification) { box.Promote(n, 1) },
		func(n *model.Notification) { box.Retype(n, 20) },
		func(n *model.Notification) { box.SetAway(n, !n.Away) },
		func(n *model.Notification) {
			if n.ActorCount > 0 {
				box.Leave(n)
			}
		},
	}
	for range 1000 {
		changes[random.IntN(len(changes))](items[random.IntN(len(items))])
		var want [model.MaxTypes]model.Tally
		want[model.TypeComment.BuiltInNumber()].ReadThrough = 20
		for _, n := range items {
			if tally := &want[n.Type]; !n.Dismissed && !n.Away && n.ActorCount > 0 {
				tally.Total++
				if !n.MarkedRead && n.Seq > tally.ReadThrough {
					tally.Unread++
					if n.Seq > box.SeenThrough {
						tally.Unseen++
					}
				}
			}
		}
		for number, tally := range want[:22] {
			require.Equal(t, tally, box.Tallies.Get(model.TypeNumber(number)))
		}
	}
}

func TestOnlyAnUnreadItemCanBeJoined(t *testing.T) {
	box := &model.Inbox{UserID: 7}
	underMark, empty, read, dismissed := joined(box, model.TypeLike), joined(box, model.TypeLike), joined(box, model.TypeLike), joined(box, model.TypeLike)
	box.Tallies.Set(underMark.Type, model.Tally{ReadThrough: underMark.Seq})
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

// FuzzTallies checks that stored bytes are refused, or else can be read, and changed one type at a time.
func FuzzTallies(f *testing.F) {
	f.Add([]byte{2, 2, 0, 0}, uint8(0), int64(math.MaxInt64))
	f.Add([]byte{2, 2, 0, 0, 0xd8, 4, 0, 0, 0}, uint8(9), int64(300))
	f.Add([]byte{0x80}, uint8(1), int64(0))
	f.Fuzz(func(t *testing.T, stored []byte, which uint8, total int64) {
		var before, after model.Tallies
		if before.Scan(stored) != nil {
			return
		}
		changed, number := before, model.TypeNumber(which%model.MaxTypes)
		changed.Set(number, model.Tally{Total: total})
		written, err := changed.Value()
		require.NoError(t, err)
		require.NoError(t, after.Scan(written))
		for other := range model.TypeNumber(model.MaxTypes) {
			want := before.Get(other)
			if other == number {
				want = model.Tally{Total: total}
			}
			require.Equal(t, want, after.Get(other))
		}
	})
}
