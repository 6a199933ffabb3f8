//go:build integration

package kafka

import (
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/internal/broker"
	"tidings/internal/broker/brokertest"
	"tidings/internal/testenv"
	"tidings/internal/testenv/servers"
)

// The broker is the first to start of three, and enforces permissions.
func TestBrokerThatSetsLimits(t *testing.T) {
	server := servers.Kafka(t, servers.KafkaOptions{Properties: map[string]string{
		"offsets.topic.replication.factor": "3",
		"authorizer.class.name":            "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
		"allow.everyone.if.no.acl.found":   "true",
		"quota.window.num":                 "2",
	}})
	logger, log := watchedLog()
	transport := open(t, Options{Brokers: server.Addrs, Partitions: 1, Replication: 1, Logger: logger})
	admin := client(t, transport)

	t.Run("no single-copy topic is made by default", func(t *testing.T) {
		err := open(t, Options{Brokers: server.Addrs}).Publish(t.Context(), numbered("early", 0, 1))
		require.ErrorIs(t, err, broker.ErrTopicBlocked)
		require.ErrorContains(t, err, "with replication 3")
		topics, err := transport.Topics(t.Context())
		require.NoError(t, err)
		assert.Empty(t, topics)
	})

	t.Run("a forbidden topic is blocked alone", func(t *testing.T) {
		require.NoError(t, transport.CreateTopic(t.Context(), "read-only", 0))
		res, err := admin.CreateACLs(t.Context(), &kafkago.CreateACLsRequest{ACLs: []kafkago.ACLEntry{{
			ResourceType: kafkago.ResourceTypeTopic, ResourceName: "read-only", ResourcePatternType: kafkago.PatternTypeLiteral,
			Principal: "User:*", Host: "*", Operation: kafkago.ACLOperationTypeRead, PermissionType: kafkago.ACLPermissionTypeAllow,
		}}})
		require.NoError(t, err)
		require.NoError(t, res.Errors[0])
		eventually(t, "the permission to apply", func() bool {
			err = transport.Publish(t.Context(), numbered("read-only", 0, 1))
			return err != nil
		})
		require.ErrorIs(t, err, broker.ErrTopicBlocked)
		require.NotErrorIs(t, err, broker.ErrRefused)
		require.NoError(t, transport.Publish(t.Context(), numbered("open", 0, 1)))
	})

	t.Run("a quota delays records and repeats none", func(t *testing.T) {
		const bytesPerSecond = 10_000
		res, err := admin.AlterClientQuotas(t.Context(), &kafkago.AlterClientQuotasRequest{Entries: []kafkago.AlterClientQuotaEntry{{
			Entities: []kafkago.AlterClientQuotaEntity{{EntityType: "client-id", EntityName: clientID}},
			Ops:      []kafkago.AlterClientQuotaOps{{Key: "producer_byte_rate", Value: bytesPerSecond}},
		}}})
		require.NoError(t, err)
		require.NoError(t, res.Entries[0].Error)

		// One such record earns a pause that is longer than a request may take.
		large := []broker.Record{{Topic: "a", Value: make([]byte, bytesPerSecond*(requestTimeout+4*time.Second)/time.Second)}}
		var sent int64
		eventually(t, "the quota to apply", func() bool {
			require.NoError(t, transport.Publish(t.Context(), large))
			sent++
			return len(log) > 0
		})
		assert.Contains(t, testenv.Receive(t, log), "quota is exceeded")
		require.NoError(t, transport.Ping(t.Context()))
		require.NoError(t, transport.Publish(t.Context(), numbered("a", 0, 10)))

		topics, err := transport.Topics(t.Context())
		require.NoError(t, err)
		assert.Contains(t, topics, broker.Topic{Name: "a", Partitions: []broker.Partition{{End: sent + 10}}})
	})
}

func TestATopicThatMayNotBeReadHoldsUpNoOther(t *testing.T) {
	server := servers.Kafka(t, servers.KafkaOptions{Properties: map[string]string{
		"authorizer.class.name":          "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
		"allow.everyone.if.no.acl.found": "true",
	}})
	transport := open(t, Options{Brokers: server.Addrs, Partitions: 1})
	allow := func(operation kafkago.ACLOperationType) {
		res, err := client(t, transport).CreateACLs(t.Context(), &kafkago.CreateACLsRequest{ACLs: []kafkago.ACLEntry{{
			ResourceType: kafkago.ResourceTypeTopic, ResourceName: "b", ResourcePatternType: kafkago.PatternTypeLiteral,
			Principal: "User:*", Host: "*", Operation: operation, PermissionType: kafkago.ACLPermissionTypeAllow,
		}}})
		require.NoError(t, err)
		require.NoError(t, res.Errors[0])
	}
	require.NoError(t, transport.Publish(t.Context(), numbered("b", 0, 1)))
	allow(kafkago.ACLOperationTypeWrite)
	eventually(t, "the permission to apply", func() bool {
		_, err := transport.cluster.ensureReadable(t.Context(), []string{"b"})
		return isAny(err, kafkago.TopicAuthorizationFailed)
	})

	member := listen(t, transport, on("a", "b"))
	require.NoError(t, transport.Publish(t.Context(), numbered("a", 1, 2)))
	member.await(1)
	awaitNoLag(t, transport, "a")
	allow(kafkago.ACLOperationTypeRead)
	assert.Equal(t, []string{"1", "0"}, brokertest.Values(member.await(2)))
}
