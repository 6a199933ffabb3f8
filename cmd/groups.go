package cmd

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"tidings/service/upkeep/operate"
)

func groupsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "groups [GROUP]",
		Short: "Show how far each group is behind, by partition",
		Args:  cobra.MaximumNArgs(1),
		RunE: withOperator(func(cmd *cobra.Command, args []string, op *operate.Operator) error {
			if len(args) == 1 {
				group, err := op.Group(cmd.Context(), args[0])
				if err != nil {
					return err
				}
				return output(cmd, group, lagTable(group))
			}
			groups, err := op.Groups(cmd.Context())
			if err != nil && len(groups) == 0 {
				return err
			}
			return errors.Join(output(cmd, groups, lagTable(groups...)), err)
		}),
	}
	cmd.AddCommand(resetCommand(), takeOverCommand())
	return withJSON(cmd)
}

func resetCommand() *cobra.Command {
	var to string
	cmd := &cobra.Command{
		Use:   "reset GROUP --to POSITION",
		Short: "Move a stopped group",
		Args:  cobra.ExactArgs(1),
		RunE: withOperator(func(cmd *cobra.Command, args []string, op *operate.Operator) error {
			if to == "" {
				return usageError("say where with --to: " + positionUsage)
			}
			position, err := operate.ParsePosition(to, time.Now())
			if err != nil {
				return err
			}
			moved, err := op.Reset(cmd.Context(), args[0], position)
			if err != nil {
				return err
			}
			return output(cmd, moved, func(t table) {
				lagTable(moved.Group)(t)
				if moved.Skipped > 0 {
					t.row(fmt.Sprintf("Skipped %d unread records", moved.Skipped))
				}
				if moved.GivenUp > 0 {
					t.row(fmt.Sprintf("Gave up %d events that the outbox was keeping for the inbox", moved.GivenUp))
				}
			})
		}),
	}
	cmd.Flags().StringVar(&to, "to", "", positionUsage)
	return cmd
}

func takeOverCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "take-over GROUP",
		Short: "Give a stopped group to this database, in place of the one that it belongs to",
		Args:  cobra.ExactArgs(1),
		RunE: withOperator(func(cmd *cobra.Command, args []string, op *operate.Operator) error {
			group, err := op.TakeOver(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return output(cmd, group, lagTable(group))
		}),
	}
}

func lagTable(groups ...operate.Group) func(table) {
	return func(t table) {
		t.row("GROUP", "TOPIC", "PARTITION", "OFFSET", "END", "LAG")
		for _, group := range groups {
			for _, p := range group.Partitions {
				t.row(group.Name, p.Topic, p.Partition, p.Offset, p.End, p.Behind)
			}
			if len(group.Partitions) == 0 {
				t.row(group.Name, "-", "-", "-", "-", "-")
			}
		}
	}
}
