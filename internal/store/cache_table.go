package store

import (
	"cmp"
	"slices"
)

// maxRowsOfUser is the most likes, follows or subscriptions of one user that are cached together.
const maxRowsOfUser = 500

// rowCache is where a Table looks before it asks the database.
type rowCache[K comparable, R any] interface {
	// find reports whether it knows the row, which is nil if there is none.
	find(key K) (row *R, known bool)
}

// userRows is one user's rows of a table, in the order of their keys.
type userRows[R any] struct {
	user int64
	rows []R
	// tooMany is true, and rows empty, if they are more than maxRowsOfUser.
	tooMany bool
}

func (t tableSQL[K, R]) find(key K) (row *R, known bool) {
	if t.rule == nil {
		t.tx.sources.untracked = true
		return nil, false
	}
	ids, in := t.rule.locate(key)
	t.tx.sources.add(in)
	if t.entries[key] != nil {
		return nil, false
	}
	if t.rule.byUser == (userIndex{}) || t.rowsOfUser(ids[0], in).tooMany {
		return recall[*R](t.tx, cacheKey{kind: t.rule.kind, ids: ids})
	}
	rows := t.ofUser.rows
	if i, found := slices.BinarySearchFunc(rows, ids, t.compare); found {
		return &rows[i], true
	}
	return nil, true
}

func (t tableSQL[K, R]) compare(row R, ids tuple) int {
	own, _ := t.rule.locate(row.Key())
	return compareTuples(own, ids)
}

// rowsOfUser returns all of a user's rows. A page asks whether its reader likes each of many things, and
// the answer is nearly always no. Cached one by one, those answers would seldom be asked for again.
func (t tableSQL[K, R]) rowsOfUser(user int64, in scope) *userRows[R] {
	if t.ofUser != nil && t.ofUser.user == user {
		return t.ofUser
	}
	key := cacheKey{kind: cachedRowsOfUser, variant: int32(t.rule.kind), ids: tuple{user}}
	var found bool
	if t.ofUser, found = recall[*userRows[R]](t.tx, key); found {
		return t.ofUser
	}

	var rows []R
	scan := scanRow[R]()
	text := selectFrom[R](t.tx, t.rule.byUser.name) + t.rule.byUser.column + numbers(" = %d LIMIT %d", user, maxRowsOfUser+1)
	t.tx.fetchShared(&fetch{unordered: []query{{statement{sql: text}, func(result scanner) error {
		row, err := scan(result)
		rows = append(rows, row)
		return err
	}}}})
	if len(rows) > maxRowsOfUser {
		t.ofUser = &userRows[R]{user: user, tooMany: true}
		t.tx.keep(key, t.ofUser, 0) // It needs no scope: looking rows up one by one is right however few they become.
		return t.ofUser
	}
	slices.SortFunc(rows, func(a, b R) int {
		ids, _ := t.rule.locate(b.Key())
		return t.compare(a, ids)
	})
	t.ofUser = &userRows[R]{user: user, rows: slices.Clone(rows)}
	t.tx.keep(key, t.ofUser, bytesOf(rows...), in)
	return t.ofUser
}

func (t tableSQL[K, R]) wantsRows() bool { return len(t.wanted) > 0 }

func (t tableSQL[K, R]) passWanted(to table) {
	for _, key := range t.wanted {
		to.(tableSQL[K, R]).Preload(key) //nolint:forcetypeassert // Every Tx has the same tables.
	}
}

func (t tableSQL[K, R]) takeWanted(from table) {
	for _, key := range t.wanted {
		e := t.entries[key]
		e.loaded = true
		fetched := from.(tableSQL[K, R]).entries[key].row //nolint:forcetypeassert // Every Tx has the same tables.
		bytes := 0
		if fetched != nil {
			e.row, bytes = new(*fetched), bytesOf(*fetched)
		}
		if t.rule != nil {
			ids, in := t.rule.locate(key)
			t.tx.keep(cacheKey{kind: t.rule.kind, ids: ids}, e.row, bytes, in)
		}
	}
	t.wanted = nil
}

// noteChange notes the scopes that writing a row changes. A row that does not exist is nil.
func (t tableSQL[K, R]) noteChange(before, after *R) {
	if t.rule == nil {
		return
	}
	_, in := t.rule.locate((*cmp.Or(after, before)).Key())
	t.tx.noteChange(in)
	if t.rule.indexes != nil {
		t.rule.indexes(t.tx, before, after)
	}
}
