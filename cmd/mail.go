package cmd

import (
	"fmt"
	"net/mail"

	"github.com/spf13/cobra"

	"tidings/internal/wiring"
)

func mailCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "mail", Short: "Check the mail settings"}
	cmd.AddCommand(&cobra.Command{
		Use:   "test ADDRESS",
		Short: "Send one mail, with the server, sender and templates that digests use",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			to, err := mail.ParseAddress(args[0])
			if err != nil {
				return usageError("ADDRESS must be a mail address, such as ann@example.com")
			}
			cfg, _, err := settings(cmd)
			if err != nil {
				return err
			}
			if err := wiring.SendTestMail(cmd.Context(), cfg, to.Address); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "The mail server has accepted a mail for %s. Check that it arrives, and not as spam.\n", to.Address)
			return nil
		},
	})
	return cmd
}
