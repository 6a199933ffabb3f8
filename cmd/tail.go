package cmd

import (
	"time"

	"github.com/spf13/cobra"

	"tidings/service/upkeep/operate"
)

const positionUsage = "earliest, latest, an RFC 3339 time, or an age such as 15m"

func tailCommand() *cobra.Command {
	var from string
	var limit int
	cmd := &cobra.Command{
		Use:   "tail [TOPIC...]",
		Short: "Print events as they arrive, without moving any group",
		RunE: withBroker(func(cmd *cobra.Command, topics []string, op *operate.Operator) error {
			position, err := operate.ParsePosition(from, time.Now())
			if err != nil {
				return err
			}
			if limit < 0 {
				return usageError("--limit cannot be negative")
			}
			return op.Tail(cmd.Context(), topics, position, limit, func(r operate.Record) error {
				return output(cmd, r, func(t table) {
					t.row(r.Time.Format(timeLayout), r.Topic, r.Partition, r.Offset, string(r.Event)+string(r.Raw))
				})
			})
		}),
	}
	cmd.Flags().StringVar(&from, "from", "latest", positionUsage)
	cmd.Flags().IntVarP(&limit, "limit", "n", 0, "stop after this many events")
	return withJSON(cmd)
}
