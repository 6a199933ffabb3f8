package redisconn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
)

// minVersion is the first major version with EXPIRE NX, which the dedup cache needs.
const minVersion = 7

// ErrUnsuitable marks a Redis that answers, but cannot do what Tidings would ask of it.
var ErrUnsuitable = errors.New("this Redis cannot be used")

// Check returns ErrUnsuitable, with the reason, for a server that is of no use to Tidings at all.
// Any other error means that it could not be asked.
func Check(ctx context.Context, client *redis.Client) error {
	_, err := usableMode(ctx, client)
	return err
}

// CheckNotCluster is Check for a use whose scripts touch several keys, which Redis Cluster forbids.
// The error names the use.
func CheckNotCluster(ctx context.Context, client *redis.Client, use string) error {
	mode, err := usableMode(ctx, client)
	if mode == "cluster" {
		return fmt.Errorf("%w: %s does not work on Redis Cluster; use a single server or Sentinel, version %d or later",
			ErrUnsuitable, use, minVersion)
	}
	return err
}

func usableMode(ctx context.Context, client *redis.Client) (string, error) {
	_, mode, err := describe(ctx, client.Process)
	if mode == "sentinel" {
		return "", fmt.Errorf("%w: it is a Sentinel; add ?master_name=NAME to the URL", ErrUnsuitable)
	}
	return mode, err
}

// checkVersion runs on each new connection, so it also covers a server that was down at the start.
func checkVersion(ctx context.Context, conn *redis.Conn) error {
	version, _, err := describe(ctx, conn.Process)
	if err != nil {
		return err
	}
	majorText, _, _ := strings.Cut(version, ".")
	if major, err := strconv.Atoi(majorText); err == nil && major < minVersion {
		return tooOldError{version}
	}
	return nil
}

// tooOldError matches ErrUnsuitable without wrapping it, because go-redis unwraps the error of a
// new connection, and would leave out the version.
type tooOldError struct{ version string }

func (e tooOldError) Error() string {
	return fmt.Sprintf("%v: it is Redis %s, and Tidings needs Redis %d or later", ErrUnsuitable, e.version, minVersion)
}

func (tooOldError) Is(target error) bool { return target == ErrUnsuitable }

// describe returns the server's version and mode, or empty strings if it will not tell. It tries two
// commands, since an ACL may forbid INFO, and old servers lack HELLO.
func describe(ctx context.Context, process func(context.Context, redis.Cmder) error) (version, mode string, err error) {
	info := redis.NewInfoCmd(ctx, "INFO", "server")
	if err := process(ctx, info); !Refused(err) {
		mode = cmp.Or(info.Item("Server", "redis_mode"), info.Item("Server", "server_mode")) // The second is Valkey's.
		return info.Item("Server", "redis_version"), mode, err
	}
	hello := redis.NewMapStringInterfaceCmd(ctx, "HELLO")
	if err := process(ctx, hello); err != nil && !Refused(err) {
		return "", "", err
	}
	version, _ = hello.Val()["version"].(string)
	mode, _ = hello.Val()["mode"].(string)
	return version, mode, nil
}
