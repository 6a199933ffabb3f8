package redisstream

import (
	"context"
	"errors"
	"fmt"

	"github.com/redis/go-redis/v9"

	"tidings/internal/redisconn"
)

// ErrUnsafe marks a Redis that answers, but is set up in a way that can lose acknowledged records.
var ErrUnsafe = errors.New("this Redis cannot be the transport")

// Check returns ErrUnsafe, with the setting to change, if Redis could lose records. Any other error
// means that Redis could not be asked.
func (t *Transport) Check(ctx context.Context) error {
	info := t.client.InfoMap(ctx)
	if err := info.Err(); err != nil {
		return fmt.Errorf("ask Redis for its settings: %w", err)
	}
	if info.Item("Cluster", "cluster_enabled") == "1" {
		return fmt.Errorf("%w: it is part of a cluster; use a single server", ErrUnsafe)
	}
	if policy := info.Item("Memory", "maxmemory_policy"); policy != "noeviction" {
		return fmt.Errorf("%w: it evicts keys (%s); set maxmemory-policy to noeviction", ErrUnsafe, policy)
	}
	if info.Item("Persistence", "aof_enabled") != "1" {
		return fmt.Errorf("%w: it has no append-only file; set appendonly to yes", ErrUnsafe)
	}
	return t.checkFsync(ctx)
}

// checkFsync passes a Redis that is known to sync every write, or that Publish can ask for each sync.
func (t *Transport) checkFsync(ctx context.Context) error {
	config, err := t.client.ConfigGet(ctx, "appendfsync").Result()
	if redisconn.Refused(err) { // Hosted servers often withhold CONFIG.
		return t.checkWaitAOF(ctx, "allow CONFIG GET, or WAITAOF on Redis 7.2 or later")
	}
	if err != nil {
		return fmt.Errorf("ask Redis for its settings: %w", err)
	}
	switch config["appendfsync"] {
	case "always":
		return nil
	case "no":
		return fmt.Errorf("%w: it never syncs its append-only file; set appendfsync to always", ErrUnsafe)
	case "everysec":
		t.options.Logger.Warn("each publish waits up to a second for Redis's disk; set appendfsync to always")
	}
	return t.checkWaitAOF(ctx, "set appendfsync to always, or allow WAITAOF on Redis 7.2 or later")
}

// checkWaitAOF does not take a passing refusal, such as LOADING, for a verdict.
func (t *Transport) checkWaitAOF(ctx context.Context, remedy string) error {
	switch err := t.client.Do(ctx, "WAITAOF", 0, 0, 1).Err(); {
	case redis.HasErrorPrefix(err, "unknown command") || redis.HasErrorPrefix(err, "NOPERM"):
		return fmt.Errorf("%w: it cannot confirm that a write is on disk; %s", ErrUnsafe, remedy)
	case err != nil:
		return fmt.Errorf("ask Redis to confirm a sync: %w", err)
	}
	return nil
}
