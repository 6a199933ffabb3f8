// Package store keeps Tidings' data in MySQL or SQLite. It holds every query, and no rules.
//
// All work happens in a Tx. Three locks order the writers, and are always taken in this order:
//
//   - The head, by Act, for any change to users, posts, comments, likes, follows or the outbox.
//   - The delivery lock, shared, by whoever adds to inboxes. See AwaitDeliveries.
//   - Inboxes, in id order, by whoever changes a user's notifications, deliveries or mutes.
//
// Users' reads go through a cache, which never makes them stale: see CachedView. A statement that changes a
// cached table without going through its Table must call noteChange.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"tidings/model"
)

// Options say which database to open.
type Options struct {
	// MySQLDSN selects MySQL. Without it, the database is a SQLite file in DataDir.
	MySQLDSN string
	DataDir  string
	// Pool is the most MySQL connections for reading, and again for writing.
	Pool int
	// CacheBytes bounds the cache behind CachedView. With 0 there is none.
	CacheBytes int
	// Notify, if set, is given the wake-up topics of each transaction once it has committed.
	Notify func(topics ...string)
}

// Store is an open database. Reads have a pool of their own, so a flood of them starves no writer.
type Store struct {
	dialect dialect
	reader  *sql.DB
	writer  *sql.DB
	// openMigrator opens a pool for a MySQL migration.
	openMigrator func() *sql.DB
	gorm         *gorm.DB
	notify       func(topics ...string)
	trace        atomic.Pointer[Tracer]
	ready        func(ctx context.Context) error
	// stopWatching ends the background work that follows a MySQL failover.
	stopWatching func()
	// cache is nil if there is none.
	cache     *cache
	snapshots snapshots
}

// Open connects to the database, and refuses a MySQL server that Tidings cannot work on. It does not
// look at the schema: call Migrate next.
func Open(ctx context.Context, opts Options) (*Store, error) {
	s := &Store{notify: opts.Notify, stopWatching: func() {}}
	if opts.CacheBytes > 0 {
		s.cache = newCache(opts.CacheBytes)
		s.snapshots.sharing, s.snapshots.joining = semaphore.NewWeighted(maxSharedReads), semaphore.NewWeighted(readsPerSnapshot)
	}
	open := s.openSQLite
	if opts.MySQLDSN != "" {
		open = s.openMySQL
	}
	dialector, err := open(ctx, opts)
	if err != nil {
		return nil, err
	}
	err = s.writer.PingContext(ctx)
	if err == nil {
		s.gorm, err = gorm.Open(dialector, &gorm.Config{
			Logger:                 logger.Discard, // It would print users' text.
			SkipDefaultTransaction: true,
			DisableAutomaticPing:   true,
		})
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open the %s database: %w", s.dialect.name(), err), s.Close())
	}
	return s, nil
}

// Close closes both pools.
func (s *Store) Close() error {
	s.snapshots.running.Wait()
	s.stopWatching()
	return errors.Join(s.reader.Close(), s.writer.Close())
}

// Ping reports whether the database answers.
func (s *Store) Ping(ctx context.Context) error {
	return s.reader.PingContext(ctx)
}

// Ready returns an error unless the database can take both reads and writes now. It stores nothing.
func (s *Store) Ready(ctx context.Context) error { return s.ready(ctx) }

// Writers returns how many transactions can write at once.
func (s *Store) Writers() int { return s.writer.Stats().MaxOpenConnections }

// Read runs queries that need not agree with one another, outside any transaction.
func (s *Store) Read(ctx context.Context, fn func(tx *Tx) error) error {
	return s.classify(s.run(ctx, s.reader, "", fn))
}

// View runs queries on one snapshot, so a count that it reads matches the list that it reads.
func (s *Store) View(ctx context.Context, fn func(tx *Tx) error) error {
	return s.classify(s.run(ctx, s.reader, "BEGIN", fn))
}

// Write runs fn in a transaction, and commits unless it returns an error. After a deadlock, a lost race
// or a long wait for a lock, which are known to have stored nothing, it runs fn again. A commit whose
// outcome is unknown is never run again: it returns an error of the kind model.Unavailable, as any
// outage does.
func (s *Store) Write(ctx context.Context, fn func(tx *Tx) error) error {
	const maxLostRaces, maxLockWait = 8, time.Minute
	start := time.Now()
	lostRaces := 0
	for {
		err := withoutSuspension(ctx, func() error { return s.run(ctx, s.writer, s.dialect.beginWrite(), fn) })
		if s.dialect.lockTimedOut(err) && time.Since(start) < maxLockWait {
			continue
		}
		lostRaces++
		if !s.dialect.lostRace(err) || lostRaces == maxLostRaces {
			return s.classify(err)
		}
		time.Sleep(rand.N(time.Duration(lostRaces) * time.Millisecond)) //nolint:gosec // Jitter is no secret.
	}
}

// Act is Write under the head's lock. Actions therefore run one transaction at a time across all
// instances, and can read, decide and write with no other lock. Group commit makes that fast.
func (s *Store) Act(ctx context.Context, fn func(tx *Tx) error) error {
	return s.Write(ctx, func(tx *Tx) error {
		tx.heads.Preload(headID)
		return fn(tx)
	})
}

// AwaitDeliveries returns once every transaction that called Tx.BeginDelivery before it has ended.
// A sweep calls it after a deletion has committed: deliveries that could not see the deletion are
// then visible to the sweep, and all later ones see it.
func (s *Store) AwaitDeliveries(ctx context.Context) error {
	return s.Write(ctx, func(tx *Tx) error {
		tx.lock(deliveryLock, "UPDATE")
		return nil
	})
}

// failure marks an error as the database's, as opposed to one that a Tx's function returned.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// classify takes any failure of the database for an outage, unless the database blames the data.
// Erring that way means that work waits, rather than becoming a dead letter.
func (s *Store) classify(err error) error {
	if _, failed := errors.AsType[failure](err); !failed || s.dialect.badData(err) {
		return err
	}
	return &model.Error{Kind: model.Unavailable, Code: "database_unavailable", Message: "the database is unavailable", Cause: err}
}
