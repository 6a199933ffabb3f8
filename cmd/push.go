package cmd

import (
	"fmt"

	"github.com/spf13/cobra"

	"tidings/service/channel/push"
)

func pushCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "push", Short: "Set up Web Push"}
	cmd.AddCommand(&cobra.Command{
		Use:   "key",
		Short: "Print a new key for TIDINGS_VAPID_KEY",
		Long:  "Print a new key for TIDINGS_VAPID_KEY.\n\nKeep it secret, and keep it: browsers' subscriptions work only with the key that they were made for.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			key, err := push.NewKey()
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), key)
			}
			return err
		},
	})
	return cmd
}
