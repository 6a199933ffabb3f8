package store

import (
	"cmp"
	"slices"

	"gorm.io/gorm"

	"tidings/model"
)

// InboxTopic returns the wake-up topic for changes to a user's inbox.
func InboxTopic(user model.ID) string { return "u:" + user.String() }

// Inbox returns a user's inbox, which is empty if nothing ever reached it. In a write it is locked.
func (tx *Tx) Inbox(user model.ID) *model.Inbox {
	return tx.Inboxes.Ensure(model.Inbox{UserID: user})
}

// IndexRange is a range of one user's visible items in the index: one type, marked read or not, between
// two seqs that it excludes. Any filtered list is a merge of a few ranges, so it never reads past
// items that it does not return.
type IndexRange struct {
	Type         model.TypeNumber
	MarkedRead   bool
	Above, Below int64
}

func (tx *Tx) inRange(selection string, user model.ID, r IndexRange) string {
	return "SELECT " + selection + " FROM notifications" + tx.dialect.using("notifications_by_seq") +
		numbers(" WHERE user_id = %d AND hidden = 0 AND type = %d AND seq > %d AND seq < %d AND marked_read = ",
			user, r.Type, r.Above, r.Below) + bit(r.MarkedRead)
}

// IndexEntry is an item's entry in the index.
type IndexEntry struct {
	model.NotificationKey
	Type model.TypeNumber
	Seq  int64
}

// ListRanges returns up to limit entries from each range, all merged in seq order.
func (tx *Tx) ListRanges(user model.ID, ranges []IndexRange, descending bool, limit int) (found []IndexEntry) {
	order, sign := "", 1
	if descending {
		order, sign = " DESC", -1
	}
	queries := make([]cachedQuery, len(ranges))
	for i, r := range ranges {
		variant := int32(r.Type) << 1
		if r.MarkedRead {
			variant++
		}
		queries[i] = cachedQuery{
			key:   cacheKey{kind: cachedItemRange, variant: variant, ids: tuple{int64(user), r.Above, r.Below, int64(sign * limit)}},
			scope: scopeItems.of(user),
			text: func() string {
				return tx.inRange("type, id, seq", user, r) + " ORDER BY seq" + order + numbers(" LIMIT %d", limit)
			},
		}
	}
	scan := func(rows scanner) (IndexEntry, error) {
		entry := IndexEntry{NotificationKey: model.NotificationKey{UserID: user}}
		err := rows.Scan(&entry.Type, &entry.ID, &entry.Seq)
		return entry, err
	}
	found = slices.Concat(askCached(tx, scan, queries...)...)
	slices.SortFunc(found, func(a, b IndexEntry) int { return sign * cmp.Compare(a.Seq, b.Seq) })
	return found
}

// NewestItemsOnPost returns a user's items on a post or its comments, below an id, newest first.
func (tx *Tx) NewestItemsOnPost(user, post, before model.ID, limit int) (found []*model.Notification) {
	tx.sync()
	where := numbers("post_id = %d AND user_id = %d AND id < %d ORDER BY id DESC LIMIT %d", post, user, before, limit)
	tx.ask(selecting(&tx.Notifications, "notifications_by_post", where, func(n *model.Notification) { found = append(found, n) }))
	return found
}

// Group is a recipient, a subject and a type, whose actors share an item.
type Group struct {
	model.Subject
	UserID model.ID
	Type   model.TypeNumber
}

// LatestItems returns the newest item of each group that has one. It is for the start of a delivery:
// unlike other queries, it does not see changes that the Tx has yet to write.
func (tx *Tx) LatestItems(groups []Group) map[Group]*model.Notification {
	latest := make(map[Group]*model.Notification, len(groups))
	tx.itemsOfGroups(groups, true, func(g Group, item *model.Notification) { latest[g] = item })
	return latest
}

// itemsOfGroups visits either the latest items of the groups, or the rest.
func (tx *Tx) itemsOfGroups(groups []Group, latest bool, visit func(Group, *model.Notification)) {
	type indexKey struct {
		model.Subject
		Latest int8
		UserID model.ID
	}
	keys := make([]indexKey, len(groups))
	for i, g := range groups {
		keys[i] = indexKey{Subject: g.Subject, UserID: g.UserID}
		if latest {
			keys[i].Latest = 1
		}
	}
	var queries []query
	for _, where := range matching(tx.dialect, []string{"kind", "subject_id", "latest", "user_id"}, keys) {
		queries = append(queries, selecting(&tx.Notifications, "notifications_by_subject", where, func(n *model.Notification) {
			visit(Group{n.Subject, n.UserID, n.Type}, n)
		}))
	}
	tx.load(queries...)
}

func actorsOf(item model.NotificationKey) string {
	return numbers("user_id = %d AND notification_id = %d AND active = 1 AND ", item.UserID, item.ID)
}

// Actors returns, for each item, its actors' deliveries below a seq, newest first. They must not be changed.
func (tx *Tx) Actors(items []model.NotificationKey, below int64, limit int) map[model.NotificationKey][]*model.Delivery {
	queries := make([]cachedQuery, len(items))
	for i, item := range items {
		queries[i] = cachedQuery{
			key:   cacheKey{kind: cachedActors, ids: tuple{int64(item.UserID), int64(item.ID), below, int64(limit)}},
			scope: scopeItems.of(item.UserID),
			text: func() string {
				return selectFrom[model.Delivery](tx, "notices_by_notification") + actorsOf(item) + numbers("seq < %d ORDER BY seq DESC LIMIT %d", below, limit)
			},
		}
	}
	actors := make(map[model.NotificationKey][]*model.Delivery, len(items))
	for i, found := range askCached(tx, scanRow[model.Delivery](), queries...) {
		deliveries := make([]*model.Delivery, len(found))
		for n := range found {
			deliveries[n] = &found[n]
		}
		slices.SortFunc(deliveries, func(a, b *model.Delivery) int { return cmp.Compare(b.Seq, a.Seq) })
		actors[items[i]] = deliveries
	}
	return actors
}

// ActorsThrough returns, for each item, some of its actors' deliveries whose events are no later than
// the time given for it.
func (tx *Tx) ActorsThrough(times map[model.NotificationKey]model.Time, limit int) map[model.NotificationKey][]*model.Delivery {
	tx.flush()
	actors := make(map[model.NotificationKey][]*model.Delivery, len(times))
	var queries []query
	for item, through := range times {
		where := actorsOf(item) + numbers("event_time <= %d LIMIT %d", through, limit)
		queries = append(queries, selecting(&tx.Deliveries, "notices_by_notification", where, func(d *model.Delivery) { actors[item] = append(actors[item], d) }))
	}
	tx.load(queries...)
	return actors
}

// InboxVersions returns the version of each of the users' inboxes that exists.
func (tx *Tx) InboxVersions(users []model.ID) map[model.ID]int64 {
	var boxes []model.Inbox
	tx.orm(func(db *gorm.DB) *gorm.DB {
		return db.Select("user_id", "version").Where("user_id IN ?", users).Find(&boxes)
	})
	versions := make(map[model.ID]int64, len(boxes))
	for _, box := range boxes {
		versions[box.UserID] = box.Version
	}
	return versions
}
