package bench

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
)

// result is a scenario's row. Each figure is the median of its runs, and each ratio is of medians.
type result struct {
	Scenario   string  `json:"scenario"`
	Ours       float64 `json:"ours"`
	Baseline   float64 `json:"baseline"`
	Ratio      float64 `json:"ratio"`
	Baseline30 float64 `json:"baseline30,omitempty"`
	Ratio30    float64 `json:"ratio30,omitempty"`
	Unit       string  `json:"unit"`
	Against    string  `json:"against"`
	// Runs holds ours and the baseline's figure from each run, which shows the spread.
	Runs    [][2]float64 `json:"runs"`
	Details figures      `json:"details"`
}

func summarize(s scenario, runs []figures) result {
	r := result{Scenario: s.name, Unit: s.unit, Against: s.against, Details: figures{}}
	samples := map[string][]float64{}
	for _, run := range runs {
		r.Runs = append(r.Runs, [2]float64{round(run["ours"]), round(run["baseline"])})
		for name, value := range run {
			samples[name] = append(samples[name], value)
		}
	}
	for name, values := range samples {
		slices.Sort(values)
		r.Details[name] = round((values[(len(values)-1)/2] + values[len(values)/2]) / 2)
	}
	take := func(name string) float64 {
		defer delete(r.Details, name)
		return r.Details[name]
	}
	ratio := func(baseline float64) float64 {
		switch {
		case baseline == 0 || r.Ours == 0:
			return 0
		case s.lowerIsBetter:
			return round(baseline / r.Ours)
		default:
			return round(r.Ours / baseline)
		}
	}
	r.Ours, r.Baseline, r.Baseline30 = take("ours"), take("baseline"), take("baseline30")
	r.Ratio, r.Ratio30 = ratio(r.Baseline), ratio(r.Baseline30)
	return r
}

func round(value float64) float64 { return math.Round(value*1000) / 1000 }

// number writes a figure with the digits that mean something, and a missing one as a dash.
func number(value float64) string {
	switch {
	case value == 0:
		return "-"
	case value >= 100:
		return strconv.FormatFloat(value, 'f', 0, 64)
	default:
		return strconv.FormatFloat(value, 'g', 3, 64)
	}
}

func writeJSON(out io.Writer, results []result) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(results)
}

func writeTable(out io.Writer, results []result, details bool) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SCENARIO\tOURS\tBASELINE\tRATIO\t30 LISTENERS\tRATIO\tUNIT\tBASELINE IS")
	for _, r := range results {
		fmt.Fprintln(table, strings.Join([]string{
			r.Scenario, number(r.Ours), number(r.Baseline), number(r.Ratio), number(r.Baseline30), number(r.Ratio30), r.Unit, r.Against,
		}, "\t"))
	}
	for _, r := range results {
		if details {
			fmt.Fprintf(table, "\n%s\n", r.Scenario)
			for _, name := range slices.Sorted(maps.Keys(r.Details)) {
				fmt.Fprintf(table, "  %s\t%v\n", name, r.Details[name])
			}
		}
	}
	return table.Flush()
}
