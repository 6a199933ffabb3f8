package bench

import (
	"context"
	"slices"
	"time"

	"tidings/bench/load"
	"tidings/event"
)

const (
	perSecond     = "a second"
	againstDirect = "the direct design"
)

var mixedActions = load.Mix{Comments: 15, Replies: 10, Follows: 10}

// workload is a closed loop of writes.
type workload struct {
	name    string
	clients int
	mix     load.Mix
	onePost bool
}

// writeScenarios runs each workload against the baseline, with no settings, on Redis Streams and on two instances.
func writeScenarios() []scenario {
	var usual, sqlite, redis, twoAPI []scenario
	for _, w := range []workload{
		{name: "likes-64", clients: 64},
		{name: "likes-256", clients: 256},
		{name: "mixed-256", clients: 256, mix: mixedActions},
		{name: "hot-post", clients: 256, onePost: true},
		{name: "lone-write", clients: 1},
	} {
		usual = append(usual, w.scenario("", againstDirect, (*bench).againstDirect))
		sqlite = append(sqlite, w.scenario("-sqlite", againstDirect+" on MySQL", func(*bench) []side {
			return []side{{"ours", tidingsSQLite}, {"baseline", baseline}}
		}))
		redis = append(redis, w.scenario("-redis", againstDirect+" on Kafka", func(*bench) []side {
			return []side{{"ours", tidingsRedis}, {"baseline", baseline}}
		}))
		if w.clients > 1 {
			twoAPI = append(twoAPI, w.scenario("-two-api", "one instance", func(*bench) []side {
				return []side{{"ours", tidingsTwoAPI}, {"baseline", tidings}}
			}))
		}
	}
	return slices.Concat(usual, sqlite, redis, twoAPI)
}

func (w workload) scenario(suffix, against string, sides func(*bench) []side) scenario {
	return scenario{name: w.name + suffix, unit: perSecond, against: against, run: func(ctx context.Context, b *bench) (figures, error) {
		forum := b.forum()
		forum.Comments = w.mix.Replies > 0
		if w.onePost {
			forum.Users, forum.Posts = int64(b.scaled(80_000)), 1
		}
		plan := forum.Plan(b.scaled(200_000), w.mix)
		return b.compare(ctx, w.name, forum, sides(b), func(s *site) (figures, error) { return w.measure(ctx, s, plan, b.duration) })
	}}
}

// measure times from the first request to the commit of the last notification.
func (w workload) measure(ctx context.Context, s *site, plan []load.Action, duration time.Duration) (figures, error) {
	var topics []string
	if w.mix != (load.Mix{}) {
		topics = []string{event.Comment, event.Follow}
	}
	if err := s.start(ctx, w.name, topics...); err != nil {
		return nil, err
	}
	generator, err := s.warmUp(ctx, w.clients, len(plan)/6, plan)
	if err != nil {
		return nil, err
	}

	cpu, began := s.meterCPU(), time.Now()
	sent, err := generator.Saturate(ctx, duration, len(plan))
	if err != nil {
		return nil, err
	}
	answered := time.Since(began)
	stored, err := s.servers[0].Await(len(sent))
	if err != nil {
		return nil, err
	}
	f := cpu().withRate(len(sent), stored.Last.Sub(began))
	f["answeredPerSecond"] = float64(len(sent)) / answered.Seconds()
	return f, s.verify(ctx, generator.Sent())
}

// withRate makes the main figure a rate, and keeps what it was worked out from.
func (f figures) withRate(count int, took time.Duration) figures {
	f[""], f["count"], f["seconds"] = float64(count)/took.Seconds(), float64(count), took.Seconds()
	return f
}
