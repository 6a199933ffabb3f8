package headroom

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"testing"

	"github.com/stretchr/testify/assert"

	"tidings/internal/testenv"
)

const mb = 1 << 20

func TestOnlyABusySmallHeapGetsMoreRoom(t *testing.T) {
	assert.Equal(t, 100, percent(1*mb, 4*mb), "idle")
	assert.Equal(t, 500, percent(20*mb, 4*mb), "steady")
	assert.Equal(t, 600, percent(200*mb, 10*mb), "saturated")
	assert.Equal(t, 800, percent(200*mb, 1*mb), "just started")
	assert.Equal(t, 100, percent(200*mb, 100*mb), "many streams")
}

var garbage []byte

func TestTheRoomFollowsTheLoad(t *testing.T) {
	t.Setenv("GOGC", "")
	defer debug.SetGCPercent(debug.SetGCPercent(100))
	testenv.Run(t, func(ctx context.Context) error { Keep(ctx); return nil })
	setting := func() uint64 {
		samples := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		metrics.Read(samples)
		return samples[0].Value.Uint64()
	}
	testenv.Await(t, "more room", func() bool {
		garbage = make([]byte, 4*mb)
		return setting() > 100
	})
	testenv.Await(t, "the default again", func() bool { return setting() == 100 })
	assert.Len(t, garbage, 4*mb)
}
