// Package metrics names every Prometheus instrument. Labels come only from routes, settings and
// registered listeners, never from users' input, so their number is bounded.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Metrics holds one process's instruments.
type Metrics struct {
	Registry *prometheus.Registry

	Requests      *prometheus.HistogramVec // method, route, status
	BatchSize     *prometheus.HistogramVec // stage
	DeliveryDelay prometheus.Histogram
	OpenStreams   prometheus.Gauge
	FanoutReached prometheus.Counter
	Resent        prometheus.Counter

	Consumed    *prometheus.CounterVec // group
	Duplicates  *prometheus.CounterVec // group, by
	Expired     *prometheus.CounterVec // group
	JobsDone    *prometheus.CounterVec // queue
	Retries     *prometheus.CounterVec // queue
	DeadLetters *prometheus.CounterVec // queue

	ChannelAttempts *prometheus.CounterVec // channel, outcome
}

// New returns the instruments on a registry of their own.
func New() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(prometheus.WrapRegistererWithPrefix("tidings_", registry))
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	return &Metrics{
		Registry: registry,
		Requests: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "request_duration_seconds", Help: "Time to answer an HTTP request.", Buckets: prometheus.ExponentialBuckets(0.001, 3, 10),
		}, []string{"method", "route", "status"}),
		BatchSize: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "batch_size", Help: "Actions in a commit, or records in a group's batch.", Buckets: prometheus.ExponentialBuckets(1, 4, 8),
		}, []string{"stage"}),
		DeliveryDelay: with.NewHistogram(prometheus.HistogramOpts{
			Name: "delivery_delay_seconds", Help: "Time from an action to its notification being stored.", Buckets: prometheus.ExponentialBuckets(0.002, 3, 12),
		}),
		OpenStreams:   with.NewGauge(prometheus.GaugeOpts{Name: "open_streams", Help: "Live streams open now."}),
		FanoutReached: with.NewCounter(prometheus.CounterOpts{Name: "fanout_recipients_total", Help: "Recipients that fan-outs have reached."}),
		Resent:        with.NewCounter(prometheus.CounterOpts{Name: "outbox_resent_total", Help: "Events that did not reach the inbox, and were sent again."}),
		Consumed:      counter("consumed_total", "Records that a group has acknowledged.", "group"),
		Duplicates:    counter("duplicates_skipped_total", "Repeats skipped, by the cache or by the database.", "group", "by"),
		Expired:       counter("expired_total", "Records that the broker dropped before the group read them.", "group"),
		JobsDone:      counter("jobs_done_total", "Jobs finished.", "queue"),
		Retries:       counter("retries_total", "Failures that will be tried again.", "queue"),
		DeadLetters:   counter("dead_letters_total", "Dead letters made.", "queue"),

		ChannelAttempts: counter("channel_attempts_total", "Tries to send through a channel: sent, skipped, refused or failed.", "channel", "outcome"),
	}
}
