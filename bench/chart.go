package bench

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// headlines are the scenarios in the chart. They share a unit, so they can share an axis.
var headlines = []struct{ scenario, caption string }{
	{"visit", "A forum's mixed traffic"},
	{"inbox", "Reading an inbox"},
	{"thread", "Reading a thread"},
	{"likes-256", "Likes, 256 clients"},
	{"mixed-256", "Mixed writes"},
	{"drain", "Draining a backlog"},
	{"lone-write", "Likes, one client"},
}

// Mid-tones on no background stay readable on white and on near-black alike.
const ink = "#737d8a"

var series = []struct {
	name, fill string
	value      func(r result) float64
}{
	{"Tidings", "#2f7de1", func(r result) float64 { return r.Ours }},
	{"Direct design, 3 listeners", "#6e7681", func(r result) float64 { return r.Baseline }},
	{"Direct design, 30 listeners", "#aab2bd", func(r result) float64 { return r.Baseline30 }},
}

func chartCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "chart RESULTS.json",
		Short: "Print an SVG bar chart of the headline results that --json wrote",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			text, err := os.ReadFile(args[0])
			if err != nil {
				return err
			}
			var results []result
			if err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &results); err != nil {
				return fmt.Errorf("%s is not the UTF-8 output of --json: %w", args[0], err)
			}
			return writeChart(cmd.OutOrStdout(), results)
		},
	}
}

func writeChart(out io.Writer, results []result) error {
	const width, left, longest, top, barStep, groupStep = 760, 190, 450, 62, 15, 58
	var shown []result
	var most float64
	for _, h := range headlines {
		if i := slices.IndexFunc(results, func(r result) bool { return r.Scenario == h.scenario }); i >= 0 {
			r := results[i]
			r.Scenario = h.caption
			shown, most = append(shown, r), max(most, r.Ours, r.Baseline, r.Baseline30)
		}
	}
	if most == 0 {
		return errors.New("the results hold none of the headline scenarios, such as likes-256 or drain")
	}

	var svg strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	line(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" width="%[1]d" height="%[2]d" role="img" font-family="system-ui, sans-serif" font-size="13" fill="%s">`,
		width, top+groupStep*len(shown)+14, ink)
	line(`<title>Requests a second, for Tidings and the direct design</title>`)
	line(`<text x="%d" y="18" font-size="15" font-weight="600">Requests a second, with the notifications of writes stored</text>`, left)
	x := left
	for _, s := range series {
		if !slices.ContainsFunc(shown, func(r result) bool { return s.value(r) > 0 }) {
			continue
		}
		line(`<rect x="%d" y="32" width="11" height="11" rx="2" fill="%s"/><text x="%d" y="42">%s</text>`, x, s.fill, x+16, s.name)
		x += 36 + 7*len(s.name)
	}
	for group, r := range shown {
		y := top + groupStep*group
		line(`<text x="%d" y="%d" text-anchor="end" font-weight="600">%s</text>`, left-12, y+26, r.Scenario)
		for i, s := range series {
			value := s.value(r)
			if value <= 0 {
				continue
			}
			label, length := number(value), longest*value/most
			if i == 0 && r.Ratio > 0 {
				label += fmt.Sprintf(`<tspan dx="8" font-weight="700" fill="%s">%.1f×</tspan>`, s.fill, r.Ratio)
			}
			line(`<rect x="%d" y="%d" width="%.1f" height="12" rx="2" fill="%s"/><text x="%.1f" y="%d" font-size="12">%s</text>`,
				left, y+barStep*i, length, s.fill, left+length+6, y+barStep*i+10, label)
		}
	}
	line(`<text x="%d" y="%d" font-size="12">The ratios are to the direct design with 3 listeners.</text>`, left, top+groupStep*len(shown)+6)
	line(`</svg>`)
	_, err := io.WriteString(out, svg.String())
	return err
}
