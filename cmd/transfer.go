package cmd

import (
	"errors"
	"fmt"
	"io"
	"os"
	"time"
	_ "time/tzdata" // --timezone must work in an image with no zone files.

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"tidings/internal/wiring"
	"tidings/model"
	"tidings/service/transfer"
)

func importCommand() *cobra.Command {
	var opts transfer.ImportOptions
	cmd := &cobra.Command{
		Use:   "import FILE|-",
		Short: "Add a forum's history, or another database's export, from JSON Lines, alerting nobody",
		Args:  cobra.ExactArgs(1),
		RunE: withNamedStack(func(cmd *cobra.Command, args []string, stack *wiring.Stack) error {
			in := cmd.InOrStdin()
			if args[0] != "-" {
				file, err := os.Open(args[0])
				if err != nil {
					return err
				}
				defer file.Close()
				in = file
			}
			bar := progressBar(cmd.ErrOrStderr(), "Importing")
			opts.Progress = func(done, total int64) {
				if bar.GetMax64() != total {
					bar.ChangeMax64(total)
				}
				_ = bar.Set64(done)
			}
			opts.Reject = func(line int64, reason error) {
				_ = bar.Clear()
				fmt.Fprintf(cmd.ErrOrStderr(), "line %d: %s\n", line, printable(reason.Error()))
			}
			opts.Types, opts.Retention, opts.Lookups = stack.Types, stack.Config.Retention, stack.Config.LookupURL != ""
			result, err := transfer.Import(cmd.Context(), stack.Store, in, opts)
			_ = bar.Clear()
			return reportImport(cmd.OutOrStdout(), result, opts.DryRun, err)
		}),
	}
	cmd.Flags().BoolVar(&opts.DryRun, "dry-run", false, "judge every line, and store nothing")
	timezoneFlag(cmd, &opts.Zone)
	return cmd
}

func timezoneFlag(cmd *cobra.Command, zone **time.Location) {
	cmd.Flags().Func("timezone", "the `zone` of dates that name none, such as Asia/Shanghai or UTC", func(name string) (err error) {
		*zone, err = time.LoadLocation(name)
		return err
	})
}

func reportImport(out io.Writer, r transfer.ImportResult, dryRun bool, err error) error {
	if err != nil && r == (transfer.ImportResult{}) {
		return err
	}
	if dryRun {
		fmt.Fprint(out, "Dry run, nothing stored: ")
	}
	fmt.Fprintf(out, "%d added, %d already present, %d skipped as deleted, %d rejected", r.Added, r.Present, r.Deleted, r.Rejected)
	if r.LeftOut > 0 {
		fmt.Fprintf(out, ", %d left out as own actions or past the retention", r.LeftOut)
	}
	fmt.Fprintln(out)
	if err == nil && r.Rejected > 0 {
		return model.Errorf(model.Conflict, "lines_rejected", "some lines were rejected: correct them and import the same file again")
	}
	return err
}

// progressBar draws only on a terminal. It spins until it is given a maximum.
func progressBar(out io.Writer, title string) *progressbar.ProgressBar {
	file, ok := out.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		out = io.Discard
	}
	return progressbar.NewOptions64(-1,
		progressbar.OptionSetWriter(out), progressbar.OptionSetDescription(title), progressbar.OptionShowCount(),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetSpinnerChangeInterval(0),
		progressbar.OptionSetRenderBlankState(true), progressbar.OptionClearOnFinish(),
	)
}

func exportCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "export [FILE]",
		Short: "Write a snapshot of the forum and its inboxes as JSON Lines",
		Args:  cobra.MaximumNArgs(1),
		RunE: withStack(func(cmd *cobra.Command, args []string, stack *wiring.Stack) error {
			if err := warnOfPending(cmd, stack); err != nil {
				return err
			}
			if len(args) == 0 || args[0] == "-" {
				_, err := transfer.Export(cmd.Context(), stack.Store, cmd.OutOrStdout())
				return err
			}
			var lines int64
			err := wiring.CreateWhole(args[0], func(file *os.File) (err error) {
				bar := progressBar(cmd.ErrOrStderr(), "Exporting bytes")
				lines, err = transfer.Export(cmd.Context(), stack.Store, io.MultiWriter(file, bar))
				return errors.Join(err, bar.Clear())
			})
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), lines, "lines written to", args[0])
			}
			return err
		}),
	}
}

// warnOfPending tells of the one thing that a move would lose. It is no error, since an export may well
// be taken of a running site.
func warnOfPending(cmd *cobra.Command, stack *wiring.Stack) error {
	status, err := stack.Upkeep.Status(cmd.Context())
	if err == nil && status.Pending != nil && *status.Pending > 0 {
		fmt.Fprintf(cmd.ErrOrStderr(), "%d events or tasks have yet to reach the inboxes, and an export does not hold them. "+
			"To move the site, first let a worker finish them.\n", *status.Pending)
	}
	return err
}
