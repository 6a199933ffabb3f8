package lease

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestALeaseEndsUnlessItIsExtendedOrSuspended(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		held, l := Hold(t.Context(), time.Now().Add(time.Second))
		defer l.End()
		l.Extend(time.Now().Add(3 * time.Second))
		time.Sleep(2 * time.Second)
		require.NoError(t, held.Err())

		l.Suspend()
		time.Sleep(time.Hour)
		require.NoError(t, held.Err())

		l.Extend(time.Now().Add(time.Second))
		time.Sleep(2 * time.Second)
		require.Error(t, held.Err())
	})
}
