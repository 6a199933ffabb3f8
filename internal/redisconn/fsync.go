package redisconn

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"
)

// ErrNotSynced means that Redis answered, but did not confirm that a write is on disk.
var ErrNotSynced = errors.New("the write is not in the append-only file of Redis")

// syncTimeout covers two turns of `appendfsync everysec` on a slow disk.
const syncTimeout = 4 * time.Second

// Sync waits until all that was written through conn is on Redis's disk. That takes no time under
// `appendfsync always` and up to a second under `everysec`. Redis before 7.2 cannot be asked, and is
// as durable as its settings.
func Sync(ctx context.Context, conn *redis.Conn) error {
	synced, err := conn.WaitAOF(ctx, 1, 0, syncTimeout).Result()
	switch {
	case redis.HasErrorPrefix(err, "unknown command"):
		return nil
	case Refused(err):
		return fmt.Errorf("%w: %w", ErrNotSynced, err)
	case err != nil:
		return err
	case synced[0] == 0:
		return fmt.Errorf("%w after %s", ErrNotSynced, syncTimeout)
	}
	return nil
}

// Refused tells an error that Redis sent from a failure to reach it.
func Refused(err error) bool {
	var reply redis.Error
	return errors.As(err, &reply)
}
