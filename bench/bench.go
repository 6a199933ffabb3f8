package bench

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"tidings/bench/load"
	"tidings/handler/token"
	"tidings/internal/slicesx"
	"tidings/model"
)

// scenario is one comparison. To add one, write its run in a file of its own and list it in scenarios.
type scenario struct {
	name string
	unit string
	// against says what the baseline figure is of.
	against string
	// lowerIsBetter turns the ratio over, so that a higher one is always better.
	lowerIsBetter bool
	// reads is true for a scenario that --against can run.
	reads bool
	// run measures once. Its figures hold "ours" and "baseline", and any others become details.
	run func(ctx context.Context, b *bench) (figures, error)
}

func scenarios() []scenario {
	return slices.Concat(readScenarios(), writeScenarios(), []scenario{
		smallPoolScenario(),
		drainScenario(),
		latencyScenario(),
		slowListenerScenario(),
		massSendScenario(),
		fanOutScenario(),
		digestScenario(),
		waitingDigestScenario(),
	}, memoryScenarios(), flatScenarios())
}

// selectScenarios returns all of them for no names.
func selectScenarios(names []string) ([]scenario, error) {
	all := scenarios()
	if len(names) == 0 {
		return all, nil
	}
	var known []string
	for _, s := range all {
		known = append(known, s.name)
	}
	var chosen []scenario
	for _, name := range names {
		i := slices.Index(known, name)
		if i < 0 {
			return nil, fmt.Errorf("there is no scenario %q: choose from %s", name, strings.Join(known, ", "))
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}

// figures are measurements by name. The name of one side's main figure is empty.
type figures map[string]float64

// add files one side's figures under its name: "ours", "ours.cpuSeconds.server" and so on.
func (f figures) add(side string, measured figures) {
	for name, value := range measured {
		f[strings.TrimSuffix(side+"."+name, ".")] = value
	}
}

// under returns the figures that add filed under a name.
func (f figures) under(name string) figures {
	found := figures{}
	for key, value := range f {
		if rest, ok := strings.CutPrefix(key+".", name+"."); ok {
			found[strings.TrimSuffix(rest, ".")] = value
		}
	}
	return found
}

// options are the flags that shape a measurement.
type options struct {
	runs     int
	scale    float64
	duration time.Duration
	profiles string
	// skip30 leaves out the baseline's 30-listener form.
	skip30 bool
	// against, if set, is a Tidings binary that takes the baseline's place.
	against string
}

// bench is what the scenarios share.
type bench struct {
	options
	services  services
	pids      map[string][]int
	jwtSecret string
	// tokens is indexed by user id.
	tokens []string
	// chosen names the scenarios of this run.
	chosen []string
	// measured holds this pass's measurements, so scenarios that share a side take it once.
	measured map[string]figures
}

func newBench(on services, opts options) *bench {
	return &bench{options: opts, services: on, pids: findProcesses(on.addrs), jwtSecret: newSecret()}
}

// run makes whole passes over the scenarios, so a slow spell of the machine spoils one run of
// several and not every run of one. After a failure it still returns what was measured.
func (b *bench) run(ctx context.Context, chosen []scenario, progress io.Writer) (results []result, err error) {
	b.chosen = slicesx.Map(chosen, func(s scenario) string { return s.name })
	runs := make([][]figures, len(chosen))
	defer func() {
		for i, s := range chosen {
			if len(runs[i]) > 0 {
				results = append(results, summarize(s, runs[i]))
			}
		}
	}()
	for pass := range b.runs {
		b.measured = map[string]figures{}
		for i, s := range chosen {
			began := time.Now()
			f, err := s.run(ctx, b)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", s.name, err)
			}
			runs[i] = append(runs[i], f)
			fmt.Fprintf(progress, "run %d of %d, %s: %s against %s %s (took %.0f s)\n",
				pass+1, b.runs, s.name, number(f["ours"]), number(f["baseline"]), s.unit, time.Since(began).Seconds())
		}
	}
	return nil, nil
}

// side is a design in its part in a comparison.
type side struct {
	name string
	design
}

// againstDirect is the usual comparison.
func (b *bench) againstDirect() []side {
	sides := []side{{"ours", tidings}, {"baseline", baseline}}
	if !b.skip30 {
		sides = append(sides, side{"baseline30", baseline30})
	}
	return sides
}

// compare measures the sides in turn, each on a fresh site. The label names the workload.
func (b *bench) compare(ctx context.Context, label string, forum load.Forum, sides []side, measure func(s *site) (figures, error)) (figures, error) {
	all := figures{}
	for _, side := range sides {
		key := label + " " + side.design.name
		if b.measured[key] == nil {
			measured, err := b.onSite(ctx, side.design, forum, measure)
			if err != nil {
				return nil, err
			}
			b.measured[key] = measured
		}
		all.add(side.name, b.measured[key])
	}
	return all, nil
}

// scaled applies --scale to a size, down to a floor under which no scenario makes sense.
func (b *bench) scaled(size int) int { return max(int(float64(size)*b.scale), min(size, 50)) }

// forum returns the usual forum: 10,000 posts, and enough users that none meets the rate limit.
func (b *bench) forum() load.Forum {
	return load.Forum{Users: int64(b.scaled(30_000)), Posts: int64(b.scaled(10_000))}
}

// tokensFor signs a token for each of the plan's users who has none yet.
func (b *bench) tokensFor(plan []load.Action) (_ []string, err error) {
	keys, expires := token.NewKeys([]string{b.jwtSecret}), time.Now().Add(24*time.Hour)
	for _, a := range plan {
		if missing := int(a.Actor) + 1 - len(b.tokens); missing > 0 {
			b.tokens = append(b.tokens, make([]string, missing)...)
		}
		if b.tokens[a.Actor] == "" {
			if b.tokens[a.Actor], err = keys.Sign(model.ID(a.Actor), token.API, expires); err != nil {
				return nil, err
			}
		}
	}
	return b.tokens, nil
}
