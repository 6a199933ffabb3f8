package store

import (
	"context"
	"fmt"
)

// Backup copies a SQLite database, as of one moment, into a file that is empty or absent. Writers go
// on meanwhile.
func (s *Store) Backup(ctx context.Context, path string) error {
	conn, err := s.reader.Conn(ctx)
	if err != nil {
		return err
	}
	defer discard(conn) // It is no longer read-only.
	if _, err = conn.ExecContext(ctx, "PRAGMA query_only = 0"); err == nil {
		_, err = conn.ExecContext(ctx, "VACUUM INTO ?", path)
	}
	if err != nil {
		return fmt.Errorf("copy the database: %w", err)
	}
	return nil
}
