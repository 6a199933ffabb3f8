//go:build integration

package servers_test

import (
	"database/sql"
	"net"
	"syscall"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/internal/testenv/servers"
)

type server interface {
	Start()
	Kill()
	Wipe()
}

// checkLifecycle holds a server to what fault tests rely on. create stores one thing, and fails if
// the server already has it.
func checkLifecycle(t *testing.T, s server, addr string, create func() error, exists string) {
	t.Helper()
	require.NoError(t, create())

	s.Kill()
	_, err := net.Dial("tcp", addr)
	require.ErrorIs(t, err, syscall.ECONNREFUSED)

	s.Start()
	require.ErrorContains(t, create(), exists, "data outlives a kill")

	s.Wipe()
	s.Start()
	assert.NoError(t, create(), "data does not outlive a wipe")
}

func TestMySQL(t *testing.T) {
	s := servers.MySQL(t)
	checkLifecycle(t, s, s.Addr, func() error {
		db, err := sql.Open("mysql", s.DSN)
		require.NoError(t, err)
		defer db.Close()
		_, err = db.ExecContext(t.Context(), "CREATE TABLE a (b INT)")
		return err
	}, "already exists")
}

func TestRedis(t *testing.T) {
	s := servers.Redis(t)
	checkLifecycle(t, s, s.Addr, func() error {
		client := redis.NewClient(&redis.Options{Addr: s.Addr, MaxRetries: -1})
		defer client.Close()
		return client.XGroupCreateMkStream(t.Context(), "a", "b", "0").Err()
	}, "already exists")
}

func TestKafka(t *testing.T) {
	s := servers.Kafka(t, servers.KafkaOptions{})
	checkLifecycle(t, s, s.Addr, func() error { return createTopic(t, s.Addr, 1) }, "Already Exists")
}

func TestKafkaCluster(t *testing.T) {
	s := servers.Kafka(t, servers.KafkaOptions{Brokers: 3})
	assert.NoError(t, createTopic(t, s.Addr, 3))
}

func createTopic(t *testing.T, addr string, replicas int) error {
	t.Helper()
	transport := &kafka.Transport{}
	defer transport.CloseIdleConnections()
	client := &kafka.Client{Addr: kafka.TCP(addr), Transport: transport}
	created, err := client.CreateTopics(t.Context(), &kafka.CreateTopicsRequest{
		Topics: []kafka.TopicConfig{{Topic: "a", NumPartitions: 1, ReplicationFactor: replicas}},
	})
	if err != nil {
		return err
	}
	return created.Errors["a"]
}
