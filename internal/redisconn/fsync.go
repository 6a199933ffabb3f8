package redisconn

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"
)

// ErrNotSynced means that Redis answered, but did not confirm that a write is on disk.
var ErrNotSynced = errors.New("cannot confirm that the write is in the append-only file of Redis")

// syncTimeout covers two turns of `appendfsync everysec` on a slow disk.
const syncTimeout = 4 * time.Second

// Sync waits until all that was written through conn is on Redis's disk. That takes no time under
// `appendfsync always` and up to a second under `everysec`.
//
// If Redis lacks or forbids WAITAOF, its settings must say that it syncs before it replies. They are
// read each time, because settings and rights can change while we run.
func Sync(ctx context.Context, conn *redis.Conn) error {
	synced, err := conn.WaitAOF(ctx, 1, 0, syncTimeout).Result()
	switch {
	case Withheld(err):
		return requireSyncOnEveryWrite(ctx, conn, err)
	case Refused(err):
		return fmt.Errorf("%w: %w", ErrNotSynced, err)
	case err != nil:
		return err
	case synced[0] == 0:
		return fmt.Errorf("%w after %s", ErrNotSynced, syncTimeout)
	}
	return nil
}

func requireSyncOnEveryWrite(ctx context.Context, conn *redis.Conn, waitErr error) error {
	settings, err := conn.ConfigGet(ctx, "*append*").Result()
	switch {
	case unknownCommand(waitErr) && unknownCommand(err):
		// A server with neither command is refused as the transport at the start, and a running
		// server cannot lose a command.
		return nil
	case err != nil && !Refused(err):
		return err
	case !SyncsEveryWrite(settings):
		return fmt.Errorf("%w: allow WAITAOF, or allow CONFIG GET with appendonly yes and appendfsync always", ErrNotSynced)
	}
	return nil
}

// SyncsEveryWrite reports whether the reply to `CONFIG GET *append*` is that of a Redis that has
// each write on disk before it replies.
func SyncsEveryWrite(settings map[string]string) bool {
	return settings["appendonly"] == "yes" && settings["appendfsync"] == "always" && settings["no-appendfsync-on-rewrite"] != "yes"
}

// Refused tells an error that Redis sent from a failure to reach it.
func Refused(err error) bool {
	var reply redis.Error
	return errors.As(err, &reply)
}

// Withheld reports whether Redis lacks a command or forbids it, as opposed to a passing refusal
// such as LOADING.
func Withheld(err error) bool { return unknownCommand(err) || redis.HasErrorPrefix(err, "NOPERM") }

func unknownCommand(err error) bool { return redis.HasErrorPrefix(err, "unknown command") }
