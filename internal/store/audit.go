package store

import (
	"math"

	"gorm.io/gorm"

	"tidings/model"
)

// Range is the ids above After, up to and including Through.
type Range struct {
	After, Through model.ID
}

func (r Range) on(column string) string {
	return numbers(column+" > %d AND "+column+" <= %d", r.After, r.Through)
}

// NextRange returns the ids from one on that cover the next limit rows. The last range runs to the
// highest id, so between them the ranges also cover every id that has no row.
func NextRange[K comparable, R Row[K]](t *Table[K, R], after model.ID, limit int) Range {
	s, next := shapeOf[R](), Range{after, math.MaxInt64}
	key := s.keys[0].DBName
	t.tx.each("SELECT "+key+" FROM "+s.table+t.tx.dialect.using(primary)+numbers(" WHERE "+key+" > %d ORDER BY "+key+" LIMIT 1 OFFSET %d", after, limit-1),
		nil, []any{&next.Through}, func() {})
	return next
}

// RowsIn returns the rows whose ids are in a range.
func RowsIn[K comparable, R Row[K]](t *Table[K, R], r Range) (rows []*R) {
	t.tx.sync()
	key := shapeOf[R]().keys[0].DBName
	t.tx.ask(selecting(t, primary, r.on(key)+" ORDER BY "+key, func(row *R) { rows = append(rows, row) }))
	return rows
}

// Counts holds a number for each id. Where there is none, it is 0.
type Counts map[model.ID]int64

// counts adds up, by id, the rows of queries that select an id and a number.
func (tx *Tx) counts(queries ...string) Counts {
	counts := Counts{}
	var id model.ID
	var n int64
	for _, text := range queries {
		tx.each(text, nil, []any{&id, &n}, func() { counts[id] += n })
	}
	return counts
}

func (tx *Tx) grouped(value, table, index, column string, r Range, condition string) string {
	return "SELECT " + column + ", " + value + " FROM " + table + tx.dialect.using(index) +
		" WHERE " + r.on(column) + " AND " + condition + " GROUP BY " + column
}

// RecountFollows counts the followers of users, and those whom they follow.
func (tx *Tx) RecountFollows(users Range) (followers, following Counts) {
	return tx.counts(tx.grouped("COUNT(*)", "follows", primary, "followee_id", users, "TRUE")),
		tx.counts(tx.grouped("COUNT(*)", "follows", "follows_by_follower", "follower_id", users, "TRUE"))
}

// RecountLikesReceived counts the likes of users' posts and visible comments.
func (tx *Tx) RecountLikesReceived(users Range) Counts {
	const likes = "SUM((SELECT COUNT(*) FROM likes WHERE entity_type = %d AND entity_id = id))"
	return tx.counts(
		tx.grouped(numbers(likes, model.EntityPost), "posts", "posts_by_author", "author_id", users, "TRUE"),
		tx.grouped(numbers(likes, model.EntityComment), "comments", "comments_by_author", "author_id", users, "deleted = 0 AND state = 0"),
	)
}

// RecountLikes counts the likes of posts or of comments.
func (tx *Tx) RecountLikes(of model.EntityType, ids Range) Counts {
	return tx.counts(tx.grouped("COUNT(*)", "likes", primary, "entity_id", ids, numbers("entity_type = %d", of)))
}

// RecountComments counts the visible comments on posts, and finds the time of the last.
func (tx *Tx) RecountComments(posts Range) (comments, lastAt Counts) {
	return tx.counts(tx.grouped("COUNT(*)", "comments", "comments_by_state_time", "post_id", posts, "deleted = 0 AND state = 0")),
		tx.counts(tx.grouped("MAX(created_at)", "comments", "comments_by_state_time", "post_id", posts, "deleted = 0 AND state = 0"))
}

// RecountTopLevel counts the top-level comments on posts that should be listed for everybody.
func (tx *Tx) RecountTopLevel(posts Range) Counts {
	hasReplies := "(SELECT 1 FROM comments r" + tx.dialect.using("comments_by_thread") +
		" WHERE r.post_id = comments.post_id AND r.root_id = comments.id AND r.state = 0 LIMIT 1) IS NOT NULL"
	return tx.counts(tx.grouped("COUNT(*)", "comments", "comments_by_thread", "post_id", posts, "root_id = 0 AND (deleted = 0 AND state = 0 OR "+hasReplies+")"))
}

