package store

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/model"
)

func TestCountAboveFollowsEveryChange(t *testing.T) {
	s, random := migrated(t, place(t)), rand.New(rand.NewPCG(1, 2))
	box, everyone := &model.Inbox{UserID: 7, Seq: 1 << 21}, Range{Through: 100}
	items := map[model.NotificationKey]model.Notification{}
	// Seqs of every magnitude, and often at the very edge of a block.
	anySeq := func() int64 {
		seq := random.Int64N(1 << random.IntN(22))
		if random.IntN(2) == 0 {
			seq = max(seq&^(SeqsPerBlock-1)-random.Int64N(2), 0)
		}
		return seq
	}
	for range 10 {
		within(t, s.Write, func(tx *Tx) {
			for range 200 {
				key := model.NotificationKey{UserID: 7 + model.ID(random.IntN(2)), ID: 1 + model.ID(random.IntN(300))}
				if tx.Notifications.Get(key); random.IntN(8) == 0 {
					tx.Notifications.Delete(key)
					delete(items, key)
					continue
				}
				items[key] = *tx.Notifications.Add(model.Notification{
					NotificationKey: key, Type: model.TypeNumber(random.IntN(2)), Seq: anySeq(), Hidden: random.IntN(8) == 0, MarkedRead: random.IntN(8) == 0,
				})
			}
		})
		marks, want := make([]Watermark, 50), make([]int64, 50)
		for i := range marks {
			marks[i] = Watermark{Type: model.TypeNumber(random.IntN(2)), Seq: anySeq()}
			for _, n := range items {
				if n.UserID == box.UserID && n.Type == marks[i].Type && n.Seq > marks[i].Seq && !n.Hidden && !n.MarkedRead {
					want[i]++
				}
			}
		}
		within(t, s.View, func(tx *Tx) {
			require.Equal(t, want, tx.CountAbove(box, marks))
			require.Empty(t, tx.RepairSubtotals(everyone))
		})
	}

	within(t, s.Write, func(tx *Tx) {
		for key := range items {
			tx.Notifications.Delete(key)
		}
		assert.Empty(t, tx.counts("SELECT user_id, 1 FROM subtotals"), "an erased inbox leaves none behind")
	})
}
