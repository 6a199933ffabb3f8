package store

import (
	"iter"
	"reflect"
	"strings"
)

// rowsPerPage bounds what a walk holds in memory.
const rowsPerPage = 1000

// page returns up to limit rows that meet a condition, in key order after a key. They are copies that
// the Tx does not keep, so a walk over a whole table takes no more memory than one page.
//
// It asks for one run of the key's columns at a time, from the longest, because the two databases
// have no spelling of "after this key" in common that both can seek on.
func page[K comparable, R Row[K]](tx *Tx, condition string, after K, limit int) (found []R) {
	tx.sync()
	s, values := shapeOf[R](), tuple{}
	values.fill(reflect.ValueOf(after), 0)
	columns := names(s.keys)
	var row R
	targets := s.targets(&row)
	for last := len(columns) - 1; last >= 0 && len(found) < limit; last-- {
		where := []string{condition}
		for i, column := range columns[:last] {
			where = append(where, column+numbers(" = %d", values[i]))
		}
		text := "SELECT " + s.selection + " FROM " + s.table + tx.dialect.using(primary) +
			" WHERE " + strings.Join(where, " AND ") + " AND " + columns[last] + numbers(" > %d", values[last]) +
			" ORDER BY " + strings.Join(columns[last:], ", ") + numbers(" LIMIT %d", limit-len(found))
		tx.ask(query{statement{sql: text}, func(rows scanner) error {
			err := rows.Scan(targets...)
			found = append(found, row)
			return err
		}})
	}
	return found
}

// walk yields every row that meets a condition, in key order. No query is open while it yields, so
// the caller may take as long as it likes.
func walk[K comparable, R Row[K]](tx *Tx, condition string) iter.Seq[R] {
	return func(yield func(R) bool) {
		for after := *new(K); ; {
			rows := page[K, R](tx, condition, after, rowsPerPage)
			for _, row := range rows {
				if tx.err != nil || !yield(row) {
					return
				}
			}
			if len(rows) < rowsPerPage {
				return
			}
			after = rows[len(rows)-1].Key()
		}
	}
}

// Peek returns copies of the rows that follow a key, in order. It locks nothing, so a sweep uses it to
// choose rows, and reads those again once it holds their inboxes.
func Peek[K comparable, R Row[K]](t *Table[K, R], after K, limit int) []R {
	return page[K, R](t.tx, "TRUE", after, limit)
}
