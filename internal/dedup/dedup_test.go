package dedup

import (
	"context"
	"log/slog"
	"net"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/internal/redisconn"
	"tidings/internal/testenv"
)

func newCache(t *testing.T, url, prefix string) *Cache {
	t.Helper()
	client, err := redisconn.Open(url)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, client.Close()) })
	cache := New(client, prefix, slog.New(slog.DiscardHandler))
	cache.timeout, cache.cooldown = time.Minute, time.Hour
	return cache
}

// private is for tests that move the server's clock or make it fail.
func private(t *testing.T) (*miniredis.Miniredis, *Cache) {
	t.Helper()
	server := miniredis.RunT(t)
	return server, newCache(t, "redis://"+server.Addr(), "")
}

func shared(t *testing.T) *Cache {
	t.Helper()
	if url := testenv.RedisURL(); url != "" {
		return newCache(t, url, testenv.Prefix(t))
	}
	_, cache := private(t)
	return cache
}

func TestSeesOnlyWhatWasMarkedInItsScope(t *testing.T) {
	cache := shared(t)
	ids := make([]string, 10_000)
	for i := range ids {
		ids[i] = "id-" + strconv.Itoa(i)
	}
	cache.Mark(t.Context(), "inbox:1", ids[:6000])

	want := slices.Concat(slices.Repeat([]bool{true}, 6000), make([]bool, 4000))
	assert.Equal(t, want, cache.Seen(t.Context(), "inbox:1", ids))
	assert.NotContains(t, cache.Seen(t.Context(), "inbox:2", ids), true)
	assert.Empty(t, cache.Seen(t.Context(), "inbox:1", nil))
}

func TestSizeIsBounded(t *testing.T) {
	cache := shared(t)
	cache.setSize = 2
	ids := []string{"a", "b", "c", "d", "e"}
	for _, id := range ids {
		cache.Mark(t.Context(), "g", []string{id})
	}
	assert.Equal(t, []bool{false, false, true, true, true}, cache.Seen(t.Context(), "g", ids))
}

func TestIDsLastHalfTheExpiryAndThenGo(t *testing.T) {
	server, cache := private(t)
	cache.Mark(t.Context(), "g", []string{"a"})
	server.FastForward(expiry - time.Second)
	cache.Mark(t.Context(), "g", []string{"b"})
	assert.Equal(t, []bool{true, true}, cache.Seen(t.Context(), "g", []string{"a", "b"}))
	server.FastForward(expiry / 2)
	assert.Equal(t, []bool{false, true}, cache.Seen(t.Context(), "g", []string{"a", "b"}))
	server.FastForward(expiry)
	assert.Empty(t, server.Keys())
}

func TestFailingRedisIsLeftAloneForTheCooldown(t *testing.T) {
	server, cache := private(t)
	ids := []string{"a"}
	cache.Mark(t.Context(), "g", ids)
	server.SetError("LOADING")
	assert.Equal(t, []bool{false}, cache.Seen(t.Context(), "g", ids))
	server.SetError("")
	assert.Equal(t, []bool{false}, cache.Seen(t.Context(), "g", ids))

	cache.retryAt.Store(new(time.Now().Add(-time.Second)))
	for range 2 {
		assert.Equal(t, []bool{true}, cache.Seen(t.Context(), "g", ids))
	}
}

func TestSilentRedisTimesOut(t *testing.T) {
	silent, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { assert.NoError(t, silent.Close()) }()
	cache := newCache(t, "redis://"+silent.Addr().String()+"?read_timeout=1h", "")
	cache.timeout = 20 * time.Millisecond

	assert.Equal(t, []bool{false}, cache.Seen(t.Context(), "g", []string{"a"}))
	assert.False(t, cache.admit())
}

func TestCancelledCallerStartsNoCooldown(t *testing.T) {
	cache := shared(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	cache.Mark(ctx, "g", []string{"a"})
	assert.True(t, cache.admit())
}

func TestWithoutRedisNothingIsSeen(t *testing.T) {
	cache := New(nil, "", slog.New(slog.DiscardHandler))
	cache.Mark(t.Context(), "g", []string{"a"})
	assert.Equal(t, []bool{false}, cache.Seen(t.Context(), "g", []string{"a"}))
}
