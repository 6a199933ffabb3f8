package wiring

import (
	"github.com/prometheus/client_golang/prometheus"
)

// cacheMetrics reads the store's own counts, so that a read pays nothing more for them.
func (s *Stack) cacheMetrics() []prometheus.Collector {
	reads := func(result string, count func() uint64) prometheus.Collector {
		return prometheus.NewCounterFunc(prometheus.CounterOpts{
			Name: "tidings_cache_reads_total", Help: "Reads answered from the cache alone (hit), and the others (miss).",
			ConstLabels: prometheus.Labels{"result": result},
		}, func() float64 { return float64(count()) })
	}
	return []prometheus.Collector{
		reads("hit", func() uint64 { return s.Store.CacheStats().Hits }),
		reads("miss", func() uint64 { return s.Store.CacheStats().Misses }),
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "tidings_cache_bytes", Help: "Estimated size of what the cache holds."},
			func() float64 { return float64(s.Store.CacheStats().Bytes) }),
	}
}
