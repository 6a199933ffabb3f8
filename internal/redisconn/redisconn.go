// Package redisconn makes Redis clients that fail fast and leave retrying to their callers.
package redisconn

import (
	"cmp"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"

	"tidings/configs"
)

const (
	dialTimeout = time.Second
	// ioTimeout leaves room for a slow fsync. Callers in a hurry set a deadline on their context.
	ioTimeout = 5 * time.Second
)

// go-redis writes every failed dial to standard error. Our callers log the same failures once an
// outage, and the library's logger is a global that is only safe to set before any client exists.
func init() { logging.Disable() }

// Open returns a client for the URL without touching the network. The client never repeats a
// command, since the first try may have taken effect, and it honours context deadlines. On a server
// that is too old, every command fails with ErrUnsuitable.
func Open(url string) (*redis.Client, error) {
	server, sentinel, err := configs.ParseRedisURL(url)
	if err != nil {
		return nil, fmt.Errorf("the Redis URL: %w", err)
	}
	if sentinel != nil {
		return openSentinel(sentinel), nil
	}
	return openServer(server), nil
}

func openServer(options *redis.Options) *redis.Client {
	options.MaxRetries = -1
	options.DialerRetries = 1
	options.ContextTimeoutEnabled = true
	options.DialTimeout = cmp.Or(options.DialTimeout, dialTimeout)
	options.ReadTimeout = cmp.Or(options.ReadTimeout, ioTimeout)
	options.Protocol = 2
	options.DisableIdentity = true
	options.OnConnect = checkVersion
	options.MaintNotificationsConfig = &maintnotifications.Config{
		Mode:         maintnotifications.ModeDisabled,
		EndpointType: maintnotifications.EndpointTypeNone,
	}
	return redis.NewClient(options)
}

// openSentinel returns a client that asks the Sentinels for the primary whenever it connects.
func openSentinel(options *redis.FailoverOptions) *redis.Client {
	sentinelTimeout := cmp.Or(options.DialTimeout, dialTimeout)
	options.MaxRetries = -1
	options.DialerRetries = 1
	options.ContextTimeoutEnabled = true
	options.DialTimeout = 5 * sentinelTimeout
	options.ReadTimeout = cmp.Or(options.ReadTimeout, ioTimeout)
	options.Protocol = 2
	options.DisableIdentity = true
	options.OnConnect = checkVersion
	options.MinIdleConns, options.PipelineMinIdleConns = 0, 0 // Nothing may connect before we return.
	client := redis.NewFailoverClient(options)

	// go-redis is slow to leave a silent Sentinel unless asking it times out, twice, before the dial
	// that asked does. It has no separate timeouts for Sentinels. But the client has now copied its own,
	// so these shorter ones reach only the connections to Sentinels.
	options.DialTimeout = sentinelTimeout
	options.ReadTimeout = sentinelTimeout
	return client
}
