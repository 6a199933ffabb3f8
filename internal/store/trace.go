package store

import (
	"context"
	"database/sql"

	"gorm.io/gorm"
)

// Tracer is called before each round trip of a Tx, from any goroutine. On MySQL the text may hold
// several statements. The arguments hold users' text, so they must not be logged.
type Tracer func(ctx context.Context, text string, args []any)

// Trace shows trace what the transactions that begin from now on send. It is for checking query plans.
func (s *Store) Trace(trace Tracer) { s.trace.Store(&trace) }

func (s *Store) traced(conn *sql.Conn) gorm.ConnPool {
	if trace := s.trace.Load(); trace != nil {
		return tracedConn{conn, *trace}
	}
	return conn
}

type tracedConn struct {
	*sql.Conn
	trace Tracer
}

func (c tracedConn) ExecContext(ctx context.Context, text string, args ...any) (sql.Result, error) {
	c.trace(ctx, text, args)
	return c.Conn.ExecContext(ctx, text, args...)
}

func (c tracedConn) QueryContext(ctx context.Context, text string, args ...any) (*sql.Rows, error) {
	c.trace(ctx, text, args)
	return c.Conn.QueryContext(ctx, text, args...)
}
