package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	kafkago "github.com/segmentio/kafka-go"
)

// maxDefaultReplication is the number of copies of a new topic on a cluster that is large enough.
const maxDefaultReplication = 3

// ensure makes those of the topics that are missing, with the given number of partitions or else
// the configured one, and waits until the cluster names their leaders.
func (c *cluster) ensure(ctx context.Context, topics []string, partitions int) (leaders, error) {
	return retryTemporary(ctx, func() (leaders, error) {
		l, err := c.describe(ctx, topics)
		if err != nil || len(l.missing) == 0 {
			return l.leaders, err
		}
		if err := c.createMissing(ctx, l, cmp.Or(partitions, c.partitions)); err != nil {
			return nil, err
		}
		return nil, fmt.Errorf("new topic %s: %w", l.missing[0], kafkago.LeaderNotAvailable)
	})
}

// createMissing makes topics with the configured number of copies, or else with as many as the
// cluster allows. Counting the brokers would not do, since Kafka lists only those that are up,
// whereas it places copies on those that are down too.
func (c *cluster) createMissing(ctx context.Context, l layout, partitions int) error {
	if addressOf(l.controller) == "" {
		return kafkago.NotController
	}
	copies := cmp.Or(c.replication, maxDefaultReplication)
	err := c.create(ctx, l, partitions, copies)
	if c.replication != 0 || !isAny(err, kafkago.InvalidReplicationFactor) {
		return err
	}
	fewest, sizeErr := c.intendedBrokers(ctx, l.controller)
	if sizeErr != nil {
		return sizeErr
	}
	for copies > fewest && isAny(err, kafkago.InvalidReplicationFactor) {
		copies--
		err = c.create(ctx, l, partitions, copies)
	}
	return err
}

// intendedBrokers returns how many brokers the cluster is meant to have at least, though some may
// never have started. No group can run with fewer than the copies of Kafka's own offsets topic.
// It returns 1 if we may not read that setting.
func (c *cluster) intendedBrokers(ctx context.Context, b kafkago.Broker) (int, error) {
	const setting = "offsets.topic.replication.factor"
	res, err := c.connections.client(addressOf(b)).DescribeConfigs(ctx, &kafkago.DescribeConfigsRequest{
		Resources: []kafkago.DescribeConfigRequestResource{{
			ResourceType: kafkago.ResourceTypeBroker, ResourceName: strconv.Itoa(b.ID), ConfigNames: []string{setting},
		}},
	})
	if err != nil {
		return 0, err
	}
	for _, resource := range res.Resources {
		for _, entry := range resource.ConfigEntries {
			if copies, err := strconv.Atoi(entry.ConfigValue); err == nil && entry.ConfigName == setting {
				return max(copies, 1), nil
			}
		}
	}
	return 1, nil
}

func (c *cluster) create(ctx context.Context, l layout, partitions, copies int) error {
	req := &kafkago.CreateTopicsRequest{}
	for _, topic := range l.missing {
		req.Topics = append(req.Topics, kafkago.TopicConfig{Topic: topic, NumPartitions: partitions, ReplicationFactor: copies})
	}
	res, err := c.connections.client(addressOf(l.controller)).CreateTopics(ctx, req)
	if err != nil {
		return err
	}
	for _, topic := range l.missing {
		if err := res.Errors[topic]; err != nil && !errors.Is(err, kafkago.TopicAlreadyExists) {
			return fmt.Errorf("create topic %s with replication %d: %w", topic, copies, err)
		}
	}
	return nil
}
