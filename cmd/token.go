package cmd

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"tidings/app"
)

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
