package cmd

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"tidings/event"
	"tidings/producer"
	"tidings/service/upkeep/operate"
)

// fieldFlags are the flags that spell out an event, each with its field. event.Decode judges them.
var fieldFlags = []struct{ flag, field, usage string }{
	{"id", "id", "the event's id, if not a new one"},
	{"user-id", "userId", "who acted"},
	{"entity-type", "entityType", "1 post, 2 comment, 3 user"},
	{"entity-id", "entityId", "what was acted on"},
	{"entity-user-id", "entityUserId", "who owns it"},
}

var directFlags = []string{"acks", "partition", "round-robin", "compression", "batch-size", "linger", "retries"}

type sendFlags struct {
	topic, data, acks  string
	direct, roundRobin bool
	partition          int
	options            producer.Options
	zone               *time.Location
}

func sendCommand() *cobra.Command {
	var f sendFlags
	cmd := &cobra.Command{
		Use:   "send [JSON]",
		Short: "Send an event from the flags or the argument, or JSON Lines from standard input",
		Example: `  tidings send --topic like --user-id 112 --entity-type 1 --entity-id 237 --entity-user-id 111
  tidings send --direct --acks 1 --partition 0 < events.jsonl`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if f.direct {
				return withBroker(f.run)(cmd, args)
			}
			return withOperator(f.run)(cmd, args)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.topic, "topic", "", "the topic, which overrules the one in the JSON")
	for _, field := range fieldFlags {
		flags.String(field.flag, "", field.usage)
	}
	flags.StringVar(&f.data, "data", "", "the event's data, as a JSON object")
	timezoneFlag(cmd, &f.zone)
	flags.BoolVar(&f.direct, "direct", false, "send straight to the broker, not through the outbox")
	flags.StringVar(&f.acks, "acks", "all", "with --direct on Kafka: all, 1 or 0")
	flags.IntVar(&f.partition, "partition", 0, "with --direct on Kafka: this partition, not the key's")
	flags.BoolVar(&f.roundRobin, "round-robin", false, "with --direct on Kafka: each partition in turn")
	flags.StringVar(&f.options.Compression, "compression", "", "with --direct on Kafka: none, gzip, snappy, lz4 or zstd")
	flags.IntVar(&f.options.BatchSize, "batch-size", 1000, "with --direct: the most events sent at once")
	flags.DurationVar(&f.options.Linger, "linger", 0, "with --direct: how long a batch may wait to fill")
	flags.IntVar(&f.options.Retries, "retries", 3, "with --direct: how often a failed batch is sent again")
	return withJSON(cmd)
}

func (f *sendFlags) run(cmd *cobra.Command, args []string, op *operate.Operator) error {
	options, err := f.producerOptions(cmd)
	if err != nil {
		return err
	}
	events, err := f.events(cmd, args)
	if err != nil {
		return fmt.Errorf("nothing was sent: %w", err)
	}
	var ids []string
	if f.direct {
		ids, err = op.SendDirect(cmd.Context(), events, options)
	} else {
		ids, err = op.Send(cmd.Context(), events)
	}
	if len(ids) == 0 {
		return err
	}
	return errors.Join(err, output(cmd, map[string][]string{"ids": ids}, func(t table) {
		for _, id := range ids {
			t.row(id)
		}
	}))
}

func (f *sendFlags) producerOptions(cmd *cobra.Command) (producer.Options, error) {
	options, given := f.options, cmd.Flags().Changed
	acks, known := map[string]producer.Acks{"all": producer.AcksAll, "1": producer.AcksLeader, "0": producer.AcksNone}[f.acks]
	switch i := slices.IndexFunc(directFlags, given); {
	case i >= 0 && !f.direct:
		return options, usageError("--" + directFlags[i] + " needs --direct")
	case !known:
		return options, usageError("--acks must be all, 1 or 0")
	case given("partition") && f.roundRobin:
		return options, usageError("give --partition or --round-robin, not both")
	case given("partition"):
		options.Partitioner = producer.ToPartition(f.partition)
	case f.roundRobin:
		options.Partitioner = producer.RoundRobin()
	}
	if options.Acks = acks; options.Retries == 0 {
		options.Retries = producer.NoRetries
	}
	return options, nil
}

func (f *sendFlags) events(cmd *cobra.Command, args []string) ([]event.Event, error) {
	fields := map[string]any{}
	for _, field := range fieldFlags {
		if flag := cmd.Flag(field.flag); flag.Changed {
			fields[field.field] = flag.Value.String()
		}
	}
	if f.data != "" {
		fields["data"] = json.RawMessage(f.data)
	}
	var value []byte
	var err error
	switch {
	case len(fields) == 0 && len(args) == 0:
		return operate.ReadEvents(f.topic, cmd.InOrStdin(), f.zone)
	case len(fields) == 0:
		value = []byte(args[0])
	case len(args) > 0:
		return nil, usageError("give the event as flags or as JSON, not both")
	default:
		if value, err = json.Marshal(fields); err != nil {
			return nil, usageError("--data is not valid JSON")
		}
	}
	e, err := operate.ParseEvent(f.topic, value, f.zone)
	return []event.Event{e}, err
}
