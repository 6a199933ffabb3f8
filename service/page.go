package service

import (
	"encoding/base64"
	"encoding/binary"
	"math"

	"tidings/model"
)

// The size of a page, if none is asked for, and at most.
const (
	DefaultLimit = 20
	MaxLimit     = 100
)

// End is above every id, seq and time, as the start of a list that runs downwards.
const End = math.MaxInt64

// Paging asks for one page of a list. Limit is from 1 to MaxLimit.
type Paging struct {
	Cursor string
	Limit  int
}

// Page is a part of a list. NextCursor is null at the end.
type Page[T any] struct {
	Items      []T        `json:"items"`
	NextCursor model.Text `json:"nextCursor"`
}

// ErrCursor refuses a cursor that cannot be read.
var ErrCursor = model.Errorf(model.Malformed, "invalid_cursor", "cursor is not one that this list gave out")

// CursorOf packs the sort key of the last row shown, so a page costs the same at any depth.
func CursorOf(key ...int64) model.Text {
	var packed []byte
	for _, n := range key {
		packed = binary.AppendVarint(packed, n)
	}
	return model.Text(base64.RawURLEncoding.EncodeToString(packed))
}

// Start returns the key in the cursor or, without one, the key given, which is the list's start.
func (p Paging) Start(key ...int64) ([]int64, error) {
	if p.Cursor == "" {
		return key, nil
	}
	packed, err := base64.RawURLEncoding.DecodeString(p.Cursor)
	if err != nil {
		return nil, ErrCursor
	}
	for i := range key {
		var size int
		if key[i], size = binary.Varint(packed); size <= 0 {
			return nil, ErrCursor
		}
		packed = packed[size:]
	}
	if len(packed) > 0 {
		return nil, ErrCursor
	}
	return key, nil
}

// Paginate makes a page of what fetch returns after the cursor. It asks for one row more than the
// page holds, to learn whether the list goes on.
func Paginate[R, T any](p Paging, first []int64, fetch func(after []int64, limit int) []R, key func(R) []int64, show func([]R) []T) (Page[T], error) {
	after, err := p.Start(first...)
	if err != nil {
		return Page[T]{}, err
	}
	var page Page[T]
	rows := fetch(after, p.Limit+1)
	if len(rows) > p.Limit {
		rows = rows[:p.Limit]
		page.NextCursor = CursorOf(key(rows[len(rows)-1])...)
	}
	page.Items = show(rows)
	return page, nil
}
