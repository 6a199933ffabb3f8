package forum

import (
	"cmp"
	"slices"

	"tidings/internal/slicesx"
	"tidings/internal/store"
	"tidings/model"
	"tidings/service"
)

// Order is an order of comments.
type Order = store.Order

// The orders. In each, pinned comments come first.
const (
	OldestFirst    = store.OldestFirst
	NewestFirst    = store.NewestFirst
	MostLikedFirst = store.MostLikedFirst
)

// ThreadQuery asks for a page of comments. Without a cursor or a page number, Around asks for the page
// that holds that comment.
type ThreadQuery struct {
	service.Paging
	Order  Order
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
	// pinned is in the thread's order.
	pinned []store.ThreadKey
}

func (v viewer) threadList(tx *store.Tx, postID, rootID model.ID, order Order, pinned []model.ID) threadList {
	l := threadList{tx: tx, thread: v.thread(postID, rootID)}
	l.thread.Order = order
	if order == MostLikedFirst {
		l.thread.All = false // The forum gets the public's ranking.
	}
	for _, comment := range tx.Comments.GetAll(pinned) {
		if v.canRead(comment) && l.thread.Lists(comment) {
			l.pinned = append(l.pinned, order.KeyOf(comment))
		}
	}
	slices.SortFunc(l.pinned, order.Compare)
	return l
}

// threadCursor is a place in a threadList, and the direction to read from it.
type threadCursor struct {
	after store.ThreadKey
	// amongPinned says which part of the list the place is in.
	amongPinned bool
	backwards   bool
}

// A threadCursor is sent as these flags, an id and, if the order depends on them, the likes.
const (
	flagBackwards = 1 << iota
	flagAmongPinned
)

func (l threadList) encode(c threadCursor) []int64 {
	var flags int64
	if c.backwards {
		flags |= flagBackwards
	}
	if c.amongPinned {
		flags |= flagAmongPinned
	}
	if l.thread.Order == MostLikedFirst {
		return []int64{flags, int64(c.after.ID), c.after.Likes}
	}
	return []int64{flags, int64(c.after.ID)}
}

func decodeThreadCursor(key []int64) threadCursor {
	c := threadCursor{after: store.ThreadKey{ID: model.ID(key[1])}, amongPinned: key[0]&flagAmongPinned != 0, backwards: key[0]&flagBackwards != 0}
	if len(key) > 2 {
		c.after.Likes = key[2]
	}
	return c
}

func (l threadList) isPinned(key store.ThreadKey) bool { return slices.Contains(l.pinned, key) }

// cursorAt returns the cursor that reads on from a comment, which it leaves out.
func (l threadList) cursorAt(key store.ThreadKey, backwards bool) threadCursor {
	return threadCursor{after: key, amongPinned: l.isPinned(key), backwards: backwards}
}

// read returns the comments that follow a cursor, nearest first.
func (l threadList) read(from threadCursor, limit int) []store.ThreadKey {
	order := l.thread.Order
	// pinned is cut where the cursor is, which is at its end if the cursor is among the rest.
	before, after := l.pinned, []store.ThreadKey(nil)
	if from.amongPinned {
		i, found := slices.BinarySearchFunc(l.pinned, from.after, order.Compare)
		before, after = l.pinned[:i], l.pinned[i:]
		if found {
			after = after[1:]
		}
	}
	before = slices.Clone(before)
	slices.Reverse(before)
	rest := func(start store.ThreadKey) []store.ThreadKey {
		return slices.DeleteFunc(l.tx.ThreadFrom(l.thread, start, from.backwards, limit+len(l.pinned)), l.isPinned)
	}

	var found []store.ThreadKey
	switch {
	case from.amongPinned && from.backwards:
		found = before
	case from.amongPinned:
		found = slices.Concat(after, rest(order.Start()))
	case from.backwards:
		found = slices.Concat(rest(from.after), before)
	default:
		found = rest(from.after)
	}
	return found[:min(len(found), limit)]
}

// page returns the comments that a query asks for, and a page with their cursors. listed is how many of
// the thread's comments are listed for everybody.
func (l threadList) page(q ThreadQuery, listed int64) (rows []*model.Comment, page ThreadPage, err error) {
	from, err := l.start(q)
	if err != nil {
		return nil, page, err
	}
	page.Total = q.Total(func() int64 { return listed + l.tx.CountUnlisted(l.thread) })
	keys, moreAhead := service.Cut(q.Paging, l.read(from, q.Needed()))
	if len(keys) == 0 {
		return nil, page, nil
	}

	ahead, behind := l.cursorAt(keys[len(keys)-1], from.backwards), l.cursorAt(keys[0], !from.backwards)
	atStart := q.Cursor == "" && q.Around == 0 && q.Number <= 1
	moreBehind := !atStart && len(l.read(behind, 1)) > 0
	aheadCursor, behindCursor := &page.NextCursor, &page.PrevCursor
	if from.backwards {
		slices.Reverse(keys)
		aheadCursor, behindCursor = behindCursor, aheadCursor
	}
	if moreAhead {
		*aheadCursor = service.CursorOf(l.encode(ahead)...)
	}
	if moreBehind {
		*behindCursor = service.CursorOf(l.encode(behind)...)
	}
	return l.tx.Comments.GetAll(slicesx.Map(keys, func(key store.ThreadKey) model.ID { return key.ID })), page, nil
}

func (l threadList) start(q ThreadQuery) (threadCursor, error) {
	if q.Around != 0 && q.Cursor == "" && q.Number == 0 {
		return l.around(q.Around, q.Limit)
	}
	key, err := q.Start(l.encode(threadCursor{after: l.thread.Order.Start(), amongPinned: true})...)
	if err != nil {
		return threadCursor{}, err
	}
	return decodeThreadCursor(key), nil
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
	first := l.thread.Order.KeyOf(target)
	if earlier := l.read(l.cursorAt(first, true), limit/2); len(earlier) > 0 {
		first = earlier[len(earlier)-1]
	}
	start := l.cursorAt(first, false)
	start.after = l.thread.Order.Before(first)
	return start, nil
}