// RecountWatchers counts those who chose to watch posts.
func (tx *Tx) RecountWatchers(posts Range) Counts {
	return tx.counts(tx.grouped("COUNT(*)", "subscriptions", "subscriptions_by_level", "post_id", posts, "level = '"+string(model.LevelWatch)+"'"))
}

// RecountReplies counts the visible replies under comments, and the others.
func (tx *Tx) RecountReplies(comments Range) (visible, held Counts) {
	count := func(condition string) Counts {
		return tx.counts("SELECT id, (SELECT COUNT(*) FROM comments r" + tx.dialect.using("comments_by_thread") +
			" WHERE r.post_id = comments.post_id AND r.root_id = comments.id AND " + condition + ") FROM comments WHERE " + comments.on("id"))
	}
	return count("r.state = 0"), count("r.state <> 0")
}

// RecountReports counts the reports of comments.
func (tx *Tx) RecountReports(comments Range) Counts {
	return tx.counts(tx.grouped("COUNT(*)", "reports", primary, "comment_id", comments, "TRUE"))
}

// RecountHead returns the number of registered users, and the highest ids and position in use.
func (tx *Tx) RecountHead() (head model.Head) {
	tx.each("SELECT (SELECT COUNT(username_key) FROM users), (SELECT COALESCE(MAX(id), 0) FROM comments),"+
		" (SELECT COALESCE(MAX(id), 0) FROM announcements), (SELECT COALESCE(MAX(position), 0) FROM outbox_chunks),"+
		numbers(" (SELECT COALESCE(MAX(position), 0) FROM changes WHERE log_id = %d)", headLog),
		nil, []any{&head.UserCount, &head.CommentID, &head.AnnouncementID, &head.Position, &head.ChangePosition}, func() {})
	return head
}

func (tx *Tx) activeDeliveries() string {
	return "(SELECT COUNT(*) FROM notices" + tx.dialect.using("notices_by_notification") +
		" WHERE notices.user_id = notifications.user_id AND notification_id = notifications.id AND active = 1)"
}

// RecountItems streams the users' items, each with the number of its actors, however many there are.
// An item has only the fields that its inbox's counters depend on. visit must not use the Tx.
func (tx *Tx) RecountItems(users Range, visit func(item model.Notification, actors int64)) {
	var n model.Notification
	var actors int64
	tx.each("SELECT user_id, id, type, seq, actor_count, marked_read, dismissed, away, hidden, "+tx.activeDeliveries()+
		" FROM notifications"+tx.dialect.using(primary)+" WHERE "+users.on("user_id"),
		nil, []any{&n.UserID, &n.ID, &n.Type, &n.Seq, &n.ActorCount, &n.MarkedRead, &n.Dismissed, &n.Away, &n.Hidden, &actors},
		func() { visit(n, actors) })
}

// RecountActors counts the actors of one item.
func (tx *Tx) RecountActors(item model.NotificationKey) (actors int64) {
	tx.orm(func(db *gorm.DB) *gorm.DB {
		return tx.from(db, "notifications", primary).Select(tx.activeDeliveries()).Where("user_id = ? AND id = ?", item.UserID, item.ID).Scan(&actors)
	})
	return actors
}

// RecountRanges counts the items on each range, one by one.
func (tx *Tx) RecountRanges(user model.ID, ranges []IndexRange) []int64 {
	tx.sync()
	counts := make([]int64, len(ranges))
	queries := make([]query, len(ranges))
	for i, r := range ranges {
		queries[i].sql = tx.inRange("COUNT(*)", user, r)
		queries[i].scan = func(rows scanner) error { return rows.Scan(&counts[i]) }
	}
	tx.ask(queries...)
	return counts
}

// ErasedIn counts 1 for each erased user.
func (tx *Tx) ErasedIn(users Range) Counts {
	return tx.counts(tx.grouped("COUNT(*)", "tombstones", primary, "entity_id", users, numbers("entity_type = %d AND permanent = 1", model.EntityUser)))
}
