package bench

import (
	"context"
	"errors"
	"time"

	"tidings/bench/direct"
	"tidings/bench/load"
)

// bystanderRate is the likes a second whose delay shows what a fan-out does to the rest of the forum.
const bystanderRate = 100

func fanOutScenario() scenario {
	return scenario{name: "fan-out", unit: perSecond, against: "one insert a recipient, sampled", run: func(ctx context.Context, b *bench) (figures, error) {
		forum := b.forum()
		forum.Users = int64(b.scaled(1_000_000))
		f, err := b.compare(ctx, "fan-out", forum, []side{{"ours", tidings}}, func(s *site) (figures, error) { return fanOut(ctx, s) })
		if err != nil {
			return nil, err
		}
		sample, err := b.onSite(ctx, baseline, load.Forum{}, func(s *site) (figures, error) {
			told, took, err := direct.Announce(ctx, s.spec.Config.MySQLDSN, forum.Users, b.duration)
			if err != nil {
				return nil, err
			}
			return figures{}.withRate(int(told), took), s.verifyAnnounced(ctx, told)
		})
		f.add("baseline", sample)
		return f, err
	}}
}

// fanOut times an announcement to everyone, and ordinary likes before it and during it.
func fanOut(ctx context.Context, s *site) (figures, error) {
	generator, err := s.startPaced(ctx, "fan-out", s.forum.Plan(s.bench.scaled(50_000), load.Mix{}), bystanderRate)
	if err != nil {
		return nil, err
	}
	f, took, err := s.timeBesideLikes(ctx, generator, func() error { return s.announce(ctx) })
	if err != nil {
		return nil, err
	}
	f = f.withRate(int(s.forum.Users), took)
	if _, peak, err := residentMegabytes(s.servers[0].PID); err == nil {
		f["peakResidentMB"] = peak
	}
	return f, errors.Join(s.verifyAnnounced(ctx, s.forum.Users), s.verify(ctx, generator.Sent()))
}

// timeBesideLikes times some work. Its figures are the CPU used, and the p99 of likes before and during the work.
func (s *site) timeBesideLikes(ctx context.Context, generator *load.Generator, work func() error) (figures, time.Duration, error) {
	idle, err := s.timeLikes(ctx, generator, bystanderRate, after(p99Durations*s.bench.duration))
	if err != nil {
		return nil, 0, err
	}

	var took time.Duration
	var workErr error
	cpu, done := s.meterCPU(), make(chan struct{})
	go func() {
		defer close(done)
		began := time.Now()
		workErr = work()
		took = time.Since(began)
	}()
	busy, err := s.timeLikes(ctx, generator, bystanderRate, done)
	<-done
	if err := errors.Join(err, workErr); err != nil {
		return nil, 0, err
	}

	f := cpu()
	f["likeP99Ms.idle"], f["likeP99Ms.during"] = idle.percentile(99), busy.percentile(99)
	f["likeP99Ms.duringOverIdle"] = busy.percentile(99) / idle.percentile(99)
	return f, took, nil
}
