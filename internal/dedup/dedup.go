// Package dedup remembers in Redis which events a group has lately stored, so that a redelivery
// need not reach the database. It may forget an id at any time, but never claims one that it was
// not told: the database has the last word.
package dedup

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"tidings/internal/outage"
)

// A scope has two sets of ids. The young one replaces the old one when it is full or half-way to
// its expiry. So an id is kept for two minutes or 100,000 later ids, whichever comes first, and a
// scope never holds much more than 200,000 however fast events come.
const (
	setSize = 100_000
	expiry  = 4 * time.Minute

	rotate = `
local young, old = KEYS[1], KEYS[2]
local left = redis.call('PTTL', young)
if left >= 0 and (left < tonumber(ARGV[2]) or redis.call('SCARD', young) >= tonumber(ARGV[1])) then
  redis.call('UNLINK', old)
  redis.call('RENAME', young, old)
end
return 0`
)

// A Redis that is down or silent costs one timeout, and is then left alone for the cooldown.
const (
	timeout  = 250 * time.Millisecond
	cooldown = 5 * time.Second
)

// Cache is safe for concurrent use. A scope is a group and its epoch.
type Cache struct {
	client  *redis.Client
	prefix  string
	outage  *outage.Log
	retryAt atomic.Pointer[time.Time] // nil while Redis is well

	setSize           int64
	timeout, cooldown time.Duration
}

// New returns a cache on a client from redisconn.Open. With a nil client it has seen nothing.
func New(client *redis.Client, prefix string, logger *slog.Logger) *Cache {
	return &Cache{
		client: client, prefix: prefix + "tidings:dedup:",
		outage:  outage.New(logger, "using the Redis dedup cache"),
		setSize: setSize, timeout: timeout, cooldown: cooldown,
	}
}

// Seen reports for each id whether it was marked. If Redis fails, none was.
func (c *Cache) Seen(ctx context.Context, scope string, ids []string) []bool {
	seen := make([]bool, len(ids))
	c.try(ctx, ids, func(ctx context.Context, members []any) error {
		young, old := c.keys(scope)
		pipe := c.client.Pipeline()
		answers := []*redis.BoolSliceCmd{pipe.SMIsMember(ctx, young, members...), pipe.SMIsMember(ctx, old, members...)}
		if _, err := pipe.Exec(ctx); err != nil {
			return err
		}
		for _, answer := range answers {
			for i, found := range answer.Val() {
				seen[i] = seen[i] || found
			}
		}
		return nil
	})
	return seen
}

// Mark remembers ids. Call it only once their work is committed.
func (c *Cache) Mark(ctx context.Context, scope string, ids []string) {
	c.try(ctx, ids, func(ctx context.Context, members []any) error {
		young, old := c.keys(scope)
		// One transaction, so that no set is ever left without an expiry.
		tx := c.client.TxPipeline()
		tx.Eval(ctx, rotate, []string{young, old}, c.setSize, (expiry / 2).Milliseconds())
		tx.SAdd(ctx, young, members...)
		tx.ExpireNX(ctx, young, expiry)
		_, err := tx.Exec(ctx)
		return err
	})
}

func (c *Cache) keys(scope string) (young, old string) {
	return c.prefix + scope + ":young", c.prefix + scope + ":old"
}

// try calls Redis about ids, unless it has failed lately.
func (c *Cache) try(ctx context.Context, ids []string, call func(ctx context.Context, members []any) error) {
	if c.client == nil || len(ids) == 0 || !c.admit() {
		return
	}
	members := make([]any, len(ids))
	for i, id := range ids {
		members[i] = id
	}
	callCtx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	err := call(callCtx, members)
	switch {
	case err == nil:
		c.retryAt.Store(nil)
	case ctx.Err() != nil:
		return // The caller gave up, which says nothing about Redis.
	default:
		c.retryAt.Store(new(time.Now().Add(c.cooldown)))
	}
	c.outage.Report(err)
}

// admit lets just one caller find out whether Redis is back after a cooldown.
func (c *Cache) admit() bool {
	at, now := c.retryAt.Load(), time.Now()
	return at == nil || now.After(*at) && c.retryAt.CompareAndSwap(at, new(now.Add(c.cooldown)))
}
