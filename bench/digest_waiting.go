package bench

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"tidings/bench/load"
	"tidings/internal/wait"
	"tidings/model"
)

func waitingDigestScenario() scenario {
	const unit, against = "rows read", "the same time and polls with no digest waiting"
	return scenario{name: "waiting-digests", unit: unit, against: against, lowerIsBetter: true, run: func(ctx context.Context, b *bench) (figures, error) {
		return b.onSite(ctx, tidings, load.Forum{Users: int64(b.scaled(1_000_000))}, func(s *site) (figures, error) { return waitForDigests(ctx, s) })
	}}
}

// waitForDigests measures a site at rest, before and after every user has a daily digest waiting.
func waitForDigests(ctx context.Context, s *site) (figures, error) {
	mails, err := s.turnMailOn(ctx, model.DigestDaily)
	if err != nil {
		return nil, err
	}
	// It is noon in this zone, so no digest falls due during the run. The signs of these names are reversed.
	s.spec.Config.TimeZone = fmt.Sprintf("Etc/GMT%+d", time.Now().UTC().Hour()-12)
	if err := s.start(ctx, "waiting-digests"); err != nil {
		return nil, err
	}
	before, err := s.measureAtRest(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.announce(ctx); err != nil {
		return nil, err
	}
	waiting, err := s.measureAtRest(ctx)
	if err != nil {
		return nil, err
	}

	f := figures{}
	f.add("baseline", before)
	f.add("ours", waiting)
	if early, _ := mails.counts(); early > 0 {
		return nil, fmt.Errorf("%w: %d digests were sent before they were due", errMismatch, early)
	}
	query := fmt.Sprintf("SELECT COUNT(*), COUNT(DISTINCT order_key), 0, 0 FROM jobs WHERE state = %d", model.JobScheduled)
	return f, s.expect(ctx, "the waiting digests, and their users", query, rows{{s.forum.Users, s.forum.Users}: 1})
}

// measureAtRest counts the rows that MySQL reads, and the CPU used, while only the console is open.
func (s *site) measureAtRest(ctx context.Context) (figures, error) {
	const polls = 10
	wait.Pause(ctx, s.bench.duration) // What came before has time to end.
	rowsRead := func() (count float64, err error) {
		err = s.db.QueryRowContext(ctx, "SHOW GLOBAL STATUS LIKE 'Innodb_rows_read'").Scan(new(string), &count)
		return count, err
	}
	cpu := s.meterCPU()
	first, err := rowsRead()
	var polling time.Duration
	for i := 0; i < polls && err == nil; i++ {
		began := time.Now()
		err = s.call(ctx, http.MethodGet, "/admin/overview", "", new(any))
		polling += time.Since(began)
		wait.Pause(ctx, s.bench.duration/3)
	}
	last, lastErr := rowsRead()
	f := cpu()
	f[""], f["overviewMs"] = last-first, polling.Seconds()*1000/polls
	return f, errors.Join(err, lastErr)
}
