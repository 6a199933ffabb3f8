package store

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestConfirmationsInAnyOrderFoldIntoTheMark(t *testing.T) {
	const events = 3*blockSize + 5
	s := migrated(t, place(t))
	within(t, s.Act, func(tx *Tx) {
		for range events {
			tx.Append(Record{Topic: "like", Value: []byte("x")})
		}
	})
	var positions []int64
	for _, i := range rand.Perm(events) {
		positions = append(positions, int64(i+1))
	}

	missing := positions
	for part := range slices.Chunk(positions, 5000) {
		// Repeats change nothing, nor do positions that were never given out.
		within(t, s.Write, func(tx *Tx) { tx.Confirmations().Add(slices.Concat(part, positions[:10], []int64{-1, events + 1})) })
		missing = missing[len(part):]
		within(t, s.View, func(tx *Tx) {
			confirmed := tx.Confirmations()
			require.EqualValues(t, len(missing), confirmed.Missing())
			require.Equal(t, slices.Min(append(slices.Clone(missing), events+1))-1, confirmed.Mark())
			require.False(t, slices.ContainsFunc(missing, confirmed.Has))
		})
	}
	within(t, s.Read, func(tx *Tx) {
		var blocks int
		tx.each("SELECT COUNT(*) FROM confirmed_blocks", nil, []any{&blocks}, func() {})
		assert.LessOrEqual(t, blocks, 1)
	})
}
