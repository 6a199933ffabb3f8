package servers

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// ExpireRecords has Kafka drop every record of a topic, as its retention would.
func ExpireRecords(t testing.TB, brokers []string, topic string) {
	t.Helper()
	client, err := kgo.NewClient(kgo.SeedBrokers(brokers...))
	require.NoError(t, err)
	defer client.Close()
	describe := kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: &topic}}}
	described, err := describe.RequestWith(t.Context(), client)
	require.NoError(t, err)

	const end = -1
	expire := kmsg.DeleteRecordsRequest{TimeoutMillis: 60_000, Topics: []kmsg.DeleteRecordsRequestTopic{{Topic: topic}}}
	for _, p := range described.Topics[0].Partitions {
		expire.Topics[0].Partitions = append(expire.Topics[0].Partitions, kmsg.DeleteRecordsRequestTopicPartition{Partition: p.Partition, Offset: end})
	}
	expired, err := expire.RequestWith(t.Context(), client)
	require.NoError(t, err)
	for _, result := range expired.Topics {
		for _, p := range result.Partitions {
			require.NoError(t, kerr.ErrorForCode(p.ErrorCode))
		}
	}
}

// ForgetGroup has Kafka drop a stopped group's offsets, as offsets.retention.minutes would.
func ForgetGroup(t testing.TB, brokers []string, group string) {
	t.Helper()
	client, err := kgo.NewClient(kgo.SeedBrokers(brokers...))
	require.NoError(t, err)
	defer client.Close()
	forget := kmsg.DeleteGroupsRequest{Groups: []string{group}}
	forgotten, err := forget.RequestWith(t.Context(), client)
	require.NoError(t, err)
	require.NoError(t, kerr.ErrorForCode(forgotten.Groups[0].ErrorCode))
}
