package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/segmentio/kafka-go"

	"tidings/event"
	"tidings/internal/wait"
)

// createTopics makes the topics ahead of the servers, so that neither side waits for them. The
// baseline gets only those that are used, with a partition for each listener.
func (s *site) createTopics(ctx context.Context, used ...string) error {
	if s.sqlite || s.redis {
		return nil
	}
	cfg := s.spec.Config
	topics, partitions := slices.Concat(event.Topics(), cfg.Topics), cfg.Kafka.Partitions
	if s.isBaseline() {
		s.spec.Topics, topics, partitions = used, used, s.listeners
	}
	var request kafka.CreateTopicsRequest
	for _, topic := range topics {
		request.Topics = append(request.Topics, kafka.TopicConfig{Topic: cfg.Prefix + topic, NumPartitions: partitions, ReplicationFactor: 1})
	}
	transport := &kafka.Transport{MetadataTTL: 200 * time.Millisecond}
	defer transport.CloseIdleConnections()
	client := &kafka.Client{Addr: kafka.TCP(cfg.Kafka.Brokers...), Transport: transport}
	created, err := client.CreateTopics(ctx, &request)
	if err == nil {
		err = errors.Join(slices.Collect(maps.Values(created.Errors))...)
	}
	if err == nil {
		err = awaitLeaders(ctx, client, request.Topics)
	}
	if err != nil {
		return fmt.Errorf("create the topics: %w", err)
	}
	return nil
}

// awaitLeaders returns once every partition answers. Kafka says that a topic is made before its logs are open,
// and the baseline's readers give up after a few refusals.
func awaitLeaders(ctx context.Context, client *kafka.Client, topics []kafka.TopicConfig) error {
	request := kafka.ListOffsetsRequest{Topics: map[string][]kafka.OffsetRequest{}}
	for _, t := range topics {
		for partition := range t.NumPartitions {
			request.Topics[t.Topic] = append(request.Topics[t.Topic], kafka.LastOffsetOf(partition))
		}
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for {
		answer, err := client.ListOffsets(ctx, &request)
		if err == nil {
			for _, partition := range slices.Concat(slices.Collect(maps.Values(answer.Topics))...) {
				err = cmp.Or(err, partition.Error)
			}
		}
		if err == nil || !wait.Pause(ctx, 50*time.Millisecond) {
			return err
		}
	}
}

// publish puts the events into Kafka as the site's own producer would: Tidings' by key, and the
// baseline's evenly over its listeners.
func (s *site) publish(ctx context.Context, events []event.Event) error {
	cfg := s.spec.Config
	transport := &kafka.Transport{}
	defer transport.CloseIdleConnections()
	writer := &kafka.Writer{
		Addr: kafka.TCP(cfg.Kafka.Brokers...), Transport: transport, Balancer: kafka.Murmur2Balancer{},
		RequiredAcks: kafka.RequireAll, BatchSize: 500, BatchTimeout: 20 * time.Millisecond,
	}
	defer writer.Close()
	if s.isBaseline() {
		writer.Balancer = &kafka.RoundRobin{}
	}
	records := make([]kafka.Message, len(events))
	for i := range events {
		e := &events[i]
		value, err := event.Encode(e)
		if err != nil {
			return err
		}
		records[i] = kafka.Message{Topic: cfg.Prefix + e.Topic, Key: e.Key(), Value: value}
	}
	return writer.WriteMessages(ctx, records...)
}
