// Package purge removes what a test or a benchmark left under its prefix on shared servers.
package purge

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/segmentio/kafka-go"

	"tidings/internal/redisconn"
)

// Kafka deletes the topics and groups that start with prefix. Kafka refuses to delete a group
// that still counts a killed process as a member. Such a group is left, and expires by itself.
func Kafka(ctx context.Context, broker, prefix string) error {
	// A transport caches metadata, so only a new one knows every topic.
	transport := &kafka.Transport{}
	defer transport.CloseIdleConnections()
	client := &kafka.Client{Addr: kafka.TCP(broker), Transport: transport}

	groups, err := client.ListGroups(ctx, &kafka.ListGroupsRequest{})
	if err != nil {
		return fmt.Errorf("list groups: %w", err)
	}
	for _, group := range groups.Groups {
		if !strings.HasPrefix(group.GroupID, prefix) {
			continue
		}
		// One a request, since groups may have different coordinators.
		if _, err := client.DeleteGroups(ctx, &kafka.DeleteGroupsRequest{GroupIDs: []string{group.GroupID}}); err != nil {
			return fmt.Errorf("delete group %s: %w", group.GroupID, err)
		}
	}

	metadata, err := client.Metadata(ctx, &kafka.MetadataRequest{})
	if err != nil {
		return fmt.Errorf("list topics: %w", err)
	}
	var topics []string
	for _, topic := range metadata.Topics {
		if strings.HasPrefix(topic.Name, prefix) {
			topics = append(topics, topic.Name)
		}
	}
	if len(topics) == 0 {
		return nil
	}
	deleted, err := client.DeleteTopics(ctx, &kafka.DeleteTopicsRequest{Topics: topics})
	if err != nil {
		return fmt.Errorf("delete topics: %w", err)
	}
	for topic, err := range deleted.Errors {
		if err != nil && !errors.Is(err, kafka.UnknownTopicOrPartition) {
			return fmt.Errorf("delete topic %s: %w", topic, err)
		}
	}
	return nil
}

// Redis deletes the keys that start with prefix.
func Redis(ctx context.Context, url, prefix string) error {
	client, err := redisconn.Open(url)
	if err != nil {
		return fmt.Errorf("TIDINGS_REDIS_URL: %w", err)
	}
	defer client.Close()

	unlink := client.Pipeline()
	keys := client.Scan(ctx, 0, prefix+"*", 10_000).Iterator()
	for key := range keys.Vals(ctx) {
		unlink.Unlink(ctx, key)
	}
	_, err = unlink.Exec(ctx)
	return errors.Join(keys.Err(), err)
}
