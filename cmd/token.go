package cmd

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"tidings/internal/wiring"
)

func tokenCommand() *cobra.Command {
	var life time.Duration
	var scope string
	cmd := &cobra.Command{
		Use:   "token USER_ID",
		Short: "Print a token for a user, as the forum would sign it",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if life <= 0 {
				return usageError("--ttl must be positive")
			}
			sign := wiring.Token
			switch scope {
			case "write":
			case "inbox":
				sign = wiring.InboxToken
			default:
				return usageError("--scope must be write or inbox")
			}
			cfg, _, err := settings(cmd)
			if err != nil {
				return err
			}
			token, err := sign(cfg, args[0], life)
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), token)
			}
			return err
		},
	}
	cmd.Flags().DurationVar(&life, "ttl", time.Hour, "how long the token works")
	cmd.Flags().StringVar(&scope, "scope", "write", "write, or inbox for a token that cannot comment, like or follow")
	return cmd
}
