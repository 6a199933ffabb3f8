// Command tidings gives a community forum its comments, likes, follows and notifications.
package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"tidings/configs"
	"tidings/internal/app"
	"tidings/internal/headroom"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	go headroom.Keep(ctx)
	os.Exit(execute(ctx, rootCommand()))
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "tidings",
		Short:         "Comments, likes, follows and notifications for a community forum",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	configs.AddFlags(root.PersistentFlags())
	root.AddCommand(
		serveCommand(),
		demoCommand(),
		migrateCommand(),
		tokenCommand(),
		topicsCommand(),
		sendCommand(),
		tailCommand(),
		groupsCommand(),
		deadCommand(),
		versionCommand(),
		importCommand(),
		exportCommand(),
		checkCommand(),
		backupCommand(),
		restoredCommand(),
	)
	return root
}

func settings(cmd *cobra.Command) (configs.Config, *slog.Logger, error) {
	cfg, err := configs.Load(cmd.Flags())
	if err != nil {
		return cfg, nil, err
	}
	logger, err := app.NewLogger(cfg, cmd.ErrOrStderr())
	return cfg, logger, err
}

// withStack makes a command of a function that needs the database or the broker.
func withStack(run func(cmd *cobra.Command, args []string, stack *app.Stack) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		cfg, logger, err := settings(cmd)
		if err != nil {
			return err
		}
		stack, err := app.Open(cmd.Context(), cfg, logger)
		if err != nil {
			return err
		}
		return errors.Join(run(cmd, args, stack), stack.Close())
	}
}
