// Package redisstream is the transport on Redis Streams.
//
// A topic is a fixed number of streams, its partitions, and a record's key picks one. Each stream is
// leased to one member of a group at a time, which is what keeps a key's records in order.
//
// A group's position is that of the Redis consumer group of its name, and it moves only when a batch
// is acknowledged: members read with XREAD and acknowledge with XGROUP SETID. XREADGROUP would move it
// on delivery, so a member that had lost its lease could take records from under its successor. This
// way, what a dead member held is simply what follows the position.
package redisstream

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/redis/go-redis/v9"

	"tidings/configs"
	"tidings/internal/broker"
	"tidings/internal/redisconn"
)

const defaultRetention = 5 * time.Minute

// Options are a Transport's settings. Only URL is required.
type Options struct {
	URL    string
	Prefix string
	// Partitions is the number of streams in a new topic. Package configs holds the default.
	Partitions int
	// Retention is how old a record must be before it is trimmed, once every group has handled it.
	// It lets a group that starts a little after the others miss nothing. The default is 5 minutes.
	Retention time.Duration
	Logger    *slog.Logger
}

// Transport implements broker.Transport on one Redis primary.
type Transport struct {
	options Options
	client  *redis.Client
	catalog catalog
	failed  failedAttempts

	// A member beats, looks for streams to take or give up, and trims once a tick. It is taken for
	// dead after memberTTL without a beat, which leaves room for wait.Grace.
	tick, memberTTL time.Duration
}

var (
	_ broker.Transport = (*Transport)(nil)
	_ broker.Owners    = (*Transport)(nil)
)

// New returns a transport without touching the network. Call Check before relying on it.
func New(options Options) (*Transport, error) {
	client, err := redisconn.Open(options.URL)
	if err != nil {
		return nil, err
	}
	options.Partitions = cmp.Or(options.Partitions, configs.Default().RedisPartitions)
	options.Retention = cmp.Or(options.Retention, defaultRetention)
	options.Logger = cmp.Or(options.Logger, slog.Default())
	return &Transport{options: options, client: client, tick: time.Second, memberTTL: 10 * time.Second}, nil
}

// Ping reports whether Redis answers.
func (t *Transport) Ping(ctx context.Context) error { return t.client.Ping(ctx).Err() }

// Close releases the connections.
func (t *Transport) Close() error { return t.client.Close() }

func (t *Transport) key(name string) string { return t.options.Prefix + "tidings:" + name }

// topicsKey names a hash of each topic's number of partitions.
func (t *Transport) topicsKey() string { return t.key("topics") }

// lastIDsKey names a hash of each stream's last id.
func (t *Transport) lastIDsKey() string { return t.key("heads") }

// publishedKey names a count of the records that an attempt has stored. It expires after retryWindow.
func (t *Transport) publishedKey(attemptID string) string { return t.key("published:" + attemptID) }

// ownersKey names a hash of the database that each group belongs to.
func (t *Transport) ownersKey() string { return t.key("owners") }

// membersKey names a sorted set of a group's members, scored by when they count as dead.
func (t *Transport) membersKey(group string) string { return t.key("members:" + group) }

// leasesKey names a hash of the member that took each stream. A lease lasts as long as its member.
func (t *Transport) leasesKey(group string) string { return t.key("leases:" + group) }
