//go:build integration

package testenv

import (
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/configs"
)

func TestCleanupRemovesOnlyWhatTheTestMade(t *testing.T) {
	require.NotEmpty(t, KafkaBrokers(), "export the variables of `scripts/services env`")
	options, err := redis.ParseURL(RedisURL())
	require.NoError(t, err)
	cache := redis.NewClient(options)
	defer cache.Close()
	conn, err := kafka.DialContext(t.Context(), "tcp", KafkaBrokers()[0])
	require.NoError(t, err)
	defer conn.Close()

	hasTopic := func(cfg configs.Config) bool {
		_, err := conn.ReadPartitions(cfg.Prefix + "like")
		return err == nil
	}
	fill := func(t *testing.T) configs.Config {
		t.Helper()
		cfg := Config(t)
		require.NoError(t, execMySQL(t.Context(), cfg.MySQLDSN, "CREATE TABLE a (b INT)"))
		require.NoError(t, cache.Set(t.Context(), cfg.Prefix+"key", 1, 0).Err())
		require.NoError(t, conn.CreateTopics(kafka.TopicConfig{Topic: cfg.Prefix + "like", NumPartitions: 1, ReplicationFactor: 1}))
		require.Eventually(t, func() bool { return hasTopic(cfg) }, time.Minute, 20*time.Millisecond)
		return cfg
	}
	running := fill(t)
	var ended configs.Config
	t.Run("another test", func(t *testing.T) { ended = fill(t) })

	require.ErrorContains(t, execMySQL(t.Context(), ended.MySQLDSN, "SELECT 1"), "Unknown database")
	assert.Zero(t, cache.Exists(t.Context(), ended.Prefix+"key").Val())
	assert.Eventually(t, func() bool { return !hasTopic(ended) }, time.Minute, 20*time.Millisecond)

	require.NoError(t, execMySQL(t.Context(), running.MySQLDSN, "SELECT b FROM a"))
	assert.EqualValues(t, 1, cache.Exists(t.Context(), running.Prefix+"key").Val())
	assert.True(t, hasTopic(running))
}
