package store

// Row is a model with a primary key made of integers.
type Row[K comparable] interface {
	comparable
	Key() K
}

// Keys returns the primary keys of the rows.
func Keys[K comparable, R Row[K]](rows []*R) []K {
	keys := make([]K, len(rows))
	for i, row := range rows {
		keys[i] = (*row).Key()
	}
	return keys
}

// Table is a Tx's view of one table. It reads each row at most once and always returns the same
// pointer for it. To update a row, change it through that pointer.
type Table[K comparable, R Row[K]] struct {
	tx      *Tx
	entries map[K]*entry[R]
	// order makes the statements the same from run to run.
	order    []*entry[R]
	wanted   []K
	locking  string
	lockRank lockRank
	// changed, if set, is told of each row as it is written. A row that does not exist is nil.
	changed func(before, after *R)

	// rule is nil for a table that is not cached, and cache is nil except in a CachedView.
	rule  *cacheRule[K, R]
	cache rowCache[K, R]
	// ofUser is the last that rowsOfUser returned.
	ofUser *userRows[R]
}

// entry is a row as it is now and as the database has it. Either is nil if it does not exist there.
type entry[R any] struct {
	row, stored *R
	loaded      bool
}

func (t *Table[K, R]) entry(key K) (e *entry[R], known bool) {
	if e, known = t.entries[key]; !known {
		if t.entries == nil {
			t.entries = map[K]*entry[R]{}
		}
		e = &entry[R]{}
		t.entries[key], t.order = e, append(t.order, e)
	}
	return e, known
}

// Preload asks for a row to be read with the next load, so that many rows cost one query. It returns
// the row if it is loaded already.
func (t *Table[K, R]) Preload(key K) *R {
	if key == *new(K) {
		return nil
	}
	if t.cache != nil {
		if row, known := t.cache.find(key); known {
			return row
		}
	}
	e, known := t.entry(key)
	if !known {
		t.wanted = append(t.wanted, key)
	}
	return e.row
}

// Held returns how many rows the Tx has asked for or added.
func (t *Table[K, R]) Held() int { return len(t.order) }

// Absent reports whether a row has been looked for and not found.
func (t *Table[K, R]) Absent(key K) bool {
	e := t.entries[key]
	return e != nil && e.loaded && e.row == nil
}

// Get returns a row, or nil if there is none.
func (t *Table[K, R]) Get(key K) *R {
	if row := t.Preload(key); row != nil {
		return row
	}
	e := t.entries[key]
	if e == nil {
		return nil
	}
	if !e.loaded {
		t.tx.load()
	}
	return e.row
}

// GetAll returns those of the rows that exist, in the order of the keys.
func (t *Table[K, R]) GetAll(keys []K) []*R {
	for _, key := range keys {
		t.Preload(key)
	}
	rows := make([]*R, 0, len(keys))
	for _, key := range keys {
		if row := t.Get(key); row != nil {
			rows = append(rows, row)
		}
	}
	return rows
}

// Ensure returns the row that has blank's key, first adding blank if there is none.
func (t *Table[K, R]) Ensure(blank R) *R {
	if row := t.Get(blank.Key()); row != nil {
		return row
	}
	return t.Add(blank)
}

// Add stores a row. It replaces one that the Tx has read, and otherwise the key must be free: if
// another transaction takes it first, this one is run again.
func (t *Table[K, R]) Add(row R) *R {
	e, _ := t.entry(row.Key())
	if e.row == nil {
		e.row = new(R)
	}
	*e.row, e.loaded = row, true
	return e.row
}

// Delete removes a row, and reports whether there was one.
func (t *Table[K, R]) Delete(key K) bool {
	if t.Get(key) == nil {
		return false
	}
	t.entries[key].row = nil
	return true
}

// DeleteAll removes the rows, and reports whether it was given any keys.
func (t *Table[K, R]) DeleteAll(keys []K) bool {
	for _, row := range t.GetAll(keys) {
		t.Delete((*row).Key())
	}
	return len(keys) > 0
}
