package redisstream

import (
	"context"
	"fmt"

	"tidings/internal/redisconn"
)

// Check returns redisconn.ErrUnsuitable, with the setting to change, if Redis could lose records. Any other error
// means that Redis could not be asked.
func (t *Transport) Check(ctx context.Context) error {
	if err := redisconn.CheckNotCluster(ctx, t.client, "the transport"); err != nil {
		return err
	}
	info := t.client.InfoMap(ctx)
	if err := info.Err(); err != nil {
		return fmt.Errorf("ask Redis for its settings: %w", err)
	}
	if policy := info.Item("Memory", "maxmemory_policy"); policy != "noeviction" {
		return fmt.Errorf("%w as the transport: it evicts keys (%s); set maxmemory-policy to noeviction", redisconn.ErrUnsuitable, policy)
	}
	if info.Item("Persistence", "aof_enabled") != "1" {
		return fmt.Errorf("%w as the transport: it has no append-only file; set appendonly to yes", redisconn.ErrUnsuitable)
	}
	return t.checkFsync(ctx)
}

// checkFsync passes a Redis that is known to sync every write, or that Publish can ask for each sync.
func (t *Transport) checkFsync(ctx context.Context) error {
	config, err := t.client.ConfigGet(ctx, "*append*").Result()
	if redisconn.Refused(err) { // Hosted servers often withhold CONFIG.
		return t.checkWaitAOF(ctx, "allow CONFIG GET, or WAITAOF on Redis 7.2 or later")
	}
	if err != nil {
		return fmt.Errorf("ask Redis for its settings: %w", err)
	}
	if redisconn.SyncsEveryWrite(config) {
		return nil
	}
	switch config["appendfsync"] {
	case "no":
		return fmt.Errorf("%w as the transport: it never syncs its append-only file; set appendfsync to always", redisconn.ErrUnsuitable)
	case "everysec":
		t.options.Logger.Warn("each publish waits up to a second for Redis's disk; set appendfsync to always")
	}
	return t.checkWaitAOF(ctx, "set appendfsync to always and no-appendfsync-on-rewrite to no, or allow WAITAOF on Redis 7.2 or later")
}

// checkWaitAOF does not take a passing refusal, such as LOADING, for a verdict.
func (t *Transport) checkWaitAOF(ctx context.Context, remedy string) error {
	switch err := t.client.Do(ctx, "WAITAOF", 0, 0, 1).Err(); {
	case redisconn.Withheld(err):
		return fmt.Errorf("%w as the transport: it cannot confirm that a write is on disk; %s", redisconn.ErrUnsuitable, remedy)
	case err != nil:
		return fmt.Errorf("ask Redis to confirm a sync: %w", err)
	}
	return nil
}
