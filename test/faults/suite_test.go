//go:build integration && linux

package faults

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/time/rate"
)

// campaign is one site, the faults that strike it, and its share of a long run.
type campaign struct {
	name   string
	site   func(t *testing.T) *site
	faults []fault

	longFaults  int
	longActions int64
	longRate    rate.Limit
	// longClients is large because each client waits for its answer. Few clients make small commits, in
	// which an action costs about twice the CPU time.
	longClients int
}

const (
	shortClients = 64
	// shortRate leaves time for the servers, and for the other tests, on a small machine that runs this under
	// the race detector.
	shortRate = 60
)

// TestFaults strikes each site with each of its faults alone. A long run then goes on with several at once.
func TestFaults(t *testing.T) {
	t.Parallel()
	campaigns := []campaign{
		{"Kafka", func(t *testing.T) *site { return newSite(t).withMySQL().withRedis().withKafka(3).start(2, 2) }, kafkaFaults(), 95, 600_000, 1600, 256},
		{"Redis", func(t *testing.T) *site { return newSite(t).withMySQL().withRedisTransport().start(2, 2) }, redisFaults(), 75, 280_000, 800, 256},
		{"SQLite", func(t *testing.T) *site { return newSite(t).start(1, 0) }, sqliteFaults(), 30, 120_000, 600, 128},
	}
	start, results := time.Now(), make([]result, len(campaigns))
	var running sync.WaitGroup
	for i, c := range campaigns {
		results[i] = result{name: c.name, recoveries: map[string][]time.Duration{}}
		running.Go(func() { t.Run(c.name, func(t *testing.T) { c.run(t, &results[i]) }) })
	}
	running.Wait()
	fmt.Printf("\nSeed %d, %s.\n\n%s\n", *seed, time.Since(start).Round(time.Second), report(results))
}

func (c campaign) run(t *testing.T, r *result) {
	s := c.site(t).withClientLinks()
	clients, pace := shortClients, rate.Limit(shortRate)
	if *long {
		clients, pace = c.longClients, c.longRate
	}
	crowd := newCrowd(s, clients, 4)
	crowd.roundTrip()
	stop := crowd.run(pace)

	for _, i := range s.random.Perm(len(c.faults)) {
		r.endure(crowd, c.faults[i])
	}
	for *long && r.faults < c.longFaults {
		r.endure(crowd, c.storm(s)...)
		for crowd.acked.Load() < c.longActions*int64(r.faults)/int64(c.longFaults) { // The actions keep step with the faults.
			crowd.progress(100)
		}
	}
	stop()
	r.actions, r.verdict = crowd.acked.Load(), crowd.verify()
}

// storm picks a fault for each target, or now and then one that takes them all.
func (c campaign) storm(s *site) []fault {
	chosen := map[target]fault{}
	for _, i := range s.random.Perm(len(c.faults)) {
		if f := c.faults[i]; f.target != onEverything {
			chosen[f.target] = f
		} else if len(chosen) == 0 {
			return []fault{f}
		}
	}
	return slices.SortedFunc(maps.Values(chosen), func(a, b fault) int { return cmp.Compare(a.target, b.target) })
}

type result struct {
	name       string
	faults     int
	actions    int64
	verdict    *verdict // nil unless the run reached its end
	recoveries map[string][]time.Duration
}

// endure strikes, holds the site to what it promises meanwhile, heals, and notes how long it took until
// new notifications reached inboxes on every partition. If delivery is to go on, that is counted from
// the strike and must happen before the healing. Otherwise it is counted from the healing.
func (r *result) endure(c *crowd, faults ...fault) {
	c.progress(50)
	var all fault
	var names []string
	var heals []func()
	struck := time.Now()
	for _, f := range faults {
		heals, names = append(heals, f.strike(c)), append(names, f.name)
		all.impact, all.lasts = max(all.impact, f.impact), max(all.lasts, f.lasts)
	}
	if all.name = names[0]; len(faults) > 1 {
		all.name, all.impact = "Several at once", max(all.impact, deliveryWaits)
	}
	over := time.After(all.lasts)

	var took time.Duration
	if all.impact <= deliveryWaits {
		c.ping()
	}
	if all.impact == deliveryGoesOn {
		c.awaitPings()
		took = time.Since(struck)
	}
	<-over
	for _, heal := range slices.Backward(heals) {
		heal()
	}
	healed, from := time.Now(), "start"
	if c.roundTrip(); all.impact != deliveryGoesOn {
		took, from = time.Since(healed), "end"
	}
	each(c.site.nodes(), (*node).start) // None may have ended by itself.

	row := all.name + " | " + from
	r.faults, r.recoveries[row] = r.faults+len(faults), append(r.recoveries[row], took)
	c.t.Logf("%s: %s: recovered in %.1f s (%d faults, %d actions)", r.name, strings.Join(names, " + "), took.Seconds(), r.faults, c.acked.Load())
}

// report writes the results as Markdown.
func report(results []result) string {
	var totals, times strings.Builder
	totals.WriteString("| Site | Faults | Acknowledged actions | Facts checked | Lost | Repeated | Wrong counts |\n|---|--:|--:|--:|--:|--:|--:|\n")
	times.WriteString("| Site | Fault | Counted from | Times | Median | Longest |\n|---|---|---|--:|--:|--:|\n")
	for _, r := range results {
		if v := r.verdict; v != nil {
			fmt.Fprintf(&totals, "| %s | %d | %d | %d | %d | %d | %d |\n", r.name, r.faults, r.actions, v.checked, len(v.lost), len(v.repeated), len(v.wrong))
		} else {
			fmt.Fprintf(&totals, "| %s | %d | not checked | | | | |\n", r.name, r.faults)
		}
		for _, row := range slices.Sorted(maps.Keys(r.recoveries)) {
			took := slices.Sorted(slices.Values(r.recoveries[row]))
			fmt.Fprintf(&times, "| %s | %s | %d | %.1f s | %.1f s |\n", r.name, row, len(took), took[len(took)/2].Seconds(), took[len(took)-1].Seconds())
		}
	}
	return totals.String() + "\n" + times.String()
}
