package redisconn_test

import (
	"testing"

	"github.com/alicebob/miniredis/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
	} {
		_, err := redisconn.Open(url)
		require.ErrorIs(t, err, redisconn.ErrBadURL, url)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
