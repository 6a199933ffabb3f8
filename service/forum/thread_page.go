package forum

import (
	"cmp"
	"slices"

	"tidings/internal/store"
	"tidings/model"
	"tidings/service"
)

// ThreadQuery asks for a page of comments. Without a cursor, Around asks for the page that holds
// that comment.
type ThreadQuery struct {
	service.Paging
	Newest bool
	Around model.ID
}

// ThreadPage is a page with cursors both ways.
type ThreadPage struct {
	service.Page[Comment]
	PrevCursor model.Text `json:"prevCursor"`
}

// threadList is a thread in the order in which one viewer reads it: the pinned comments, and then the rest.
type threadList struct {
	tx     *store.Tx
	thread store.Thread
	newest bool
	// pinned is in id order.
	pinned []*model.Comment
}

// threadCursor is a place in a threadList, and the direction to read from it.
type threadCursor struct {
	after model.ID
	// amongPinned says which part of the list the place is in.
	amongPinned bool
	backwards   bool
}

// A threadCursor is sent as these flags and an id.
const (
	flagBackwards = 1 << iota
	flagAmongPinned
)

func (c threadCursor) key() []int64 {
	var flags int64
	if c.backwards {
		flags |= flagBackwards
	}
	if c.amongPinned {
		flags |= flagAmongPinned
	}
	return []int64{flags, int64(c.after)}
}

// cursorAt returns the cursor that reads on from a comment, which it leaves out.
func (l threadList) cursorAt(comment *model.Comment, backwards bool) threadCursor {
	return threadCursor{after: comment.ID, amongPinned: slices.Contains(l.pinned, comment), backwards: backwards}
}

// startOf returns the id that precedes all others in an order.
func startOf(descending bool) model.ID {
	if descending {
		return service.End
	}
	return 0
}

// read returns the comments that follow a cursor, nearest first.
func (l threadList) read(from threadCursor, limit int) []*model.Comment {
	descending := l.newest != from.backwards
	pinnedAfter := func(id model.ID) []*model.Comment {
		found := slices.DeleteFunc(slices.Clone(l.pinned), func(c *model.Comment) bool { return c.ID == id || c.ID < id != descending })
		if descending {
			slices.Reverse(found)
		}
		return found
	}
	restAfter := func(id model.ID) []*model.Comment {
		found := l.tx.ThreadFrom(l.thread, id, descending, limit+len(l.pinned))
		return slices.DeleteFunc(found, func(c *model.Comment) bool { return slices.Contains(l.pinned, c) })
	}

	var found []*model.Comment
	switch {
	case from.amongPinned && from.backwards:
		found = pinnedAfter(from.after)
	case from.amongPinned:
		found = append(pinnedAfter(from.after), restAfter(startOf(descending))...)
	case from.backwards:
		found = append(restAfter(from.after), pinnedAfter(startOf(descending))...)
	default:
		found = restAfter(from.after)
	}
	return found[:min(len(found), limit)]
}

// page returns the comments that a query asks for, and a page with their cursors.
func (l threadList) page(q ThreadQuery) (rows []*model.Comment, page ThreadPage, err error) {
	from, err := l.start(q)
	if err != nil {
		return nil, page, err
	}
	rows = l.read(from, q.Limit)
	if len(rows) == 0 {
		return nil, page, nil
	}
	if from.backwards {
		slices.Reverse(rows)
	}
	if previous := l.cursorAt(rows[0], true); len(l.read(previous, 1)) > 0 {
		page.PrevCursor = service.CursorOf(previous.key()...)
	}
	if next := l.cursorAt(rows[len(rows)-1], false); len(l.read(next, 1)) > 0 {
		page.NextCursor = service.CursorOf(next.key()...)
	}
	return rows, page, nil
}

func (l threadList) start(q ThreadQuery) (threadCursor, error) {
	if q.Around != 0 && q.Cursor == "" {
		return l.around(q.Around, q.Limit)
	}
	key, err := q.Start(threadCursor{after: startOf(l.newest), amongPinned: true}.key()...)
	if err != nil {
		return threadCursor{}, err
	}
	return threadCursor{after: model.ID(key[1]), amongPinned: key[0]&flagAmongPinned != 0, backwards: key[0]&flagBackwards != 0}, nil
}

// around returns the start of the page that has a comment, or its top-level comment, in its middle.
func (l threadList) around(id model.ID, limit int) (threadCursor, error) {
	target := l.tx.Comments.Get(id)
	if target != nil && l.thread.RootID == 0 && l.thread.Lists(target) {
		target = l.tx.Comments.Get(cmp.Or(target.RootID, target.ID))
	}
	if target == nil || target.PostID != l.thread.PostID || target.RootID != l.thread.RootID || !l.thread.Lists(target) {
		return threadCursor{}, model.Errorf(model.NotFound, "comment_not_found", "around names no comment in this list")
	}
	lead := append([]*model.Comment{target}, l.read(l.cursorAt(target, true), limit/2)...)
	start := l.cursorAt(lead[len(lead)-1], false)
	// The page includes that first comment.
	if l.newest {
		start.after++
	} else {
		start.after--
	}
	return start, nil
}
