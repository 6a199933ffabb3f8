package bench

import (
	"context"
	"slices"
	"time"

	"tidings/bench/direct"
	"tidings/bench/load"
	"tidings/event"
)

// readLoad is a closed loop of the requests that pages make.
type readLoad struct {
	name    string
	clients int
	traffic load.Traffic
}

// readSite is a forum with a past. It takes long to make, so its loads share it, in order.
type readSite struct {
	name  string
	ours  design
	loads []readLoad
	// large selects the forum of 500,000 users.
	large bool
}

var visit = load.Traffic{load.Summary: 35, load.Thread: 27, load.Feed: 18, load.Inbox: 7, load.Profile: 5, load.Seen: 3, load.NoPage: 5}

func readScenarios() (all []scenario) {
	only := func(page load.Page) (traffic load.Traffic) {
		traffic[page] = 100
		return traffic
	}
	for _, r := range []readSite{
		{name: "usual", ours: tidings, loads: []readLoad{
			{"summary", 64, only(load.Summary)},
			{"inbox", 64, only(load.Inbox)},
			{"thread", 64, only(load.Thread)},
			{"feed", 64, only(load.Feed)},
			{"visit", 64, visit},
			{"seen", 64, only(load.Seen)},
		}},
		{name: "sqlite", ours: tidingsSQLite, loads: []readLoad{{"inbox-sqlite", 64, only(load.Inbox)}, {"visit-sqlite", 64, visit}}},
		{name: "redis", ours: tidingsRedis, loads: []readLoad{{"visit-redis", 64, visit}}},
		{name: "large", ours: tidings, large: true, loads: []readLoad{
			{"summary-large", 64, only(load.Summary)},
			{"inbox-large", 64, only(load.Inbox)},
			{"lone-read", 1, load.Traffic{load.Summary: 50, load.Inbox: 50}},
		}},
	} {
		for _, l := range r.loads {
			all = append(all, scenario{name: l.name, unit: perSecond, against: againstDirect, reads: true, run: func(ctx context.Context, b *bench) (figures, error) {
				return r.run(ctx, b, l)
			}})
		}
	}
	return all
}

// run returns the figures of one load. The first call of a pass measures all the chosen ones.
func (r readSite) run(ctx context.Context, b *bench, wanted readLoad) (figures, error) {
	other := baseline
	if b.against != "" {
		other = r.ours
		other.name, other.binary = "other-"+other.name, b.against
	}
	forum := load.Forum{Users: int64(b.scaled(5000)), Posts: int64(b.scaled(2000)), Comments: true}
	if r.large {
		forum.Users, forum.Posts = int64(b.scaled(500_000)), int64(b.scaled(50_000))
	}
	all, err := b.compare(ctx, r.name, forum, []side{{"ours", r.ours}, {"baseline", other}}, func(s *site) (figures, error) { return r.measure(ctx, s) })
	f := figures{}
	for _, side := range []string{"ours", "baseline"} {
		f.add(side, all.under(side+"."+wanted.name))
	}
	return f, err
}

func (r readSite) measure(ctx context.Context, s *site) (figures, error) {
	// No load goes faster than this, so no plan ends before its time.
	const mostPerSecond = 50_000
	size := int(3 * s.bench.duration.Seconds() * mostPerSecond)
	var history, actions []load.Action
	if !r.large {
		past := s.bench.scaled(150_000)
		plan := s.forum.Plan(past+size/10, mixedActions)
		past = min(past, len(plan)*9/10) // A tiny forum runs out of new actions.
		history, actions = plan[:past], plan[past:]
	}
	s.spec.Config.WriteRate, s.spec.Reads = 0, true // The history takes seconds, which for one user is too fast.
	if s.isBaseline() {
		if _, err := s.db.ExecContext(ctx, direct.ReadSchema); err != nil {
			return nil, err
		}
	}
	if r.large {
		if err := s.seedInboxes(ctx); err != nil {
			return nil, err
		}
	}
	if err := s.start(ctx, r.name, event.Comment, event.Follow); err != nil {
		return nil, err
	}
	if err := s.addHistory(ctx, history); err != nil {
		return nil, err
	}

	all := figures{}
	for _, l := range r.loads {
		if !slices.Contains(s.bench.chosen, l.name) {
			continue
		}
		f, err := l.measure(ctx, s, s.forum.Visits(size, l.traffic, actions))
		if err != nil {
			return nil, err
		}
		all.add(l.name, f)
	}
	return all, nil
}

// measure warms up for twice as long as it then times. The clock stops once the actions have been delivered.
func (l readLoad) measure(ctx context.Context, s *site, plan []load.Action) (figures, error) {
	generator, err := s.dial(ctx, l.clients, plan)
	if err != nil {
		return nil, err
	}
	send := func(duration time.Duration, limit int) ([]load.Action, error) {
		sent, err := generator.Saturate(ctx, duration, limit)
		if err != nil {
			return nil, err
		}
		return sent, s.settle(ctx, sent)
	}
	if _, err := send(2*s.bench.duration, len(plan)*2/3); err != nil {
		return nil, err
	}
	if err := s.profileAs(l.name); err != nil {
		return nil, err
	}
	cpu, began, received := s.meterCPU(), time.Now(), generator.Received()
	sent, err := send(s.bench.duration, len(plan))
	if err != nil {
		return nil, err
	}
	f := cpu().withRate(len(sent), time.Since(began))
	f["replyBytes"] = float64(generator.Received()-received) / float64(len(sent))
	return f, s.profileAs("between-loads")
}
