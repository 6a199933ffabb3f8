// Package headroom lets the heap of a busy process grow further between collections.
//
// Go collects whenever the heap has doubled. Tidings keeps only about 10 MB, so under load that is
// over 20 times a second, and a seventh of its CPU. A higher GOGC would cost as much memory when it
// is idle, and hundreds of megabytes when many streams are open.
package headroom

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"tidings/internal/wait"
)

const (
	period = 250 * time.Millisecond
	// The room is what a second allocates, up to mostBytes and mostTimes the live heap.
	mostBytes = 64 << 20
	mostTimes = 8
)

// Keep adjusts the collector of the whole process until ctx is cancelled, unless GOGC is set.
func Keep(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	before, _ := heap()
	for current := percent(0, 0); wait.Pause(ctx, period); {
		allocated, live := heap()
		if next := percent((allocated-before)*uint64(time.Second/period), live); next != current {
			debug.SetGCPercent(next)
			current = next
		}
		before = allocated
	}
}

func heap() (allocated, live uint64) {
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64(), samples[1].Value.Uint64()
}

// percent moves in steps of 100, Go's default, because each change stops the world.
func percent(perSecond, live uint64) int {
	times := min(perSecond, mostBytes) / max(live, 1)
	return 100 * int(min(max(times, 1), mostTimes))
}
