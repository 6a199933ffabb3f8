package cmd

import (
	"github.com/spf13/cobra"

	"tidings/internal/broker"
	"tidings/service/upkeep/operate"
)

func topicsCommand() *cobra.Command {
	list := withBroker(func(cmd *cobra.Command, _ []string, op *operate.Operator) error {
		topics, err := op.Topics(cmd.Context())
		if err != nil {
			return err
		}
		return output(cmd, topics, func(t table) {
			t.row("TOPIC", "PARTITIONS")
			for _, topic := range topics {
				t.row(topic.Name, len(topic.Partitions))
			}
		})
	})
	describe := &cobra.Command{
		Use:   "describe TOPIC",
		Short: "Show the offsets that each partition holds",
		Args:  cobra.ExactArgs(1),
		RunE: withBroker(func(cmd *cobra.Command, args []string, op *operate.Operator) error {
			topic, err := op.Topic(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return outputTopic(cmd, topic)
		}),
	}
	var partitions int
	create := &cobra.Command{
		Use:   "create TOPIC",
		Short: "Make a topic, unless it exists",
		Args:  cobra.ExactArgs(1),
		RunE: withBroker(func(cmd *cobra.Command, args []string, op *operate.Operator) error {
			topic, err := op.CreateTopic(cmd.Context(), args[0], partitions)
			if err != nil {
				return err
			}
			return outputTopic(cmd, topic)
		}),
	}
	create.Flags().IntVar(&partitions, "partitions", 0, "how many partitions, if not the configured number")

	cmd := &cobra.Command{Use: "topics", Short: "List, describe and create topics", Args: cobra.NoArgs, RunE: list}
	cmd.AddCommand(&cobra.Command{Use: "list", Short: "List the topics", Args: cobra.NoArgs, RunE: list}, describe, create)
	return withJSON(cmd)
}

func outputTopic(cmd *cobra.Command, topic broker.Topic) error {
	return output(cmd, topic, func(t table) {
		t.row("TOPIC", "PARTITION", "FIRST", "END")
		for _, p := range topic.Partitions {
			t.row(topic.Name, p.ID, p.First, p.End)
		}
	})
}
