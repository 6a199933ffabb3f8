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

func (t *Transport) checkFsync(ctx context.Context) error {
	config, err := t.client.ConfigGet(ctx, "appendfsync").Result()
	if redisconn.Refused(err) {
		return nil // Hosted servers often withhold CONFIG. Publish still asks for each fsync.
	}
	if err != nil {
		return fmt.Errorf("ask Redis for its settings: %w", err)
	}
	switch config["appendfsync"] {
	case "no":
		return fmt.Errorf("%w: it never syncs its append-only file; set appendfsync to always", ErrUnsafe)
	case "everysec":
		if redis.HasErrorPrefix(t.client.Do(ctx, "WAITAOF", 0, 0, 1).Err(), "unknown command") {
			return fmt.Errorf("%w: before 7.2 it cannot confirm a sync; set appendfsync to always", ErrUnsafe)
		}
		t.options.Logger.Warn("each publish waits up to a second for Redis's disk; set appendfsync to always")
	}
	return nil
}
