package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	gormsqlite "github.com/libtnb/sqlite"
	"gorm.io/gorm"
	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// SQLiteFile is the database's name in the data folder.
const SQLiteFile = "tidings.db"

// How long a statement waits for another process to finish writing. SQLite does not end that wait when a
// context does, so the readiness check has a limit of its own, which leaves time to answer in 2 s.
const (
	busyTimeout      = "busy_timeout(10000)"
	readyBusyTimeout = "busy_timeout(1500)"
)

func (s *Store) openSQLite(_ context.Context, opts Options) (gorm.Dialector, error) {
	path, err := filepath.Abs(filepath.Join(opts.DataDir, SQLiteFile))
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err != nil {
		return nil, fmt.Errorf("make the data folder: %w", err)
	}
	open := func(size int, pragmas ...string) (*sql.DB, error) {
		query := url.Values{"_txlock": {"immediate"}, "_pragma": append(pragmas, busyTimeout)}
		db, err := sql.Open(gormsqlite.DriverName, sqliteURL(filepath.ToSlash(path), query))
		if err == nil {
			db.SetMaxOpenConns(size)
			db.SetMaxIdleConns(size)
		}
		return db, err
	}
	s.dialect = sqliteDialect{}
	s.ready = s.checkSQLite
	s.reader, err = open(8, "query_only(1)")
	if err != nil {
		return nil, err
	}
	// One connection writes, so writers queue in the pool and never spin on the file's lock.
	s.writer, err = open(1, "synchronous(FULL)", "cache_size(-16000)", "journal_size_limit(67108864)", "wal_autocheckpoint(4000)")
	if err != nil {
		return nil, errors.Join(err, s.reader.Close())
	}
	return gormsqlite.New(gormsqlite.Config{Conn: s.reader}), nil
}

// sqliteURL takes an absolute path with forward slashes. SQLite refuses a URL that names a host, so a
// drive letter gets a slash before it, and a UNC path keeps its two after the empty host.
func sqliteURL(path string, query url.Values) string {
	if !strings.HasPrefix(path, "/") {
		path = "/" + path
	}
	return (&url.URL{Scheme: "file", Path: path, RawQuery: query.Encode()}).String()
}

// checkSQLite takes the file's write lock and gives it back. Reads succeed while another process holds
// that lock, so they alone prove nothing.
func (s *Store) checkSQLite(ctx context.Context) error {
	if err := s.Ping(ctx); err != nil {
		return err
	}
	return withoutSuspension(ctx, func() error {
		conn, err := s.writer.Conn(ctx)
		if err != nil {
			return fmt.Errorf("wait for a turn to write: %w", err)
		}
		defer conn.Close()

		ctx := context.WithoutCancel(ctx) // An interruption could leave the transaction open.
		_, lockErr := conn.ExecContext(ctx, "PRAGMA "+readyBusyTimeout+"; BEGIN IMMEDIATE; ROLLBACK")
		if _, err := conn.ExecContext(ctx, "PRAGMA "+busyTimeout); err != nil {
			discard(conn)
		}
		if lockErr != nil {
			return fmt.Errorf("take the write lock, which another process may be holding: %w", lockErr)
		}
		return nil
	})
}

type sqliteDialect struct{}

func (sqliteDialect) name() string            { return "sqlite" }
func (sqliteDialect) beginWrite() string      { return "BEGIN IMMEDIATE" }
func (sqliteDialect) pipelines() bool         { return false }
func (sqliteDialect) locking(string) string   { return "" }
func (sqliteDialect) orSkip(string) string    { return " ON CONFLICT DO NOTHING" }
func (sqliteDialect) lostRace(error) bool     { return false }
func (sqliteDialect) lockTimedOut(error) bool { return false }

func (sqliteDialect) using(index string) string {
	if index == primary {
		return "" // SQLite has no name for it, and needs no urging to use it.
	}
	return " INDEXED BY " + index
}

// A bare VALUES list on the right of IN makes SQLite scan the table.
func (sqliteDialect) tuples(list string, width int) string {
	columns := make([]string, width)
	for i := range columns {
		columns[i] = "column" + strconv.Itoa(i+1)
	}
	return "(SELECT " + strings.Join(columns, ", ") + " FROM (VALUES " + list + "))"
}

func (sqliteDialect) upsert(assignments string) string {
	return " ON CONFLICT DO UPDATE SET " + assignments
}

func (sqliteDialect) badData(err error) bool {
	e, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return false
	}
	code := e.Code() & 0xff
	return code == codes.SQLITE_ERROR || code == codes.SQLITE_CONSTRAINT || code == codes.SQLITE_TOOBIG || code == codes.SQLITE_MISMATCH
}

// Each migration is one transaction, so a process that loses a race to another fails cleanly, and
// finds the work done when it tries again.
func (sqliteDialect) migrating(ctx context.Context, s *Store, migrate func(db *sql.DB) error) error {
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		if _, err := s.writer.ExecContext(ctx, "PRAGMA journal_mode = WAL"); err != nil {
			return struct{}{}, err
		}
		return struct{}{}, withoutSuspension(ctx, func() error { return migrate(s.writer) })
	}, backoff.WithMaxTries(5), backoff.WithBackOff(backoff.NewConstantBackOff(100*time.Millisecond)))
	return err
}

func (sqliteDialect) serverID() string { return "''" }
