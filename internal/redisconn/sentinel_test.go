//go:build integration

package redisconn_test

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/internal/redisconn"
	"tidings/internal/testenv/servers"
)

func open(t *testing.T, url string) *redis.Client {
	t.Helper()
	client, err := redisconn.Open(url)
	require.NoError(t, err)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// A machine that goes silent takes with it the primary and the Sentinel that the client was using.
func TestFailoverWhenThePrimaryAndASentinelGoSilent(t *testing.T) {
	group := servers.RedisWithSentinels(t)
	// Told of one Sentinel only, the client must use that one, and learns of the others from it.
	client := open(t, "redis://:sentinel-secret@"+group.Sentinels[0].Addr+"?master_name=main&password=server-secret")
	require.NoError(t, client.Set(t.Context(), "k", "before", 0).Err())

	group.Sentinels[0].Signal(syscall.SIGSTOP)
	group.Primary.Signal(syscall.SIGSTOP)
	written := func() bool { return client.Set(t.Context(), "k", "after", 0).Err() == nil }
	require.Eventually(t, written, time.Minute, 50*time.Millisecond)
}

func TestMistakesInASentinelURLAreNamedWithoutThePasswords(t *testing.T) {
	group := servers.RedisWithSentinels(t)
	for _, password := range []string{"sentinel-secret", "server-secret"} {
		err := open(t, strings.Replace(group.URL, password, "wrong-secret", 1)).Ping(t.Context()).Err()
		require.ErrorContains(t, err, "WRONGPASS")
		assert.NotContains(t, err.Error(), "secret")
	}

	err := redisconn.Check(t.Context(), open(t, "redis://:sentinel-secret@"+group.Sentinels[0].Addr))
	require.ErrorIs(t, err, redisconn.ErrUnsuitable)
	require.ErrorContains(t, err, "master_name")
}

func TestOldRedisIsRefusedThoughItForbidsInfo(t *testing.T) {
	server := servers.Redis6(t)
	admin := redis.NewClient(&redis.Options{Addr: server.Addr})
	defer admin.Close()
	require.NoError(t, admin.ACLSetUser(t.Context(), "default", "-info").Err())

	err := open(t, server.URL).Ping(t.Context()).Err()
	require.ErrorIs(t, err, redisconn.ErrUnsuitable)
	require.ErrorContains(t, err, "it is Redis 6.2")
}
