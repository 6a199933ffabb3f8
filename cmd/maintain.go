package cmd

import (
	"fmt"

	"github.com/spf13/cobra"

	"tidings/internal/wiring"
	"tidings/model"
	"tidings/service/upkeep"
)

func migrateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "migrate",
		Short: "Create the database's schema or bring it up to date, as serve does at its start",
		Args:  cobra.NoArgs,
		RunE: withNewStack(func(cmd *cobra.Command, _ []string, stack *wiring.Stack) error {
			fmt.Fprintln(cmd.OutOrStdout(), "The schema is at version", stack.SchemaVersion)
			return nil
		}),
	}
}

func checkCommand() *cobra.Command {
	var repair bool
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Recompute every counter, and report any that is wrong",
		Args:  cobra.NoArgs,
		RunE: withStack(func(cmd *cobra.Command, _ []string, stack *wiring.Stack) error {
			result, err := stack.Upkeep.Check(cmd.Context(), repair)
			if err == nil {
				err = output(cmd, result, driftTable(result))
			}
			if err == nil && result.Drifted > 0 && !repair {
				return model.Errorf(model.Conflict, "drift", "some counters are wrong: tidings check --repair repairs them")
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&repair, "repair", false, "repair what is wrong")
	return withJSON(cmd)
}

func driftTable(r upkeep.CheckResult) func(table) {
	return func(t table) {
		if r.Drifted > 0 {
			t.row("OF", "ID", "COUNTER", "STORED", "ACTUAL")
		}
		for _, d := range r.Drift {
			id := d.ID.String()
			if d.UserID != 0 {
				id += " of user " + d.UserID.String()
			}
			t.row(d.Of, id, d.Counter, d.Stored, d.Actual)
		}
		verdict := "wrong"
		if r.Repaired {
			verdict = "repaired"
		}
		t.row(fmt.Sprintf("Checked %d users, %d posts, %d comments, %d inboxes and %d notifications: %d counters %s",
			r.Checked["user"], r.Checked["post"], r.Checked["comment"], r.Checked["inbox"], r.Checked["notification"], r.Drifted, verdict))
	}
}

func backupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy the SQLite database to a new file, even while a server runs",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, _, err := settings(cmd)
			if err == nil {
				err = wiring.Backup(cmd.Context(), cfg, args[0])
			}
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), "The database is copied to", args[0])
			}
			return err
		},
	}
}

func restoredCommand() *cobra.Command {
	var gap uint32
	cmd := &cobra.Command{
		Use:   "restored",
		Short: "Ready a database that was restored from a backup, before any server starts on it",
		Long: "Ready a database that was restored from a backup, before any server starts on it.\n\n" +
			"The inbox skips every event that the broker holds, the relay sends the restored outbox again,\n" +
			"the dedup cache is forgotten, and new ids start past those given since the backup.",
		Args: cobra.NoArgs,
		RunE: withStack(func(cmd *cobra.Command, _ []string, stack *wiring.Stack) error {
			err := stack.Restored(cmd.Context(), gap)
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), "The database is ready: start the servers")
			}
			return err
		}),
	}
	cmd.Flags().Uint32Var(&gap, "skip-ids", 1_000_000, "how many ids to pass over: more than the comments written since the backup")
	return cmd
}
