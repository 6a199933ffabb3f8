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

func (s *Store) openSQLite(opts Options) (gorm.Dialector, error) {
	path, err := filepath.Abs(filepath.Join(opts.DataDir, SQLiteFile))
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err != nil {
		return nil, fmt.Errorf("make the data folder: %w", err)
	}
	open := func(size int, pragmas ...string) (*sql.DB, error) {
		query := url.Values{"_txlock": {"immediate"}, "_pragma": append(pragmas, "busy_timeout(10000)")}
		db, err := sql.Open(gormsqlite.DriverName, (&url.URL{Scheme: "file", Path: filepath.ToSlash(path), RawQuery: query.Encode()}).String())
		if err == nil {
			db.SetMaxOpenConns(size)
			db.SetMaxIdleConns(size)
		}
		return db, err
	}
	s.dialect = sqliteDialect{}
	if s.reader, err = open(8, "query_only(1)"); err != nil {
		return nil, err
	}
	// One connection writes, so writers queue in the pool and never spin on the file's lock.
	s.writer, err = open(1, "synchronous(FULL)", "cache_size(-16000)", "journal_size_limit(67108864)", "wal_autocheckpoint(4000)")
	if err != nil {
		return nil, errors.Join(err, s.reader.Close())
	}
	return gormsqlite.New(gormsqlite.Config{Conn: s.reader}), nil
}

type sqliteDialect struct{}

func (sqliteDialect) name() string          { return "sqlite" }
func (sqliteDialect) beginWrite() string    { return "BEGIN IMMEDIATE" }
func (sqliteDialect) pipelines() bool       { return false }
func (sqliteDialect) locking(string) string { return "" }
func (sqliteDialect) orSkip(string) string  { return " ON CONFLICT DO NOTHING" }
func (sqliteDialect) lostRace(error) bool   { return false }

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
		return struct{}{}, migrate(s.writer)
	}, backoff.WithMaxTries(5), backoff.WithBackOff(backoff.NewConstantBackOff(100*time.Millisecond)))
	return err
}
