package redisconn_test

import (
	"bytes"
	"io"
	"log/slog"
	"strings"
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

func TestOutageLogsChangesOnly(t *testing.T) {
	var log bytes.Buffer
	outage := redisconn.NewOutage(slog.New(slog.NewTextHandler(&log, nil)), "reading")
	for _, err := range []error{nil, io.EOF, io.EOF, nil, nil} {
		outage.Report(err)
	}
	lines := strings.Split(strings.TrimSpace(log.String()), "\n")
	require.Len(t, lines, 2)
	assert.Contains(t, lines[0], "error=EOF")
	assert.Contains(t, lines[1], "working again")
}
