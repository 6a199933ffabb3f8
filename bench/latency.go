package bench

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"tidings/bench/load"
)

const (
	latencyRate = 500
	// p99Durations lengthens a load whose p99 is taken, which would otherwise rest on a dozen likes.
	p99Durations = 3
	// pacedConnections is enough that an action seldom waits for one.
	pacedConnections = 64
)

func latencyScenario() scenario {
	return scenario{name: "latency", unit: "ms, p99", against: againstDirect, lowerIsBetter: true, run: func(ctx context.Context, b *bench) (figures, error) {
		forum := b.forum()
		plan := forum.Plan(b.scaled(100_000), load.Mix{})
		return b.compare(ctx, "latency", forum, b.againstDirect(), func(s *site) (figures, error) {
			generator, err := s.startPaced(ctx, "latency", plan, latencyRate)
			if err != nil {
				return nil, err
			}
			cpu := s.meterCPU()
			took, err := s.timeLikes(ctx, generator, latencyRate, after(p99Durations*b.duration))
			if err != nil {
				return nil, err
			}
			f := cpu()
			f[""], f["p50"], f["count"] = took.percentile(99), took.percentile(50), float64(len(took))
			return f, s.verify(ctx, generator.Sent())
		})
	}}
}

// startPaced starts the site and warms it up for timeLikes. The warm-up ends at the rate that will be
// timed, so that the first likes are not timed in the wake of a burst.
func (s *site) startPaced(ctx context.Context, label string, likes []load.Action, perSecond int) (*load.Generator, error) {
	if err := s.start(ctx, label); err != nil {
		return nil, err
	}
	generator, err := s.warmUp(ctx, pacedConnections, min(len(likes)/6, 1000), likes)
	if err == nil {
		_, err = s.timeLikes(ctx, generator, perSecond, after(s.bench.duration/6))
	}
	return generator, err
}

// timeLikes sends likes at a steady rate until stop is closed, and returns the time from when each
// was due to the commit of its notification.
func (s *site) timeLikes(ctx context.Context, generator *load.Generator, perSecond int, stop <-chan struct{}) (delays, error) {
	if err := s.servers[0].Begin(); err != nil {
		return nil, err
	}
	sent, due, err := generator.Pace(ctx, perSecond, stop)
	if err != nil {
		return nil, err
	}
	stored, err := s.servers[0].Marks(len(sent))
	if err != nil {
		return nil, err
	}
	storedAt := map[[2]int64]time.Time{}
	for _, mark := range stored.Marks {
		storedAt[[2]int64{mark.Actor, mark.Entity}] = mark.At
	}
	took := make(delays, len(sent))
	for i, a := range sent {
		at, ok := storedAt[[2]int64{a.Actor, a.Post}]
		if !ok {
			return nil, fmt.Errorf("%w: user %d's like of post %d never arrived", errMismatch, a.Actor, a.Post)
		}
		took[i] = at.Sub(due[i])
	}
	slices.Sort(took)
	return took, nil
}

// delays are sorted.
type delays []time.Duration

// percentile returns milliseconds, by nearest rank.
func (d delays) percentile(p float64) float64 {
	if len(d) == 0 {
		return 0
	}
	return d[int(math.Ceil(p*float64(len(d))/100))-1].Seconds() * 1000
}

// after returns a channel that is closed once the duration has passed.
func after(duration time.Duration) <-chan struct{} {
	passed := make(chan struct{})
	time.AfterFunc(duration, func() { close(passed) })
	return passed
}
