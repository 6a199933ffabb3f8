package store

import (
	"context"
	"fmt"
	"strings"

	"gorm.io/gorm"
)

// maxPipelined bounds the bytes of a round trip, well below minPacket. A statement that is longer goes
// by itself.
const maxPipelined = 1 << 20

type statement struct {
	sql  string
	args []any
}

// size returns the most bytes that the statement can take in a round trip.
func (s statement) size() int {
	size := len(s.sql) + len(";")
	for _, arg := range s.args {
		size += sizeOf(arg)
	}
	return size
}

// sizeOf returns the most bytes that the driver can write for an argument. Escaping may double text.
func sizeOf(arg any) int {
	const numberOrQuotes = 20
	switch arg := arg.(type) {
	case string:
		return 2*len(arg) + numberOrQuotes
	case []byte:
		return 2*len(arg) + numberOrQuotes
	}
	return numberOrQuotes
}

// query is a SELECT, and what to do with each of its rows.
type query struct {
	statement
	scan func(rows scanner) error
}

// scanner reads the current row of a result.
type scanner interface {
	Scan(targets ...any) error
}

// pipeline holds statements back until an answer is needed, and on MySQL sends them together. A
// batch of actions then takes three or four round trips, and holds its locks for no longer.
type pipeline struct {
	ctx     context.Context //nolint:containedctx // It lives for one call of Store.run.
	conn    gorm.ConnPool
	dialect dialect
	writing bool
	queued  []statement
	bytes   int
	err     error
}

func (p *pipeline) fail(err error) {
	if p.err == nil && err != nil {
		p.err = failure{err}
	}
}

func (p *pipeline) queue(s statement) {
	size := s.size()
	if p.bytes+size > maxPipelined {
		p.send()
	}
	p.queued = append(p.queued, s)
	p.bytes += size
}

func (p *pipeline) take() []statement {
	queued := p.queued
	p.queued, p.bytes = nil, 0
	return queued
}

// send runs the queued statements in order, and stops at the first that fails.
func (p *pipeline) send() {
	queued := p.take()
	if p.dialect.pipelines() && len(queued) > 1 {
		queued = []statement{join(queued)}
	}
	for _, s := range queued {
		if p.err == nil {
			_, err := p.conn.ExecContext(p.ctx, s.sql, s.args...)
			p.fail(err)
		}
	}
}

// ask runs the queued statements and then the queries, in order.
func (p *pipeline) ask(queries ...query) {
	for len(queries) > 0 {
		count := p.fitting(queries)
		if count == 0 {
			p.send()
			count = max(p.fitting(queries), 1)
		}
		statements := p.take()
		for _, q := range queries[:count] {
			statements = append(statements, q.statement)
		}
		p.read(join(statements), queries[:count])
		queries = queries[count:]
	}
}

// fitting returns how many of the first queries can share a round trip with the queued statements.
func (p *pipeline) fitting(queries []query) int {
	if !p.dialect.pipelines() {
		return 0
	}
	bytes := p.bytes
	for i, q := range queries {
		bytes += q.size()
		if bytes > maxPipelined {
			return i
		}
	}
	return len(queries)
}

// read hands the statement's result sets to the queries, one each.
func (p *pipeline) read(s statement, queries []query) {
	if p.err != nil {
		return
	}
	rows, err := p.conn.QueryContext(p.ctx, s.sql, s.args...)
	if err != nil {
		p.fail(err)
		return
	}
	defer rows.Close()
	for i, q := range queries {
		if i > 0 && !rows.NextResultSet() {
			p.fail(rows.Err())
			p.fail(fmt.Errorf("the database gave %d of %d results", i, len(queries)))
			return
		}
		for rows.Next() {
			if err := q.scan(rows); err != nil {
				p.fail(rows.Err())
				p.fail(err)
				return
			}
		}
	}
	p.fail(rows.Err())
}

func join(statements []statement) statement {
	if len(statements) == 1 {
		return statements[0]
	}
	texts := make([]string, len(statements))
	var args []any
	for i, s := range statements {
		texts[i], args = s.sql, append(args, s.args...)
	}
	return statement{sql: strings.Join(texts, ";"), args: args}
}
