package cmd

import (
	"context"
	"errors"
	"log/slog"

	"github.com/spf13/cobra"

	"tidings/configs"
	"tidings/internal/wiring"
	"tidings/service/upkeep/operate"
)

type (
	runFunc      = func(cmd *cobra.Command, args []string) error
	operatorFunc = func(cmd *cobra.Command, args []string, op *operate.Operator) error
	stackFunc    = func(cmd *cobra.Command, args []string, stack *wiring.Stack) error
)

type optionsKey struct{}

// withOptions passes the program's options to whichever command runs.
func withOptions(ctx context.Context, opts ...wiring.Option) context.Context {
	return context.WithValue(ctx, optionsKey{}, opts)
}

func optionsOf(cmd *cobra.Command) []wiring.Option {
	opts, _ := cmd.Context().Value(optionsKey{}).([]wiring.Option)
	return opts
}

func settings(cmd *cobra.Command) (configs.Config, *slog.Logger, error) {
	cfg, err := configs.Load(cmd.Flags())
	if err != nil {
		return cfg, nil, err
	}
	logger, err := wiring.NewLogger(cfg, cmd.ErrOrStderr())
	return cfg, logger, err
}

// withStack makes a command of a function that would give a misleading answer on an empty database.
func withStack(run stackFunc) runFunc { return onStack(wiring.OpenExisting, run) }

// withNamedStack is withStack for a command that makes sense before the first start. It may create
// the SQLite file, but only in a folder that a setting names.
func withNamedStack(run stackFunc) runFunc { return onStack(wiring.OpenNamed, run) }

// withNewStack is withStack for a command whose job is to create the database.
func withNewStack(run stackFunc) runFunc { return onStack(wiring.Open, run) }

// withOperator makes a command that uses both the database and the transport.
func withOperator(run operatorFunc) runFunc { return withNamedStack(operating(run)) }

// withBroker makes a command that uses only the transport, and so needs no database on Kafka or Redis.
func withBroker(run operatorFunc) runFunc { return onStack(wiring.OpenBroker, operating(run)) }

// withLetters makes a command about dead letters.
func withLetters(run operatorFunc) runFunc { return withStack(operating(run)) }

func operating(run operatorFunc) stackFunc {
	return func(cmd *cobra.Command, args []string, stack *wiring.Stack) error {
		return run(cmd, args, stack.Operator())
	}
}

func onStack(open func(context.Context, configs.Config, *slog.Logger, ...wiring.Option) (*wiring.Stack, error), run stackFunc) runFunc {
	return func(cmd *cobra.Command, args []string) error {
		cfg, logger, err := settings(cmd)
		if err != nil {
			return err
		}
		stack, err := open(cmd.Context(), cfg, logger, optionsOf(cmd)...)
		if err != nil {
			return err
		}
		return errors.Join(run(cmd, args, stack), stack.Close())
	}
}
