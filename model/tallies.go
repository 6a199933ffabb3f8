package model

import (
	"database/sql/driver"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
)

// Tally counts the visible items of one type.
type Tally struct {
	Total  int64
	Unread int64
	// Unseen counts the unread items above the inbox's SeenThrough.
	Unseen int64
	// ReadThrough is the watermark: items at or below it are read.
	ReadThrough int64
}

const fieldsPerTally = 4

func (t *Tally) fields() [fieldsPerTally]*int64 {
	return [...]*int64{&t.Total, &t.Unread, &t.Unseen, &t.ReadThrough}
}

// Tallies holds a Tally for each type, as varints in the order of the types' numbers. It ends with the
// highest type that has ever had an item or a watermark. A new type thus needs no new columns, and the row that every
// delivery rewrites stays small. It is a string so that rows can be compared.
type Tallies string

// Get returns a type's tally.
func (t Tallies) Get(number TypeNumber) (tally Tally) {
	start, end := t.locate(number)
	packed := []byte(t[start:end])
	for _, field := range tally.fields() {
		var size int
		*field, size = binary.Varint(packed)
		packed = packed[size:]
	}
	return tally
}

// Set replaces a type's tally.
func (t *Tallies) Set(number TypeNumber, tally Tally) {
	if missing := int(number) + 1 - t.Len(); missing > 0 {
		*t += Tallies(make([]byte, missing*fieldsPerTally)) // The varint of 0 is a zero byte.
	}
	packed := make([]byte, 0, fieldsPerTally*binary.MaxVarintLen64)
	for _, field := range tally.fields() {
		packed = binary.AppendVarint(packed, *field)
	}
	start, end := t.locate(number)
	*t = (*t)[:start] + Tallies(packed) + (*t)[end:]
}

// All yields each type's tally.
func (t Tallies) All() iter.Seq2[TypeNumber, Tally] {
	return func(yield func(TypeNumber, Tally) bool) {
		for number := range TypeNumber(t.Len()) {
			if !yield(number, t.Get(number)) {
				return
			}
		}
	}
}

// Len returns the number of tallies.
func (t Tallies) Len() int {
	varints := 0
	for i := range len(t) {
		if endsVarint(t[i]) {
			varints++
		}
	}
	return varints / fieldsPerTally
}

// locate returns the bytes that hold a type's tally. They are none if it has no tally.
func (t Tallies) locate(number TypeNumber) (start, end int) {
	start = t.skip(0, int(number)*fieldsPerTally)
	return start, t.skip(start, fieldsPerTally)
}

func (t Tallies) skip(at, varints int) int {
	for ; varints > 0 && at < len(t); at++ {
		if endsVarint(t[at]) {
			varints--
		}
	}
	return at
}

func endsVarint(b byte) bool { return b < 0x80 }

// Value implements driver.Valuer.
func (t Tallies) Value() (driver.Value, error) { return []byte(t), nil }

// Scan implements sql.Scanner. It refuses what Get could not read.
func (t *Tallies) Scan(value any) error {
	packed, ok := value.([]byte)
	if !ok && value != nil {
		return fmt.Errorf("tallies are stored as %T, not bytes", value)
	}
	varints := 0
	for rest := packed; len(rest) > 0; varints++ {
		_, size := binary.Varint(rest)
		if size <= 0 {
			return errDamagedTallies
		}
		rest = rest[size:]
	}
	if varints%fieldsPerTally != 0 || varints > MaxTypes*fieldsPerTally {
		return errDamagedTallies
	}
	*t = Tallies(packed)
	return nil
}

var errDamagedTallies = errors.New("the stored tallies are damaged")
