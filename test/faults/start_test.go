//go:build integration && linux

package faults

import (
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/configs"
)

func TestWhatCannotKeepTheGuaranteesIsRefusedAtStart(t *testing.T) {
	runBesideFaults(t)
	refused := func(t *testing.T, n *node, reason string) {
		n.launch()
		assert.Equal(t, 1, n.wait())
		assert.Contains(t, n.log.String(), reason)
	}
	onRedis := func(t *testing.T, args ...string) *site {
		s := newSite(t).withRedis(args...)
		s.cfg.Transport = configs.TransportRedis
		return s
	}
	t.Run("separate roles on the in-process queue", func(t *testing.T) {
		refused(t, newSite(t).node("api"), "in-process queue")
		refused(t, newSite(t).node("worker"), "in-process queue")
	})
	t.Run("a Redis that evicts", func(t *testing.T) {
		refused(t, onRedis(t, "--maxmemory-policy", "allkeys-lru").node("all"), "noeviction")
	})
	t.Run("a Redis with no append-only file that comes up later", func(t *testing.T) {
		s := onRedis(t, "--appendonly", "no")
		s.redis.Kill()
		n := s.node("all")
		n.start()
		s.redis.Start()
		refused(t, n, "appendonly")
	})
	t.Run("a newer schema", func(t *testing.T) {
		s := sharedSite(t)
		s.stack()
		_, err := s.db.ExecContext(t.Context(), "INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, TRUE)")
		require.NoError(t, err)
		refused(t, s.node("all"), "run a newer Tidings")
	})
}

func TestSeveralInstancesStartAndMigrateAtOnce(t *testing.T) {
	runBesideFaults(t)
	for name, start := range map[string]func(t *testing.T) *site{
		"MySQL":  func(t *testing.T) *site { return sharedSite(t).start(3, 3) },
		"SQLite": func(t *testing.T) *site { return newSite(t).start(4, 0) },
	} {
		t.Run(name, func(t *testing.T) {
			c := newCrowd(start(t), 16, 8)
			c.work(300)
			c.verify()
		})
	}
}

func TestTheOutboxJobsKeysAndCacheDoNotPileUp(t *testing.T) {
	runBesideFaults(t)
	s := sharedSite(t).withRedis().start(1, 1)
	c := newCrowd(s, 16, 8)
	c.work(2000)
	c.verify()
	assert.Zero(t, s.number("SELECT COUNT(*) FROM jobs"))

	cache := redis.NewClient(&redis.Options{Addr: s.redis.Addr, ReadTimeout: patience})
	defer cache.Close()
	await(t, "a key in the cache", func() bool {
		c.roundTrip()
		return cache.DBSize(t.Context()).Val() > 0
	})
	keys, err := cache.Keys(t.Context(), "*").Result()
	require.NoError(t, err)
	assert.LessOrEqual(t, len(keys), 2, "%s", keys)
	for _, key := range keys {
		assert.Positive(t, cache.TTL(t.Context(), key).Val(), key)
	}

	// A day passes.
	require.Positive(t, s.number("SELECT COUNT(*) FROM receipts"))
	_, err = s.db.ExecContext(t.Context(), "UPDATE receipts SET created_at = created_at - ?", (25 * time.Hour).Microseconds())
	require.NoError(t, err)
	_, err = s.db.ExecContext(t.Context(), "UPDATE outbox_chunks SET created_at = created_at - ?", (25 * time.Hour).Microseconds())
	require.NoError(t, err)
	await(t, "the worker's chores", func() bool {
		return s.number("SELECT (SELECT COUNT(*) FROM outbox_chunks) + (SELECT COUNT(*) FROM receipts)") == 0
	})
	assert.LessOrEqual(t, s.number("SELECT COUNT(*) FROM confirmed_blocks"), int64(1))
	c.work(100)
	c.verify()
}
