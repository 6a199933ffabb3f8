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

// MaxDepth is how many items into a list a numbered page can reach. Unlike a cursor, a number makes the
// server count its way there.
const MaxDepth = 5000

// End is above every id, seq and time, as the start of a list that runs downwards.
const End = math.MaxInt64

// Paging asks for one page of a list. Limit is from 1 to MaxLimit.
type Paging struct {
	Cursor string
	Limit  int
	// Number, counted from 1, takes the place of Cursor. Number times Limit is at most MaxDepth.
	Number int
}

func (p Paging) skipped() int { return max(p.Number-1, 0) * p.Limit }

// Needed returns how many rows to read for the page. One more than it holds shows whether the list goes on.
func (p Paging) Needed() int { return p.skipped() + p.Limit + 1 }

// Cut returns the page's part of the rows that were read for it, and whether the list goes on.
func Cut[R any](p Paging, rows []R) (page []R, more bool) {
	rows = rows[min(p.skipped(), len(rows)):]
	return rows[:min(p.Limit, len(rows))], len(rows) > p.Limit
}

// Total returns a Page's Total. It calls count only for a numbered page.
func (p Paging) Total(count func() int64) *int64 {
	if p.Number == 0 {
		return nil
	}
	return new(count())
}

// Page is a part of a list. NextCursor is null at the end.
type Page[T any] struct {
	Items      []T        `json:"items"`
	NextCursor model.Text `json:"nextCursor"`
	// Total is the length of the whole list. Only a numbered page has it.
	Total *int64 `json:"total,omitzero"`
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

// Paginate makes a page of what fetch returns after the cursor.
func Paginate[R, T any](p Paging, first []int64, fetch func(after []int64, limit int) []R, key func(R) []int64, show func([]R) []T) (Page[T], error) {
	after, err := p.Start(first...)
	if err != nil {
		return Page[T]{}, err
	}
	var page Page[T]
	rows, more := Cut(p, fetch(after, p.Needed()))
	if more {
		page.NextCursor = CursorOf(key(rows[len(rows)-1])...)
	}
	page.Items = show(rows)
	return page, nil
}
