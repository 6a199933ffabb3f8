// Package direct is the baseline: the design that Spring forums use, on Tidings' own libraries and
// driver settings. A request looks up its target, inserts a row and sends an event without waiting.
// A listener does a SETNX and one insert for each event. A crash can lose events.
package direct

import (
	"context"
	"database/sql"
	"errors"
	"net"
	"net/http"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/segmentio/kafka-go"
	"golang.org/x/sync/errgroup"
	gormmysql "gorm.io/driver/mysql"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"tidings/configs"
	"tidings/event"
	"tidings/handler/token"
	"tidings/internal/store"
)

// Options describe one baseline server.
type Options struct {
	// Config names the services, the prefix and the JWT secret, as it does for Tidings.
	Config configs.Config
	// Each of the Topics must exist, with one partition for each of the Listeners.
	Topics    []string
	Listeners int
	// Reads adds the routes for reads, and has actions keep counts. The database must have ReadSchema.
	Reads bool
	// Received is called as each record is taken from Kafka, and Stored once its notification has committed.
	Received func()
	Stored   func(events ...event.Event)
}

// Serve answers on the socket and runs the listeners, until ctx is cancelled or a part fails.
func Serve(ctx context.Context, socket net.Listener, opts Options) error {
	cfg := opts.Config
	// Requests alone get as many connections as both of Tidings' pools. Each listener has one more.
	requests, requestPool, err := openDatabase(cfg.MySQLDSN, 2*cfg.MySQLPool)
	if err != nil {
		return err
	}
	defer requestPool.Close()
	inserts, insertPool, err := openDatabase(cfg.MySQLDSN, opts.Listeners)
	if err != nil {
		return err
	}
	defer insertPool.Close()
	redisOptions, err := redis.ParseURL(cfg.RedisURL)
	if err != nil {
		return err
	}
	redisOptions.PoolSize = opts.Listeners
	cache := redis.NewClient(redisOptions)
	defer cache.Close()

	writer := &kafka.Writer{
		Addr: kafka.TCP(cfg.Kafka.Brokers...), Async: true, BatchTimeout: 5 * time.Millisecond, RequiredAcks: kafka.RequireAll,
		// Java's producer also stays on one partition for a while, which fills its batches.
		Balancer: &kafka.RoundRobin{ChunkSize: 16},
	}
	defer writer.Close()

	api := &api{db: requests, writer: writer, prefix: cfg.Prefix, keys: token.NewKeys(cfg.JWTSecret), reads: opts.Reads}
	server := &http.Server{Handler: api.routes(), ReadHeaderTimeout: 10 * time.Second}
	parts, ctx := errgroup.WithContext(ctx)
	context.AfterFunc(ctx, func() { _ = server.Close() })
	parts.Go(func() error { return (&listeners{Options: opts, db: inserts, cache: cache}).run(ctx) })
	parts.Go(func() error {
		if err := server.Serve(socket); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	return parts.Wait()
}

func openDatabase(dsn string, size int) (*gorm.DB, *sql.DB, error) {
	pool, err := store.OpenMySQLPool(dsn, size, true)
	if err != nil {
		return nil, nil, err
	}
	db, err := gorm.Open(gormmysql.New(gormmysql.Config{Conn: pool, SkipInitializeWithVersion: true}),
		&gorm.Config{Logger: logger.Discard, SkipDefaultTransaction: true})
	if err != nil {
		return nil, nil, errors.Join(err, pool.Close())
	}
	return db, pool, nil
}
