package store

import (
	"slices"
	"strconv"
	"strings"
)

// maxUnion bounds the queries in one statement. MySQL takes longer for each as they become very many.
const maxUnion = 100

// united joins the queries that select the same columns into one statement with UNION ALL, which MySQL
// runs in a third of the time. The queries must have no arguments, and take their rows in any order.
func (p *pipeline) united(queries []query) (result []query) {
	if !p.dialect.pipelines() {
		return queries
	}
	alike := map[string][]query{}
	for _, q := range queries {
		alike[q.selection()] = append(alike[q.selection()], q)
	}
	for _, all := range alike {
		for parts := range slices.Chunk(all, maxUnion) {
			result = append(result, union(parts))
		}
	}
	return result
}

func (q query) selection() string {
	selection, _, _ := strings.Cut(q.sql, " FROM ")
	return selection
}

// union gives each row a first column, which says which of the parts it belongs to.
func union(parts []query) query {
	if len(parts) == 1 {
		return parts[0]
	}
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = "(SELECT " + strconv.Itoa(i) + ", " + strings.TrimPrefix(part.sql, "SELECT ") + ")"
	}
	var part int64
	onlyPart := append([]any{&part}, slices.Repeat([]any{ignored{}}, strings.Count(parts[0].selection(), ",")+1)...)
	return query{statement: statement{sql: strings.Join(texts, " UNION ALL ")}, scan: func(row scanner) error {
		if err := row.Scan(onlyPart...); err != nil {
			return err
		}
		return parts[part].scan(afterFirstColumn{row})
	}}
}

// ignored takes a column that is not wanted.
type ignored struct{}

// Scan implements sql.Scanner.
func (ignored) Scan(any) error { return nil }

type afterFirstColumn struct{ row scanner }

// Scan implements scanner.
func (a afterFirstColumn) Scan(targets ...any) error {
	return a.row.Scan(append([]any{ignored{}}, targets...)...)
}
