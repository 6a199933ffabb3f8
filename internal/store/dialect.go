package store

import (
	"context"
	"database/sql"
	"strings"

	"gorm.io/gorm/schema"
)

// dialect is all that differs between the two databases.
type dialect interface {
	// name is also the folder of the dialect's migrations.
	name() string
	beginWrite() string
	// serverID returns an expression whose value tells a server from its replicas.
	serverID() string
	// pipelines reports whether several statements can share one round trip.
	pipelines() bool
	// locking returns the clause that makes a SELECT lock its rows for UPDATE or SHARE.
	locking(strength string) string
	// using returns the clause, after a table's name, that pins a query to an index. A plan then
	// stays flat however stale the statistics are.
	using(index string) string
	// tuples wraps "(1,2),(3,4)" for the right side of a row-valued IN that uses the index.
	tuples(list string, width int) string
	// upsert returns the clause that makes an INSERT apply the assignments to a row that exists. They
	// know the new row as excluded.
	upsert(assignments string) string
	// orSkip returns the clause that makes an INSERT skip rows that exist, given any one column but
	// an auto-increment one: MySQL refuses to assign that when two rows of the statement clash.
	orSkip(column string) string
	// lostRace reports whether a transaction was rolled back whole, and is worth running again.
	lostRace(err error) bool
	// lockTimedOut reports whether a transaction gave up its place in the queue for a lock, and should
	// join the queue again.
	lockTimedOut(err error) bool
	// badData reports whether a statement would fail again on a healthy database.
	badData(err error) bool
	// migrating calls migrate on a suitable pool, and copes with other processes doing the same.
	migrating(ctx context.Context, s *Store, migrate func(db *sql.DB) error) error
}

// replacing returns the assignments of an upsert that overwrites the columns.
func replacing(columns []*schema.Field) string {
	parts := names(columns)
	for i, column := range parts {
		parts[i] = column + " = excluded." + column
	}
	return strings.Join(parts, ", ")
}

// deletion deletes by primary key. It needs the hint because MySQL would scan a small table, and wait
// for every row that another transaction is adding. To SQLite that is a comment.
func deletion(table, where string, args ...any) statement {
	return statement{sql: "DELETE /*+ INDEX(" + table + " PRIMARY) */ FROM " + table + " WHERE " + where, args: args}
}
