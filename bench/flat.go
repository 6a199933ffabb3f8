package bench

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"tidings/bench/flat"
	"tidings/bench/load"
)

const (
	againstTarget = "the target"
	flatTarget    = 1.5
)

// flatCommands are those whose work does not depend on how much is stored.
var flatCommands = [][]string{
	{"migrate"},
	{"token", "1"},
	{"topics"},
	{"groups"},
	{"dead", "list"},
	{"dead", "show", "1"},
	{"send", `{"topic":"follow","userId":3,"entityType":3,"entityId":4,"entityUserId":4}`},
}

func flatScenarios() []scenario {
	return []scenario{flatScenario("flat", tidings), flatScenario("flat-sqlite", tidingsSQLite)}
}

func flatScenario(name string, d design) scenario {
	return scenario{name: name, unit: "large/small, worst", against: againstTarget, lowerIsBetter: true, run: func(ctx context.Context, b *bench) (figures, error) {
		return b.onSite(ctx, d, load.Forum{}, func(small *site) (figures, error) {
			return b.onSite(ctx, d, load.Forum{}, func(large *site) (figures, error) {
				return compareSizes(ctx, name, [2]*site{small, large})
			})
		})
	}}
}

// compareSizes seeds a small site and a large one, and times the tour and the commands on both.
func compareSizes(ctx context.Context, label string, sites [2]*site) (figures, error) {
	b, began := sites[0].bench, time.Now()
	var tours [2][]flat.Stop
	var visitors [2]*flat.Visitor
	for i, size := range []flat.Size{flat.Small(), flat.Large(b.scale)} {
		var err error
		if visitors[i], err = sites[i].openForTour(ctx, label+"."+[]string{"small", "large"}[i], size); err != nil {
			return nil, err
		}
		tours[i] = size.Tour()
	}
	f := figures{"baseline": flatTarget, "seedSeconds": time.Since(began).Seconds()}

	binary, err := sites[0].buildTidings(ctx)
	if err != nil {
		return nil, err
	}
	// An odd number, so that the median is a sample: 21 by default.
	rounds := int(b.duration/(300*time.Millisecond))*2 + 1
	for _, args := range flatCommands {
		name := "tidings " + strings.Join(slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg[0] == '{' }), " ")
		err := f.interleave(name, rounds/2|1, func(side int) (time.Duration, error) {
			began := time.Now()
			if out, err := sites[side].command(ctx, binary, args...).CombinedOutput(); err != nil {
				return 0, fmt.Errorf("%s: %w: %s", name, err, out)
			}
			return time.Since(began), nil
		})
		if err != nil {
			return nil, err
		}
	}
	for i, stop := range tours[0] {
		err := f.interleave(stop.Name(), rounds, func(side int) (time.Duration, error) { return visitors[side].Visit(ctx, tours[side][i]) })
		if err != nil {
			return nil, err
		}
	}
	return f, nil
}

func (s *site) openForTour(ctx context.Context, label string, size flat.Size) (*flat.Visitor, error) {
	v := &flat.Visitor{DB: flat.Database{DB: s.db, SQLite: s.sqlite}, ServiceKey: s.spec.Config.ServiceKey[0], Client: &http.Client{}}
	if err := flat.Seed(ctx, v.DB, size); err != nil {
		return nil, err
	}
	if err := v.HoldTasks(ctx); err != nil {
		return nil, err
	}
	s.spec.Config.CacheMB = 0 // The tour changes rows by SQL, and a cache would hide a query that grows.
	if err := s.start(ctx, label); err != nil {
		return nil, err
	}
	v.URL = "http://" + s.servers[0].Addr
	return v, nil
}

// interleave times the small side and the large in turn, after a round to warm up, and files the ratio
// of their medians. The worst ratio is the main figure.
//
// A visit can take longer just after another to the same side, so each sample is the mean of one that
// follows its own side and one that follows the other.
func (f figures) interleave(name string, rounds int, visit func(side int) (time.Duration, error)) error {
	var took [2]delays
	for round := range rounds + 1 {
		var sample [2]time.Duration
		for _, side := range []int{0, 1, 1, 0} {
			one, err := visit(side)
			if err != nil {
				return err
			}
			sample[side] += one / 2
		}
		if round > 0 {
			took[0], took[1] = append(took[0], sample[0]), append(took[1], sample[1])
		}
	}
	slices.Sort(took[0])
	slices.Sort(took[1])
	small, large := took[0].percentile(50), took[1].percentile(50)
	f["smallMs."+name], f["largeMs."+name] = small, large
	f["ratio."+name], f["ours"] = large/small, max(f["ours"], large/small)
	return nil
}
