package store

import (
	"database/sql/driver"
	"fmt"
	"reflect"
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

var stringType = reflect.TypeFor[string]()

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

// isNumber reports whether appendNumber can write the value.
func isNumber(value reflect.Value) bool { return value.CanInt() || value.Kind() == reflect.Bool }

func appendNumber(text []byte, value reflect.Value) []byte {
	if value.CanInt() {
		return strconv.AppendInt(text, value.Int(), 10)
	}
	return append(text, bit(value.Bool())...)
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
				case isNumber(value):
					text = appendNumber(text, value)
				case value.Type() == stringType && value.Len() == 0:
					text = append(text, "''"...)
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
