package store

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"

	gormsqlite "github.com/libtnb/sqlite"
)

// SortKey orders the values in a Sorter, by its first number, then its second, and so on.
type SortKey [4]int64

// Sorter sorts more values than fit in memory. It keeps them in a temporary SQLite database.
type Sorter struct {
	tx     *sql.Tx
	insert *sql.Stmt
}

// WithSorter calls use with an empty Sorter, and then removes its files.
func WithSorter(ctx context.Context, use func(*Sorter) error) (err error) {
	dir, err := os.MkdirTemp("", "tidings-sort-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	db, err := sql.Open(gormsqlite.DriverName, filepath.Join(dir, "sort.db"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()

	// Nothing here needs to outlive the call, so the one transaction is never committed.
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if _, err := tx.ExecContext(ctx, "CREATE TABLE entries (a INTEGER, b INTEGER, c INTEGER, d INTEGER, value BLOB)"); err != nil {
		return err
	}
	insert, err := tx.PrepareContext(ctx, "INSERT INTO entries VALUES (?, ?, ?, ?, ?)")
	if err != nil {
		return err
	}
	defer insert.Close()
	return use(&Sorter{tx: tx, insert: insert})
}

// Add stores a copy of the value.
func (s *Sorter) Add(key SortKey, value []byte) error {
	// The context of WithSorter ends the transaction. Watching another for each row would double the cost.
	_, err := s.insert.ExecContext(context.Background(), key[0], key[1], key[2], key[3], value)
	return err
}

// Each calls visit with the values in the order of their keys, until it fails.
func (s *Sorter) Each(ctx context.Context, visit func(key SortKey, value []byte) error) error {
	rows, err := s.tx.QueryContext(ctx, "SELECT a, b, c, d, value FROM entries ORDER BY a, b, c, d")
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var key SortKey
		var value []byte
		if err := rows.Scan(&key[0], &key[1], &key[2], &key[3], &value); err != nil {
			return err
		}
		if err := visit(key, value); err != nil {
			return err
		}
	}
	return rows.Err()
}
