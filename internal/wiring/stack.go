package wiring

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"tidings/configs"
	"tidings/event"
	"tidings/internal/broker"
	"tidings/internal/broker/kafka"
	"tidings/internal/broker/redisstream"
	"tidings/internal/broker/rename"
	"tidings/internal/intake"
	"tidings/internal/metrics"
	"tidings/internal/outbox"
	"tidings/internal/produce"
	"tidings/internal/redisconn"
	"tidings/internal/store"
	"tidings/internal/task"
	"tidings/internal/wake"
	"tidings/producer"
	"tidings/service/forum"
	"tidings/service/inbox"
	"tidings/service/text"
	"tidings/service/upkeep"
)

// brokerTimeout bounds a question to the broker whose answer we can do without.
const brokerTimeout = 2 * time.Second

// Stack is Tidings' parts, connected and with nothing running. The server and the commands share it.
type Stack struct {
	Config  configs.Config
	Logger  *slog.Logger
	Metrics *metrics.Metrics
	Store   *store.Store
	// SchemaVersion is that of the database.
	SchemaVersion int64
	// Redis is nil if none is set.
	Redis *redis.Client
	Bus   *wake.Bus
	// Transport is Outbox itself for the in-process queue.
	Transport broker.Transport
	Outbox    *outbox.Outbox
	Tasks     *task.Runner
	Catalog   *text.Catalog
	Types     *inbox.Types
	Forum     *forum.Service
	Inbox     *inbox.Service
	Upkeep    *upkeep.Service

	options
	push    inbox.PushOptions
	closers []func() error
}

// Open connects to the database and migrates it. It needs neither the broker nor Redis to be up.
func Open(ctx context.Context, cfg configs.Config, logger *slog.Logger, opts ...Option) (*Stack, error) {
	s := &Stack{Config: cfg, Logger: logger, Metrics: metrics.New()}
	for _, option := range opts {
		option(&s.options)
	}
	if err := s.open(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Stack) open(ctx context.Context) (err error) {
	cfg := s.Config
	if err := s.checkNames(); err != nil {
		return err
	}
	if s.Catalog, err = loadCatalog(cfg); err != nil {
		return err
	}
	if cfg.RedisURL != "" {
		if s.Redis, err = redisconn.Open(cfg.RedisURL); err != nil {
			return err
		}
		s.closers = append(s.closers, s.Redis.Close)
	}
	s.Bus = wake.New(s.Redis, cfg.Prefix, s.Logger)

	s.Store, err = store.Open(ctx, store.Options{
		MySQLDSN: cfg.MySQLDSN, DataDir: cfg.DataDir, Pool: cfg.MySQLPool, CacheBytes: cfg.CacheMB << 20, Notify: s.Bus.Notify,
	})
	if err != nil {
		return err
	}
	s.closers = append(s.closers, s.Store.Close)
	if s.SchemaVersion, err = s.Store.Migrate(ctx); err != nil {
		return err
	}

	s.Outbox = outbox.New(s.Store, s.Bus, s.Logger)
	if s.Transport, err = s.openTransport(); err != nil {
		return err
	}
	s.closers = append(s.closers, s.Transport.Close)

	return s.openServices(ctx)
}

func (s *Stack) openTransport() (broker.Transport, error) {
	var remote rename.Remote
	var err error
	switch cfg, k := s.Config, s.Config.Kafka; cfg.Transport {
	case configs.TransportKafka:
		remote, err = kafka.New(kafka.Options{
			Brokers: k.Brokers, Prefix: cfg.Prefix, Partitions: k.Partitions, Replication: k.Replication,
			Compression: k.Compression, SessionTimeout: k.SessionTimeout, Logger: s.Logger,
			TLS: k.TLS, TLSCAFile: k.TLSCAFile, TLSCertFile: k.TLSCertFile, TLSKeyFile: k.TLSKeyFile,
			SASLMechanism: k.SASLMechanism, SASLUsername: k.SASLUsername, SASLPassword: k.SASLPassword,
		})
	case configs.TransportRedis:
		remote, err = redisstream.New(redisstream.Options{URL: cfg.RedisURL, Prefix: cfg.Prefix, Partitions: cfg.RedisPartitions, Logger: s.Logger})
	default:
		return s.Outbox, nil
	}
	if err != nil {
		return nil, err
	}
	return rename.Wrap(remote, s.Config.RenamedTopics()), nil
}

// Producer returns a Producer on the configured transport. Close it before the Stack.
func (s *Stack) Producer(options producer.Options) (producer.Producer, error) {
	p, err := produce.New(s.Transport, options)
	if err != nil {
		return nil, err
	}
	return p, nil
}

// Close releases the connections.
func (s *Stack) Close() (err error) {
	for _, closer := range slices.Backward(s.closers) {
		err = errors.Join(err, closer())
	}
	s.closers = nil
	return err
}

// Topics returns the built-in topics, those of declared types and listeners, and the custom ones, sorted.
func (s *Stack) Topics() []string {
	topics := slices.Concat(s.Types.Topics(), s.Config.Topics, []string{event.Review})
	for _, l := range s.listeners {
		topics = append(topics, l.Topics...)
	}
	slices.Sort(topics)
	return slices.Compact(topics)
}

// Relayed reports whether events travel through a broker, and so whether the relay runs.
func (s *Stack) Relayed() bool { return s.Config.Transport != configs.TransportMemory }

// outboxReader names the group through which events leave the outbox on their way to the inboxes.
func (s *Stack) outboxReader() string {
	if s.Relayed() {
		return outbox.RelayGroup
	}
	return inbox.Group
}

// backlog counts the dead letters that are on their way back to the outbox or the broker, and then the
// events that are there.
func (s *Stack) backlog(ctx context.Context) (replaying int64, err error) {
	err = s.Store.View(ctx, func(tx *store.Tx) error {
		replaying = tx.CountLiveJobs(intake.QueueName, outbox.RelayGroup)
		return nil
	})
	if err != nil {
		return 0, err
	}
	count, err := s.unread(ctx)
	return replaying + count, err
}

// unread counts the events that have yet to reach the inbox group. It looks at the outbox and then at the
// broker, which is the way they move.
func (s *Stack) unread(ctx context.Context) (int64, error) {
	count, _, err := s.Outbox.Backlog(ctx, s.outboxReader())
	if err != nil || !s.Relayed() {
		return count, err
	}
	unconfirmed, err := s.Outbox.Unconfirmed(ctx)
	if err != nil {
		return 0, err
	}
	ctx, cancel := context.WithTimeout(ctx, brokerTimeout)
	defer cancel()
	lags, err := broker.LagOnAvailable(ctx, s.Transport, inbox.Group, s.inboxTopics())
	for _, lag := range lags {
		count += lag.Behind
	}
	// Only the lag has other producers' records, and only the outbox has those that the broker lost.
	return max(count, unconfirmed), err
}
