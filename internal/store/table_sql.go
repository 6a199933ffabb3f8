package store

import (
	"slices"

	"gorm.io/gorm"
)

// What builds SQL for a Table is kept out of its methods. Go compiles every method of every Table again in
// each package that uses a Tx, which took most of the time of a build.

// tableSQL loads and writes a Table's rows.
type tableSQL[K comparable, R Row[K]] struct {
	*Table[K, R]
}

// table is what a Tx needs of a Table of any type.
type table interface {
	loads(queries []query) []query
	flush()

	// In a CachedView, the snapshot's Tx loads the rows for all its reads.
	wantsRows() bool
	passWanted(to table)
	takeWanted(from table)
}

func openTable[K comparable, R Row[K]](tx *Tx, t *Table[K, R], rule *cacheRule[K, R]) table {
	t.tx, t.rule = tx, rule
	if tx.snapshot != nil {
		t.cache = tableSQL[K, R]{t}
	}
	return tableSQL[K, R]{t}
}

// adopt takes in a row that a query returned, unless the Tx has its own version of it.
func adopt[K comparable, R Row[K]](t *Table[K, R], row R) *R {
	e, _ := t.entry(row.Key())
	if e.row == nil && e.stored == nil {
		both := [2]R{row, row}
		e.row, e.stored, e.loaded = &both[0], &both[1], true
	}
	return e.row
}

// find returns the rows that a GORM query selects through an index.
func find[K comparable, R Row[K]](t *Table[K, R], index string, build func(db *gorm.DB) *gorm.DB) []*R {
	var found []R
	t.tx.orm(func(db *gorm.DB) *gorm.DB { return build(t.tx.from(db, shapeOf[R]().table, index)).Find(&found) })
	rows := make([]*R, len(found))
	for i, row := range found {
		rows[i] = adopt(t, row)
	}
	return rows
}

// selectFrom returns a SELECT of whole rows through an index, up to its condition.
func selectFrom[R any](tx *Tx, index string) string {
	s := shapeOf[R]()
	return "SELECT " + s.selection + " FROM " + s.table + tx.dialect.using(index) + " WHERE "
}

// scanRow returns a function that reads a row of such a SELECT.
func scanRow[R any]() func(rows scanner) (R, error) {
	var row *R
	var targets []any
	return func(rows scanner) (R, error) {
		if row == nil { // Many queries find nothing, or are answered by the cache.
			row = new(R)
			targets = shapeOf[R]().targets(row)
		}
		err := rows.Scan(targets...)
		return *row, err
	}
}

// selecting returns a query, to be pipelined with others, that passes each of its rows to found.
func selecting[K comparable, R Row[K]](t *Table[K, R], index, where string, found func(row *R)) query {
	scan := scanRow[R]()
	return query{
		statement: statement{sql: selectFrom[R](t.tx, index) + where + t.locking},
		scan: func(rows scanner) error {
			row, err := scan(rows)
			if err == nil {
				found(adopt(t, row))
			}
			return err
		},
	}
}

func (t tableSQL[K, R]) loads(queries []query) []query {
	keys := slices.DeleteFunc(t.wanted, func(key K) bool {
		e := t.entries[key]
		loaded := e.loaded
		e.loaded = true
		return loaded
	})
	t.wanted = nil
	if len(keys) == 0 {
		return queries
	}
	t.tx.noteLock(t.lockRank)
	for _, where := range matching(t.tx.dialect, names(shapeOf[R]().keys), keys) {
		queries = append(queries, selecting(t.Table, primary, where, func(*R) {}))
	}
	return queries
}

func (t tableSQL[K, R]) flush() {
	var deleted []K
	var added []*R
	var updated []rowChange[R]
	for _, e := range t.order {
		if e.row == nil && e.stored == nil || e.row != nil && e.stored != nil && *e.row == *e.stored {
			continue
		}
		t.noteChange(e.stored, e.row)
		if t.changed != nil {
			t.changed(e.stored, e.row)
		}
		switch {
		case e.row == nil:
			deleted, e.stored = append(deleted, (*e.stored).Key()), nil
			continue
		case e.stored == nil:
			added = append(added, e.row)
		default:
			updated = append(updated, rowChange[R]{before: e.stored, after: e.row})
		}
		e.stored = new(*e.row)
	}
	if len(deleted)+len(added)+len(updated) == 0 {
		return
	}

	t.tx.wrote = true
	s, p := shapeOf[R](), &t.tx.pipeline
	for _, where := range matching(p.dialect, names(s.keys), deleted) {
		p.queue(deletion(s.table, where))
	}
	update(p, updated)
	insert(p, s.columns, byKey(s, added), "")
}
