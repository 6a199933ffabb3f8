package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"tidings/internal/app"
)

func serveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "serve",
		Short: "Run the API, the worker or both",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, logger, err := settings(cmd)
			if err != nil {
				return err
			}
			server, err := app.New(cmd.Context(), cfg, logger)
			if err != nil {
				return err
			}
			return server.Run(cmd.Context())
		},
	}
}

func migrateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "migrate",
		Short: "Create the database's schema or bring it up to date, as serve does at its start",
		Args:  cobra.NoArgs,
		RunE: withNewStack(func(cmd *cobra.Command, _ []string, stack *app.Stack) error {
			fmt.Fprintln(cmd.OutOrStdout(), "The schema is at version", stack.SchemaVersion)
			return nil
		}),
	}
}

func tokenCommand() *cobra.Command {
	var life time.Duration
	cmd := &cobra.Command{
		Use:   "token USER_ID",
		Short: "Print a token for a user, as the forum would sign it",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if life <= 0 {
				return usageError("--ttl must be positive")
			}
			cfg, _, err := settings(cmd)
			if err != nil {
				return err
			}
			token, err := app.Token(cfg, args[0], life)
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), token)
			}
			return err
		},
	}
	cmd.Flags().DurationVar(&life, "ttl", time.Hour, "how long the token works")
	return cmd
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		Run:   func(cmd *cobra.Command, _ []string) { fmt.Fprintln(cmd.OutOrStdout(), "tidings", app.Version()) },
	}
}
