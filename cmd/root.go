// Package cmd is the command line of Tidings.
package cmd

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"tidings/app"
	"tidings/configs"
	"tidings/internal/headroom"
	"tidings/internal/wiring"
)

// Execute runs the command that the process's arguments name, and exits with its status.
// Every command knows the listeners and channels that the options add.
func Execute(opts ...app.Option) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	go headroom.Keep(ctx)
	wiring.HandleSuspension()
	os.Exit(execute(withOptions(ctx, wiring.With(wiring.Extensions(app.ExtensionsOf(opts...)))), rootCommand()))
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
		mailCommand(),
		pushCommand(),
		versionCommand(),
		importCommand(),
		exportCommand(),
		checkCommand(),
		backupCommand(),
		restoredCommand(),
	)
	return root
}
