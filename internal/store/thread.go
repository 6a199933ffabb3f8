package store

import (
	"cmp"
	"database/sql"
	"math"
	"slices"

	"tidings/model"
)

// Order is an order of comments.
type Order int8

// The orders.
const (
	OldestFirst Order = iota
	NewestFirst
	MostLikedFirst // Ties are oldest first.
)

// ThreadKey is a comment's place in a thread. Likes is 0 unless the order depends on it.
type ThreadKey struct {
	ID    model.ID
	Likes int64
}

// KeyOf returns a comment's place in the order.
func (o Order) KeyOf(comment *model.Comment) ThreadKey {
	if o == MostLikedFirst {
		return ThreadKey{comment.ID, comment.LikeCount}
	}
	return ThreadKey{ID: comment.ID}
}

// Start returns the place before all comments.
func (o Order) Start() ThreadKey {
	switch o {
	case NewestFirst:
		return ThreadKey{ID: math.MaxInt64}
	case MostLikedFirst:
		return ThreadKey{Likes: math.MaxInt64}
	default:
		return ThreadKey{}
	}
}

// Before returns the place just before a comment's.
func (o Order) Before(key ThreadKey) ThreadKey {
	if o == NewestFirst {
		key.ID++
	} else {
		key.ID--
	}
	return key
}

// Compare compares two places, as cmp.Compare does.
func (o Order) Compare(a, b ThreadKey) int {
	if o == NewestFirst {
		return cmp.Compare(b.ID, a.ID)
	}
	return cmp.Or(cmp.Compare(b.Likes, a.Likes), cmp.Compare(a.ID, b.ID))
}

// Thread names a list of comments, as one reader sees it: a post's top level if RootID is 0, or else one
// comment's replies.
type Thread struct {
	PostID, RootID model.ID
	Order          Order
	// All includes every comment, for the forum. It cannot go with MostLikedFirst. Otherwise the thread
	// has the comments that are listed for everybody, and those that are listed for ReaderID alone.
	All      bool
	ReaderID model.ID
}

// Lists reports whether the thread's reader would find the comment in its thread.
func (t Thread) Lists(comment *model.Comment) bool {
	return t.All || comment.ListedFor == model.ListedForAll || comment.ListedFor == t.ReaderID
}

// ranges returns an index, and the conditions of the ranges in it that make up the thread. A query of
// each thus never reads past a comment that the reader cannot see.
func (t Thread) ranges() (index string, conditions []string) {
	place := numbers("post_id = %d AND root_id = %d", t.PostID, t.RootID)
	if t.All {
		return "comments_by_thread", []string{place}
	}
	for _, listedFor := range slices.Compact([]model.ID{model.ListedForAll, t.ReaderID}) {
		conditions = append(conditions, place+numbers(" AND listed_for = %d", listedFor))
	}
	if t.Order == MostLikedFirst {
		return "comments_by_likes", conditions
	}
	return "comments_by_listing", conditions
}

// seeks returns the ends of the queries that read on from a place. The ties on likes are asked for apart
// from the rest, since neither database seeks on both an inequality and its tie-break.
func (o Order) seeks(from ThreadKey, backwards bool) []string {
	byID := numbers("id > %d ORDER BY id", from.ID)
	if backwards != (o == NewestFirst) {
		byID = numbers("id < %d ORDER BY id DESC", from.ID)
	}
	if o != MostLikedFirst {
		return []string{byID}
	}
	byLikes := numbers("like_count < %d ORDER BY like_count DESC, id", from.Likes)
	if backwards {
		byLikes = numbers("like_count > %d ORDER BY like_count, id DESC", from.Likes)
	}
	return []string{numbers("like_count = %d AND ", from.Likes) + byID, byLikes}
}

// ThreadFrom returns the places of the comments that follow a place, or that precede it, nearest first.
// It reads an index alone.
func (tx *Tx) ThreadFrom(thread Thread, from ThreadKey, backwards bool, limit int) (found []ThreadKey) {
	tx.sync()
	selection := "SELECT id, 0"
	if thread.Order == MostLikedFirst {
		selection = "SELECT id, like_count"
	}
	scan := func(rows *sql.Rows) error {
		var key ThreadKey
		err := rows.Scan(&key.ID, &key.Likes)
		found = append(found, key)
		return err
	}
	var queries []query
	index, conditions := thread.ranges()
	for _, condition := range conditions {
		for _, seek := range thread.Order.seeks(from, backwards) {
			text := selection + " FROM comments" + tx.dialect.using(index) + " WHERE " + condition + " AND " + seek + numbers(" LIMIT %d", limit)
			queries = append(queries, query{statement{sql: text}, scan})
		}
	}
	tx.ask(queries...)
	slices.SortFunc(found, thread.Order.Compare)
	if backwards {
		slices.Reverse(found)
	}
	return found[:min(len(found), limit)]
}

// CountUnlisted counts the comments of a thread that are not listed for everybody.
func (tx *Tx) CountUnlisted(thread Thread) (count int64) {
	condition := numbers("listed_for = %d", thread.ReaderID)
	switch {
	case thread.All:
		condition = numbers("listed_for <> %d", model.ListedForAll)
	case thread.ReaderID == 0:
		return 0
	}
	tx.each("SELECT COUNT(*) FROM comments"+tx.dialect.using("comments_by_listing")+
		numbers(" WHERE post_id = %d AND root_id = %d AND ", thread.PostID, thread.RootID)+condition, nil, []any{&count}, func() {})
	return count
}

// FirstReplies returns the oldest replies to each of the comments of a thread, in the comments' order.
func (tx *Tx) FirstReplies(thread Thread, roots []*model.Comment, limit int) [][]*model.Comment {
	tx.sync()
	replies := make([][]*model.Comment, len(roots))
	var queries []query
	for i, root := range roots {
		if root.ReplyCount+root.HeldReplyCount == 0 {
			continue
		}
		// With no held replies everybody sees the same, and one query is enough.
		under := Thread{PostID: root.PostID, RootID: root.ID, All: thread.All || root.HeldReplyCount == 0, ReaderID: thread.ReaderID}
		index, conditions := under.ranges()
		for _, condition := range conditions {
			collect := func(c *model.Comment) { replies[i] = append(replies[i], c) }
			queries = append(queries, selecting(&tx.Comments, index, condition+numbers(" ORDER BY id LIMIT %d", limit), collect))
		}
	}
	tx.ask(queries...)
	for i, found := range replies {
		slices.SortFunc(found, func(a, b *model.Comment) int { return cmp.Compare(a.ID, b.ID) })
		replies[i] = found[:min(len(found), limit)]
	}
	return replies
}
