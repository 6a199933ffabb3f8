package cmd

import (
	"cmp"
	"log/slog"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"tidings/configs"
	"tidings/demo"
)

func demoCommand() *cobra.Command {
	var opts demo.Options
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Run a sample forum on loopback, with throwaway data",
		Long:  "Run a sample forum on loopback, with throwaway data.\n\nOf all the settings, the demo reads only the HTTP address.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var refused error
			cmd.InheritedFlags().VisitAll(func(flag *pflag.Flag) {
				if flag.Changed {
					refused = usageError("the demo does not take --" + flag.Name + ": use tidings serve for a server with settings")
				}
			})
			if refused != nil {
				return refused
			}
			opts.Addr = cmp.Or(opts.Addr, os.Getenv("TIDINGS_HTTP_ADDR"), configs.Default().HTTPAddr)
			opts.Out = cmd.OutOrStdout()
			opts.Logger = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelWarn}))
			return demo.Run(cmd.Context(), opts)
		},
	}
	cmd.Flags().StringVar(&opts.Addr, "http-addr", "", "loopback `address` to listen on (default "+configs.Default().HTTPAddr+")")
	cmd.Flags().BoolVar(&opts.Quiet, "quiet", false, "keep the sample characters from acting by themselves")
	return cmd
}
