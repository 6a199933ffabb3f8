package cmd

import (
	"github.com/spf13/cobra"

	"tidings/internal/wiring"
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
			server, err := wiring.New(cmd.Context(), cfg, logger, optionsOf(cmd)...)
			if err != nil {
				return err
			}
			if err := server.Listen(cmd.Context()); err != nil {
				return err
			}
			return server.Run(cmd.Context())
		},
	}
}
