package store

import (
	"database/sql/driver"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"gorm.io/gorm/schema"
)

// shape is a model's table and columns, as GORM names them. The multi-row statements are built from
// it directly, because GORM's clause builder costs more for each row than the database does.
type shape struct {
	table   string
	columns []*schema.Field
	keys    []*schema.Field
	// selection is every column's name, in the order of targets.
	selection string
}

var shapes sync.Map // reflect.Type to *shape

func shapeOf[R any]() *shape {
	if known, ok := shapes.Load(reflect.TypeFor[R]()); ok {
		return known.(*shape) //nolint:forcetypeassert // Nothing else is stored.
	}
	parsed, err := schema.Parse(new(R), &sync.Map{}, schema.NamingStrategy{})
	if err != nil {
		panic(fmt.Sprintf("store: %T is not a GORM model: %v", *new(R), err))
	}
	s := &shape{table: parsed.Table, columns: parsed.Fields, keys: parsed.PrimaryFields}
	s.selection = strings.Join(names(s.columns), ", ")
	shapes.Store(reflect.TypeFor[R](), s)
	return s
}

func names(columns []*schema.Field) []string {
	list := make([]string, len(columns))
	for i, column := range columns {
		list[i] = column.DBName
	}
	return list
}

func field(row reflect.Value, column *schema.Field) reflect.Value {
	return row.FieldByIndex(column.StructField.Index)
}

// targets returns pointers to the row's fields, for Scan.
func (s *shape) targets(row any) []any {
	value := reflect.ValueOf(row).Elem()
	targets := make([]any, len(s.columns))
	for i, column := range s.columns {
		targets[i] = field(value, column).Addr().Interface()
	}
	return targets
}

// rowsPerStatement keeps a statement's parameters under SQLite's limit of 32,766.
const rowsPerStatement = 2000

// insert queues multi-row INSERTs of the columns, each ending with the suffix. Numbers are written
// into the SQL, which is quicker than binding them. Text is always bound.
func insert[R any](p *pipeline, columns []*schema.Field, rows []*R, suffix string) {
	for len(rows) > 0 {
		text := []byte("INSERT INTO " + shapeOf[R]().table + " (" + strings.Join(names(columns), ", ") + ") VALUES ")
		var args []any
		for n, bytes := 0, 0; len(rows) > 0 && n < rowsPerStatement && bytes < maxPipelined; n, rows = n+1, rows[1:] {
			row := reflect.ValueOf(rows[0]).Elem()
			text = append(text, '(')
			for _, column := range columns {
				value := field(row, column)
				switch {
				case value.CanInt():
					text = strconv.AppendInt(text, value.Int(), 10)
				case value.Kind() == reflect.Bool:
					text = append(text, bit(value.Bool())...)
				default:
					arg, err := driver.DefaultParameterConverter.ConvertValue(value.Interface())
					p.fail(err)
					text, args, bytes = append(text, '?'), append(args, arg), bytes+sizeOf(arg)
				}
				text = append(text, ',')
			}
			text = append(text[:len(text)-1], "),"...)
		}
		p.queue(statement{sql: string(text[:len(text)-1]) + suffix, args: args})
	}
}

// tuple is the values of a key, which are always integers.
type tuple [4]int64

// tupleOf flattens an id, or a struct of them.
func tupleOf(key any) (t tuple) {
	var flatten func(value reflect.Value, n int) int
	flatten = func(value reflect.Value, n int) int {
		if value.CanInt() {
			t[n] = value.Int()
			return n + 1
		}
		for i := range value.NumField() { //nolint:modernize // Fields also describes each field, and this runs for every key.
			n = flatten(value.Field(i), n)
		}
		return n
	}
	flatten(reflect.ValueOf(key), 0)
	return t
}

// matching returns conditions that between them match the keys on the columns. The keys are sorted,
// so that transactions which lock the same rows lock them in the same order.
func matching[K any](d dialect, columns []string, keys []K) []string {
	tuples := make([]tuple, len(keys))
	for i, key := range keys {
		tuples[i] = tupleOf(key)
	}
	slices.SortFunc(tuples, func(a, b tuple) int { return slices.Compare(a[:], b[:]) })

	var conditions []string
	for chunk := range slices.Chunk(slices.Compact(tuples), rowsPerStatement) {
		conditions = append(conditions, condition(d, columns, chunk))
	}
	return conditions
}

func condition(d dialect, columns []string, tuples []tuple) string {
	var text []byte
	switch {
	case len(tuples) == 1:
		for i, column := range columns {
			text = strconv.AppendInt(append(text, " AND "+column+" = "...), tuples[0][i], 10)
		}
		return string(text[len(" AND "):])
	case len(columns) == 1:
		for _, t := range tuples {
			text = strconv.AppendInt(append(text, ','), t[0], 10)
		}
		return columns[0] + " IN (" + string(text[1:]) + ")"
	}
	for _, t := range tuples {
		text = append(text, ",("...)
		for _, n := range t[:len(columns)] {
			text = append(strconv.AppendInt(text, n, 10), ',')
		}
		text[len(text)-1] = ')'
	}
	return "(" + strings.Join(columns, ", ") + ") IN " + d.tuples(string(text[1:]), len(columns))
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
