package operate

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/errgroup"

	"tidings/internal/broker"
	"tidings/internal/store"
	"tidings/model"
)

// scrapeTimeout is well within the ten seconds that Prometheus allows by default.
const scrapeTimeout = 3 * time.Second

// gauges are the metrics that are asked for at each scrape. They describe the installation, so every
// process reports the same values. One that cannot be known is left out, since a zero would look healthy.
type gauges struct {
	*Operator
	all []*prometheus.Desc

	databaseUp, brokerUp, backlog, backlogAge, lag, jobs, jobsAge, remaining, pending, reported *prometheus.Desc
}

// Gauges returns the collector of the metrics that need the database or the broker.
func (o *Operator) Gauges() prometheus.Collector {
	g := &gauges{Operator: o}
	define := func(name, help string, labels ...string) *prometheus.Desc {
		desc := prometheus.NewDesc("tidings_"+name, help, labels, nil)
		g.all = append(g.all, desc)
		return desc
	}
	g.databaseUp = define("database_up", "Whether the database answered this scrape.")
	g.brokerUp = define("broker_up", "Whether the transport answered this scrape.")
	g.backlog = define("outbox_backlog_events", "Events that have yet to leave the outbox.")
	g.backlogAge = define("outbox_oldest_age_seconds", "Age of the oldest event that has yet to leave the outbox.")
	g.lag = define("group_lag_records", "Records that a listener's group has yet to acknowledge.", "group", "topic")
	g.jobs = define("jobs", "Jobs that are waiting, running, retrying or dead, counted up to 1,000.", "queue", "state")
	g.jobsAge = define("jobs_oldest_age_seconds", "Age of the oldest job that is not dead.", "queue")
	g.remaining = define("fanout_remaining_recipients", "About how many recipients the first 100 fan-outs have left.")
	g.pending = define("comments_pending", "Comments that await review, counted up to 1,000.")
	g.reported = define("comments_reported", "Comments that have reports which nobody has cleared, counted up to 1,000.")
	return g
}

func (g *gauges) Describe(descs chan<- *prometheus.Desc) {
	for _, desc := range g.all {
		descs <- desc
	}
}

// sink takes a scrape's values.
type sink chan<- prometheus.Metric

func (s sink) set(desc *prometheus.Desc, value int64, labels ...string) {
	s <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
}

// age is zero when nothing waits.
func (s sink) age(desc *prometheus.Desc, since model.Time, labels ...string) {
	var age time.Duration
	if since != 0 {
		age = max(time.Since(since.Std()), 0)
	}
	s <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, age.Seconds(), labels...)
}

func (s sink) up(desc *prometheus.Desc, err error) {
	if err == nil {
		s.set(desc, 1)
	} else {
		s.set(desc, 0)
	}
}

func (g *gauges) Collect(metrics chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	out := sink(metrics)
	var all sync.WaitGroup
	all.Go(func() { out.up(g.brokerUp, g.collectLag(ctx, out)) })
	all.Go(func() { out.up(g.databaseUp, g.collectOutbox(ctx, out)) })
	all.Go(func() { g.collectJobs(ctx, out) })
	all.Go(func() { g.collectReview(ctx, out) })
	all.Wait()
}

// collectLag asks only about the listeners' groups and topics. On a shared cluster the others have no
// bound, and their troubles are not ours.
func (g *gauges) collectLag(ctx context.Context, out sink) error {
	if err := g.ping(ctx); err != nil {
		return err
	}
	var all errgroup.Group
	for group, topics := range g.opts.Groups {
		all.Go(func() error {
			lags, err := g.opts.Transport.Lag(ctx, group, topics)
			if errors.Is(err, broker.ErrUnknownTopic) {
				return nil // The group's first member will make it.
			}
			if err != nil {
				return err
			}
			behind := map[string]int64{}
			for _, lag := range lags {
				behind[lag.Topic] += lag.Behind
			}
			for topic, records := range behind {
				out.set(g.lag, records, group, topic)
			}
			return nil
		})
	}
	return all.Wait()
}

func (g *gauges) collectOutbox(ctx context.Context, out sink) error {
	outbox, err := g.outbox(ctx)
	if err == nil {
		out.set(g.backlog, outbox.Backlog)
		out.age(g.backlogAge, outbox.OldestAt)
	}
	return err
}

func (g *gauges) collectJobs(ctx context.Context, out sink) {
	if queues, err := g.queues(ctx); err == nil {
		for _, q := range queues {
			for state, count := range map[string]int64{"waiting": q.Waiting, "running": q.Running, "retrying": q.Retrying, "dead": q.Dead} {
				out.set(g.jobs, count, q.Name, state)
			}
			out.age(g.jobsAge, q.OldestAt, q.Name)
		}
	}
	if remaining, _, err := g.opts.Inbox.FanoutRemaining(ctx); err == nil {
		out.set(g.remaining, remaining)
	}
}

func (g *gauges) collectReview(ctx context.Context, out sink) {
	var counts store.ReviewCounts
	err := g.opts.Store.View(ctx, func(tx *store.Tx) error {
		counts = tx.CountForReview()
		return nil
	})
	if err == nil {
		out.set(g.pending, counts.Pending)
		out.set(g.reported, counts.Reported)
	}
}
