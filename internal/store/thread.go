package store

import (
	"cmp"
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

// threadRange is a range of an index that holds a part of a thread. A query of it never reads past a
// comment that the reader cannot see.
type threadRange struct {
	Thread
	// listedFor does not count if the thread has All.
	listedFor model.ID
}

func (tx *Tx) rangesOf(t Thread) []threadRange {
	if t.All || t.ReaderID == 0 || !tx.mayListFor(t) {
		return []threadRange{{t, model.ListedForAll}}
	}
	return []threadRange{{t, model.ListedForAll}, {t, t.ReaderID}}
}

// mayListFor reports whether the thread may have comments that are listed for its reader alone. Few readers
// have any, so the cache keeps one short list of them, and not an empty range for everybody else.
func (tx *Tx) mayListFor(t Thread) bool {
	if tx.snapshot == nil {
		return true
	}
	const limit = 100
	scan := func(rows scanner) (reader model.ID, err error) {
		err = rows.Scan(&reader)
		return reader, err
	}
	readers := askCached(tx, scan, cachedQuery{
		key:   cacheKey{kind: cachedThreadReaders, ids: tuple{int64(t.PostID), int64(t.RootID)}},
		scope: scopeThread.of(t.PostID, t.RootID),
		text: func() string {
			return "SELECT listed_for FROM comments" + tx.dialect.using("comments_by_listing") +
				numbers(" WHERE post_id = %d AND root_id = %d AND listed_for > 0 LIMIT %d", t.PostID, t.RootID, limit)
		},
	})[0]
	return len(readers) == limit || slices.Contains(readers, t.ReaderID)
}

// queries returns those that read the range on from a place. Only its start is cached.
func (r threadRange) queries(d dialect, from ThreadKey, backwards bool, limit int) []cachedQuery {
	selection, index, in, count := "SELECT id, 0", "comments_by_listing", scopeThread, 1
	if r.Order == MostLikedFirst {
		selection, index, in, count = "SELECT id, like_count", "comments_by_likes", scopeRanking, 2
	}
	if r.All {
		index = "comments_by_thread"
	}
	queries := make([]cachedQuery, count)
	for i := range queries {
		q := &queries[i]
		q.scope = in.of(r.PostID, r.RootID)
		if from == r.Order.Start() && !backwards {
			q.key = cacheKey{kind: cachedThreadStart, variant: int32(r.Order)<<2 | int32(i)<<1, ids: tuple{int64(r.PostID), int64(r.RootID), int64(r.listedFor), int64(limit)}}
			if r.All {
				q.key.variant++
			}
		}
		q.text = func() string {
			where := numbers(" WHERE post_id = %d AND root_id = %d AND ", r.PostID, r.RootID)
			if !r.All {
				where += numbers("listed_for = %d AND ", r.listedFor)
			}
			return selection + " FROM comments" + d.using(index) + where + r.Order.seeks(from, backwards)[i] + numbers(" LIMIT %d", limit)
		}
	}
	return queries
}

func scanThreadKey(rows scanner) (key ThreadKey, err error) {
	err = rows.Scan(&key.ID, &key.Likes)
	return key, err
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
	var queries []cachedQuery
	for _, r := range tx.rangesOf(thread) {
		queries = append(queries, r.queries(tx.dialect, from, backwards, limit)...)
	}
	found = slices.Concat(askCached(tx, scanThreadKey, queries...)...)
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

// FirstReplies returns the ids of the oldest replies to each of the comments of a thread, in the comments' order.
func (tx *Tx) FirstReplies(thread Thread, roots []*model.Comment, limit int) [][]model.ID {
	var queries []cachedQuery
	var rootOf []int // For each query, the index of its root.
	for i, root := range roots {
		if root.ReplyCount+root.HeldReplyCount == 0 {
			continue
		}
		// With no held replies everybody sees the same, and one query is enough.
		under := Thread{PostID: root.PostID, RootID: root.ID, All: thread.All || root.HeldReplyCount == 0, ReaderID: thread.ReaderID}
		for _, r := range tx.rangesOf(under) {
			queries, rootOf = append(queries, r.queries(tx.dialect, OldestFirst.Start(), false, limit)...), append(rootOf, i)
		}
	}
	ids := make([][]model.ID, len(roots))
	for n, keys := range askCached(tx, scanThreadKey, queries...) {
		for _, key := range keys {
			ids[rootOf[n]] = append(ids[rootOf[n]], key.ID)
		}
	}
	for i, found := range ids {
		slices.Sort(found)
		ids[i] = found[:min(len(found), limit)]
	}
	return ids
}
