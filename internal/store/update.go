package store

import (
	"reflect"
	"slices"
	"strconv"

	"gorm.io/gorm/schema"
)

// rowsPerUpdate is small because the database tries the branches of a CASE one by one.
const rowsPerUpdate = 128

// rowChange is a row as it is to be written, and as the database has it.
type rowChange[R any] struct {
	before, after *R
}

// newValue returns a column's value, and whether it has changed.
func (c rowChange[R]) newValue(column *schema.Field) (value reflect.Value, changed bool) {
	value = field(reflect.ValueOf(c.after).Elem(), column)
	return value, !value.Equal(field(reflect.ValueOf(c.before).Elem(), column))
}

// update queues the statements that change rows which exist. They name only the columns that changed, which
// keeps a comment's text out of the statement that counts its likes.
func update[R any](p *pipeline, changes []rowChange[R]) {
	s := shapeOf[R]()
	columns := differing(s.columns, changes)
	if len(columns) == 0 {
		return
	}
	notNumber := func(column *schema.Field) bool { return !isNumber(reflect.Zero(column.FieldType)) }
	if len(s.keys) > 1 && len(changes) > 1 || slices.ContainsFunc(columns, notNumber) {
		// An upsert can give many rows any values, but it costs a quarter more.
		rows := make([]*R, len(changes))
		for i, c := range changes {
			rows[i] = c.after
		}
		insert(p, slices.Concat(s.keys, columns), byKey(s, rows), p.dialect.upsert(replacing(columns)))
		return
	}
	for some := range slices.Chunk(changes, rowsPerUpdate) {
		p.queue(updateNumbers(p.dialect, differing(columns, some), some))
	}
}

// updateNumbers returns an UPDATE of columns that hold numbers. For several rows, the key must be one column.
func updateNumbers[R any](d dialect, columns []*schema.Field, changes []rowChange[R]) statement {
	s := shapeOf[R]()
	keys := make([]tuple, len(changes))
	for i, c := range changes {
		keys[i] = keyOf(s, c.after)
	}
	text := []byte("UPDATE " + s.table + d.using(primary) + " SET ")
	for _, column := range columns {
		text = append(text, column.DBName+" = "...)
		if len(changes) == 1 {
			value, _ := changes[0].newValue(column)
			text = append(appendNumber(text, value), ',')
			continue
		}
		text = append(text, "CASE "+s.keys[0].DBName...)
		for i, c := range changes {
			if value, changed := c.newValue(column); changed {
				text = strconv.AppendInt(append(text, " WHEN "...), keys[i][0], 10)
				text = appendNumber(append(text, " THEN "...), value)
			}
		}
		text = append(text, " ELSE "+column.DBName+" END,"...)
	}
	return statement{sql: string(text[:len(text)-1]) + " WHERE " + condition(d, names(s.keys), keys)}
}

// differing returns those of the columns in which any row has changed.
func differing[R any](columns []*schema.Field, changes []rowChange[R]) []*schema.Field {
	return slices.DeleteFunc(slices.Clone(columns), func(column *schema.Field) bool {
		return !slices.ContainsFunc(changes, func(c rowChange[R]) bool {
			_, changed := c.newValue(column)
			return changed
		})
	})
}
