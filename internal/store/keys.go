package store

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// tuple is the values of a key, which are always integers.
type tuple [4]int64

// fill flattens an id, or a struct of them, into the tuple from the index n on.
func (t *tuple) fill(value reflect.Value, n int) int {
	if value.CanInt() {
		t[n] = value.Int()
		return n + 1
	}
	for i := range value.NumField() {
		n = t.fill(value.Field(i), n)
	}
	return n
}

// compareTuples takes no slices of its arguments, which would move them to the heap at every step of a sort.
func compareTuples(a, b tuple) int {
	for i := range a {
		if a[i] != b[i] {
			return cmp.Compare(a[i], b[i])
		}
	}
	return 0
}

func keyOf[R any](s *shape, row *R) (key tuple) {
	for n, column := range s.keys {
		key[n] = field(reflect.ValueOf(row).Elem(), column).Int()
	}
	return key
}

// byKey sorts rows by primary key. The database then visits each page once, and transactions that
// insert the same rows queue behind one another rather than deadlock.
func byKey[R any](s *shape, rows []*R) []*R {
	type keyed struct {
		key tuple
		row *R
	}
	sorted := make([]keyed, len(rows))
	for i, row := range rows {
		sorted[i] = keyed{keyOf(s, row), row}
	}
	slices.SortFunc(sorted, func(a, b keyed) int { return compareTuples(a.key, b.key) })
	for i := range sorted {
		rows[i] = sorted[i].row
	}
	return rows
}

// matching returns conditions that between them match the keys on the columns. The keys are sorted,
// so that transactions which lock the same rows lock them in the same order.
func matching[K any](d dialect, columns []string, keys []K) (conditions []string) {
	tuples := make([]tuple, len(keys))
	for i := range keys {
		tuples[i].fill(reflect.ValueOf(&keys[i]).Elem(), 0)
	}
	slices.SortFunc(tuples, compareTuples)
	tuples = slices.Compact(tuples)

	// A long run with one first value, such as an entity type, is worth a statement of its own.
	const longRun = 32
	for len(tuples) > 0 {
		size := min(len(tuples), rowsPerStatement)
		if run := slices.IndexFunc(tuples[:size], func(t tuple) bool { return t[0] != tuples[0][0] }); run >= longRun {
			size = run
		}
		conditions, tuples = append(conditions, condition(d, columns, tuples[:size])), tuples[size:]
	}
	return conditions
}

// condition lists only the columns that vary. MySQL takes twice as long over a list of rows as over a
// list of numbers, and longer the wider they are.
func condition(d dialect, columns []string, tuples []tuple) string {
	var terms, listed []string
	var varying []int
	for i, column := range columns {
		if slices.ContainsFunc(tuples, func(t tuple) bool { return t[i] != tuples[0][i] }) {
			listed, varying = append(listed, column), append(varying, i)
		} else {
			terms = append(terms, column+" = "+strconv.FormatInt(tuples[0][i], 10))
		}
	}
	switch len(varying) {
	case 0:
	case 1:
		terms = append(terms, listed[0]+" IN ("+list(tuples, varying, ",")+")")
	default:
		terms = append(terms, "("+strings.Join(listed, ", ")+") IN "+d.tuples("("+list(tuples, varying, "),(")+")", len(varying)))
	}
	return strings.Join(terms, " AND ")
}

// list writes some of the values of each tuple, with a separator between tuples.
func list(tuples []tuple, indexes []int, separator string) string {
	text := make([]byte, 0, 8*len(tuples)*len(indexes))
	for _, t := range tuples {
		text = append(text, separator...)
		for _, i := range indexes {
			text = append(strconv.AppendInt(text, t[i], 10), ',')
		}
		text = text[:len(text)-1]
	}
	return string(text[len(separator):])
}

// numbers writes integers into SQL. The format has %d verbs alone, so no text can get in.
func numbers(format string, values ...any) string {
	for i, value := range values {
		values[i] = reflect.ValueOf(value).Int()
	}
	return fmt.Sprintf(format, values...)
}

func bit(b bool) string {
	if b {
		return "1"
	}
	return "0"
}
