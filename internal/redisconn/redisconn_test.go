package redisconn_test

import (
	"testing"

	"github.com/alicebob/miniredis/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/internal/redisconn"
)

func TestOpenSignsIn(t *testing.T) {
	server := miniredis.RunT(t)
	server.RequireAuth("p@ss/word")
	client, err := redisconn.Open("redis://:p%40ss%2Fword@" + server.Addr() + "/2")
	require.NoError(t, err)
	defer func() { assert.NoError(t, client.Close()) }()

	require.NoError(t, client.Set(t.Context(), "k", "v", 0).Err())
	assert.True(t, server.DB(2).Exists("k"))
}

func TestBadURLKeepsThePassword(t *testing.T) {
	for _, url := range []string{
		"redis://:hunter2@127.0.0.1:port", "redis://:12/hunter2@127.0.0.1", "redis://:hunter2%zz@127.0.0.1",
		"http://:hunter2@127.0.0.1", "hunter2:6379", "redis://127.0.0.1?hunter2=1",
		"redis://127.0.0.1?master_name=&password=hunter2", "redis://127.0.0.1?master_name=m&password=hunter2%zz",
		"redis://127.0.0.1?master_name=m&password=1&hunter2", "redis://127.0.0.1?master_name=m&addr=hunter2",
		"redis://127.0.0.1?master_name=m&password=1#hunter2",
	} {
		_, err := redisconn.Open(url)
		require.ErrorIs(t, err, configs.ErrRedisURL, url)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestSentinelURLMayNotChooseReplicas(t *testing.T) {
	for _, option := range []string{"replica_only", "route_by_latency", "route_randomly"} {
		_, err := redisconn.Open("redis://127.0.0.1?master_name=m&" + option + "=true")
		require.ErrorContains(t, err, "must go to the primary")
	}
}
