package cmd

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"tidings/internal/jobs"
	"tidings/model"
	"tidings/service/upkeep/operate"
)

func deadCommand() *cobra.Command {
	cmd := deadListCommand()
	cmd.Use, cmd.Short = "dead", "List, show, replay and drop dead letters"
	cmd.AddCommand(
		deadListCommand(),
		deadShowCommand(),
		deadChangeCommand("replay", "Put dead letters back in their queues", "Replayed", (*jobs.DeadLetters).Replay, (*jobs.DeadLetters).ReplayAll),
		deadChangeCommand("drop", "Delete dead letters for good", "Dropped", (*jobs.DeadLetters).Drop, (*jobs.DeadLetters).DropAll),
	)
	return withJSON(cmd)
}

func deadListCommand() *cobra.Command {
	var queue string
	var after int64
	var limit int
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List dead letters, oldest first",
		Args:  cobra.NoArgs,
		RunE: withLetters(func(cmd *cobra.Command, _ []string, op *operate.Operator) error {
			if limit < 1 || limit > jobs.MaxPage {
				return usageError(fmt.Sprintf("--limit must be from 1 to %d", jobs.MaxPage))
			}
			letters, next, err := op.Dead.List(cmd.Context(), queue, model.ID(after), limit)
			if err != nil {
				return err
			}
			if next != 0 {
				defer fmt.Fprintln(cmd.ErrOrStderr(), "There are more: add --after", next)
			}
			return output(cmd, letters, func(t table) {
				t.row("ID", "QUEUE", "QUEUED", "ATTEMPTS", "ORIGIN", "REASON")
				for _, l := range letters {
					reason, _, _ := strings.Cut(l.Reason, "\n")
					t.row(l.ID, l.Queue, l.CreatedAt.Std().Format(timeLayout), l.Attempts, l.Origin, fmt.Sprintf("%.100s", reason))
				}
			})
		}),
	}
	cmd.Flags().StringVar(&queue, "queue", "", "only this queue's")
	cmd.Flags().Int64Var(&after, "after", 0, "start after this `id`")
	cmd.Flags().IntVarP(&limit, "limit", "n", 100, "the most to list")
	return cmd
}

func deadShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "show ID",
		Short: "Show a dead letter with its whole reason and payload",
		Args:  cobra.ExactArgs(1),
		RunE: withLetters(func(cmd *cobra.Command, args []string, op *operate.Operator) error {
			id, err := model.ParseID(args[0])
			if err != nil {
				return err
			}
			l, err := op.DeadLetter(cmd.Context(), id)
			if err != nil {
				return err
			}
			return output(cmd, l, func(t table) {
				t.row("ID", l.ID)
				t.row("Queue", l.Queue)
				t.row("Queued", l.CreatedAt.Std().Format(timeLayout))
				t.row("Attempts", l.Attempts)
				t.row("Origin", l.Origin)
				t.row("Key", l.Key)
				if m := l.QueuedMessage; m != nil {
					t.row("To", strings.TrimSpace(fmt.Sprint("user ", m.Recipient.ID, " ", m.Recipient.Username)))
					if m.Notification != nil {
						t.row("Text", m.Notification.Text)
					}
				}
				label := "Reason"
				for line := range strings.SplitSeq(strings.ReplaceAll(l.Reason, "\t", "  "), "\n") {
					t.row(label, line)
					label = ""
				}
				t.row("Payload", string(l.Payload))
			})
		}),
	}
}

func deadChangeCommand(
	name, short, done string,
	one func(*jobs.DeadLetters, context.Context, model.ID) error,
	every func(*jobs.DeadLetters, context.Context, string) (int, error),
) *cobra.Command {
	var queue string
	var all bool
	cmd := &cobra.Command{
		Use:   name + " (ID... | --all [--queue QUEUE])",
		Short: short,
		RunE: withLetters(func(cmd *cobra.Command, args []string, op *operate.Operator) error {
			// An empty --queue is a script's unset variable, and must not mean every queue.
			if filtered := cmd.Flags().Changed("queue"); all == (len(args) > 0) || filtered && (!all || queue == "") {
				return usageError("give either ids, or --all and perhaps a --queue by name")
			}
			ids, err := deadIDs(cmd.Context(), op.Dead, args)
			if err != nil {
				return err
			}
			count := 0
			if all {
				count, err = every(op.Dead, cmd.Context(), queue)
			}
			for _, id := range ids {
				if err = one(op.Dead, cmd.Context(), id); err != nil {
					break
				}
				count++
			}
			if err != nil && count == 0 {
				return err
			}
			return errors.Join(err, output(cmd, map[string]int{"count": count}, func(t table) { t.row(fmt.Sprint(done, " ", count)) }))
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "every dead letter")
	cmd.Flags().StringVar(&queue, "queue", "", "with --all, only this queue's")
	return cmd
}

// deadIDs checks every argument first, so that one mistyped id changes nothing.
func deadIDs(ctx context.Context, dead *jobs.DeadLetters, args []string) (ids []model.ID, err error) {
	seen := map[model.ID]bool{}
	for _, arg := range args {
		id, err := model.ParseID(arg)
		if err == nil {
			_, err = dead.Get(ctx, id)
		}
		if err != nil {
			return nil, err
		}
		if !seen[id] {
			seen[id], ids = true, append(ids, id)
		}
	}
	return ids, nil
}
