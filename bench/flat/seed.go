// Package flat seeds a forum at any size, and tours every route on it. The benchmark times the tour
// at two sizes, and a test checks the plans of the statements that it issues.
package flat

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
)

// Database is a migrated database. On MySQL, its pool must allow several statements in one call.
type Database struct {
	*sql.DB
	SQLite bool
}

// batch is how many rows one statement inserts.
const batch = 20_000

// rows is count rows of a table. Each takes its values from expressions in n, which counts from 0.
type rows struct {
	into   string
	count  int64
	values string
}

// Seed fills an empty database. No row crosses the wire, and each table is written in key order.
func Seed(ctx context.Context, db Database, size Size) error {
	writers, session := 2, "SET sql_log_bin = 0, unique_checks = 0;"
	if db.SQLite {
		db.SetMaxOpenConns(1) // A pragma holds for one connection.
		writers, session = 1, "PRAGMA busy_timeout = 60000; PRAGMA synchronous = OFF; PRAGMA cache_size = -200000;"
	}
	numbers := make([]string, min(batch, size.Notifications))
	for i := range numbers {
		numbers[i] = strconv.Itoa(i)
	}
	_, err := db.ExecContext(ctx, session+"CREATE TABLE numbers (i INTEGER PRIMARY KEY); INSERT INTO numbers VALUES ("+strings.Join(numbers, "),(")+")")
	if err != nil {
		return fmt.Errorf("seed: %w", err)
	}

	names := size.names()
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(writers)
	for _, r := range size.rows() {
		group.Go(func() error {
			values := names.Replace(r.values)
			if db.SQLite {
				values = strings.ReplaceAll(values, " DIV ", " / ")
			}
			for first := int64(0); first < r.count; first += batch {
				_, err := db.ExecContext(groupCtx, fmt.Sprintf("%s INSERT INTO %s SELECT %s FROM (SELECT i + %d AS n FROM numbers WHERE i < %d) AS counted",
					session, r.into, values, first, r.count-first))
				if err != nil {
					return fmt.Errorf("seed %s: %w", r.into, err)
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, names.Replace("DROP TABLE numbers; UPDATE heads SET user_count = $users, comment_id = $comments, announcement_id = $actors"))
	return err
}
