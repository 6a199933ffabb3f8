// Package bench measures Tidings against the direct design, on the same MySQL, Kafka and
// Redis. docs/performance.md gives the method.
package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"tidings/bench/server"
)

// Execute runs the benchmark's command line, and exits if it fails.
func Execute() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := rootCommand().ExecuteContext(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "tidings-bench:", err)
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	var opts options
	var asJSON, details bool
	cmd := &cobra.Command{
		Use:   "tidings-bench [SCENARIO...]",
		Short: "Measure Tidings against the direct design",
		Long:  "Measure Tidings against the direct design, on the services that `scripts/services env` exports.\n\nScenarios, all of which run if none is named:",
		Args:  cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, names []string) error {
			results, err := measure(cmd, names, opts)
			switch {
			case len(results) == 0:
				return err
			case asJSON:
				return errors.Join(err, writeJSON(cmd.OutOrStdout(), results))
			default:
				return errors.Join(err, writeTable(cmd.OutOrStdout(), results, details))
			}
		},
		SilenceUsage: true, SilenceErrors: true, CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	for _, s := range scenarios() {
		cmd.Long += "\n  " + s.name
	}
	flags := cmd.Flags()
	flags.BoolVar(&asJSON, "json", false, "print an array of {scenario, ours, baseline, ratio, ...}")
	flags.BoolVar(&details, "details", false, "follow the table with CPU seconds and the other figures that --json holds")
	flags.IntVar(&opts.runs, "runs", 1, "report the median of this many runs")
	flags.Float64Var(&opts.scale, "scale", 1, "multiply the number of users, posts, events and recipients")
	flags.DurationVar(&opts.duration, "duration", 3*time.Second, "how long a timed load lasts, after a sixth of that to warm up")
	flags.StringVar(&opts.profiles, "profile", "", "write each server's CPU profile into this `directory`")
	flags.StringVar(&opts.against, "against", "", "compare reads with this other Tidings `binary`, in place of the direct design")
	flags.BoolVar(&opts.skip30, "skip-30", false, "leave out the baseline with 30 listeners")

	cmd.AddCommand(chartCommand(), &cobra.Command{
		Use: server.Command, Hidden: true, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return server.Main(cmd.Context(), os.Stdin, os.Stdout) },
	})
	return cmd
}

func measure(cmd *cobra.Command, names []string, opts options) ([]result, error) {
	if opts.runs < 1 || opts.duration <= 0 || !(opts.scale > 0 && opts.scale <= 100) {
		return nil, errors.New("--runs and --duration must be positive, and --scale above 0 and at most 100")
	}
	chosen, err := selectScenarios(names)
	if err != nil {
		return nil, err
	}
	if opts.against != "" {
		if chosen, err = againstBinary(chosen, len(names) > 0, opts.against); err != nil {
			return nil, err
		}
	}
	on, err := exportedServices()
	if err != nil {
		return nil, err
	}
	if opts.profiles != "" {
		if err := os.MkdirAll(opts.profiles, 0o750); err != nil {
			return nil, err
		}
	}
	return newBench(on, opts).run(cmd.Context(), chosen, cmd.ErrOrStderr())
}

// againstBinary keeps the scenarios that can run on another binary. The rest need to look inside the
// server, so naming one is an error.
func againstBinary(chosen []scenario, named bool, binary string) (kept []scenario, err error) {
	for _, s := range chosen {
		if s.reads {
			s.against = filepath.Base(binary)
			kept = append(kept, s)
		} else if named {
			return nil, fmt.Errorf("--against runs only the scenarios of reads, and %s is not one", s.name)
		}
	}
	return kept, nil
}
