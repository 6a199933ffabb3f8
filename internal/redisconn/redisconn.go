// Package redisconn makes Redis clients that fail fast and leave retrying to their callers.
package redisconn

import (
	"errors"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// ErrBadURL does not wrap the parser's error, which quotes the URL and so the password.
var ErrBadURL = errors.New("the Redis URL must read redis[s]://[user:password@]host[:port][/database], " +
	"with special characters in the password percent-encoded and only options that go-redis knows")

const (
	dialTimeout = time.Second
	// ioTimeout leaves room for a slow fsync. Callers in a hurry set a deadline on their context.
	ioTimeout = 5 * time.Second
)

// go-redis writes every failed dial to standard error. Our callers log the same failures once an
// outage, and the library's logger is a global that is only safe to set before any client exists.
func init() { logging.Disable() }

// Open returns a client for the URL without touching the network. The client never repeats a
// command, since the first try may have taken effect, and it honours context deadlines.
func Open(url string) (*redis.Client, error) {
	options, err := redis.ParseURL(url)
	if err != nil {
		return nil, ErrBadURL
	}
	options.MaxRetries = -1
	options.DialerRetries = 1
	options.ContextTimeoutEnabled = true
	if options.DialTimeout == 0 {
		options.DialTimeout = dialTimeout
	}
	if options.ReadTimeout == 0 {
		options.ReadTimeout = ioTimeout
	}
	options.Protocol = 2
	options.DisableIdentity = true
	options.MaintNotificationsConfig = &maintnotifications.Config{
		Mode:         maintnotifications.ModeDisabled,
		EndpointType: maintnotifications.EndpointTypeNone,
	}
	return redis.NewClient(options), nil
}
