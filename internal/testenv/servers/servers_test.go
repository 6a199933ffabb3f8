//go:build integration

package servers_test

import (
	"database/sql"
	"net"
	"syscall"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/sasl/scram"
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

func TestKafkaWithSASL(t *testing.T) {
	s := servers.Kafka(t, servers.KafkaOptions{
		Protocol:   "SASL_PLAINTEXT",
		FormatArgs: []string{"--add-scram", "SCRAM-SHA-256=[name=forum,password=right]"},
		Properties: map[string]string{
			"sasl.enabled.mechanisms":                             "SCRAM-SHA-256",
			"listener.name.client.scram-sha-256.sasl.jaas.config": "org.apache.kafka.common.security.scram.ScramLoginModule required;",
		},
	})
	logIn := func(password string) error {
		mechanism, err := scram.Mechanism(scram.SHA256, "forum", password)
		require.NoError(t, err)
		conn, err := (&kafka.Dialer{SASLMechanism: mechanism}).DialContext(t.Context(), "tcp", s.Addr)
		if err != nil {
			return err
		}
		return conn.Close()
	}
	assert.NoError(t, logIn("right"))
	assert.ErrorIs(t, logIn("wrong"), kafka.SASLAuthenticationFailed)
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
