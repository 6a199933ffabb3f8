package service

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestACursorOfAnotherShapeIsRefused(t *testing.T) {
	for _, cursor := range []string{"not base64!", "gA", string(CursorOf(1)), string(CursorOf(1, 2, 3))} {
		_, err := Paging{Cursor: cursor}.Start(0, 0)
		assert.Equal(t, ErrCursor, err, cursor)
	}
}

func FuzzCursor(f *testing.F) {
	f.Add("AgQ", int64(math.MaxInt64), int64(0))
	f.Add("______________8", int64(-1), int64(1))
	f.Fuzz(func(t *testing.T, cursor string, a, b int64) {
		if _, err := (Paging{Cursor: cursor}).Start(0, 0); err != nil {
			require.Equal(t, ErrCursor, err)
		}
		key, err := Paging{Cursor: string(CursorOf(a, b))}.Start(0, 0)
		require.NoError(t, err)
		require.Equal(t, []int64{a, b}, key)
	})
}
