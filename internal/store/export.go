package store

import (
	"iter"

	"tidings/model"
)

// These walks show the forum as it will be once the deletions under way are finished. Their
// conditions are scalar subqueries, which MySQL cannot turn into a join that leaves the key's order.

func notDeleted(entityType model.EntityType, id string) string {
	return "(SELECT 1 FROM tombstones t WHERE t.entity_type = " + numbers("%d", entityType) + " AND t.entity_id = " + id + " AND t.permanent = 1) IS NULL"
}

func notErased(user string) string { return notDeleted(model.EntityUser, user) }

func postExists(post string) string {
	return "(SELECT 1 FROM posts p WHERE p.id = " + post + ") IS NOT NULL"
}

func isLive(comment string) string {
	return comment + ".deleted = 0 AND " + notErased(comment+".author_id") + " AND " + postExists(comment+".post_id")
}

// AllUsers yields the registered users.
func (tx *Tx) AllUsers() iter.Seq[model.User] {
	return walk[model.ID, model.User](tx, "username_key IS NOT NULL")
}

// AllModeratedUnregistered yields the users who are approved or suspended, though they are not registered.
func (tx *Tx) AllModeratedUnregistered() iter.Seq[model.User] {
	return walk[model.ID, model.User](tx, "username_key IS NULL AND (approved = 1 OR suspended = 1)")
}

// AllPosts yields the posts.
func (tx *Tx) AllPosts() iter.Seq[model.Post] { return walk[model.ID, model.Post](tx, "TRUE") }

// PinnedComments returns the ids of all pinned comments.
func (tx *Tx) PinnedComments() map[model.ID]bool {
	pinned := map[model.ID]bool{}
	for post := range walk[model.ID, model.Post](tx, "pinned <> ''") {
		for _, id := range post.Pinned.IDs() {
			pinned[id] = true
		}
	}
	return pinned
}

// AllComments yields the top-level comments.
func (tx *Tx) AllComments() iter.Seq[model.Comment] {
	return walk[model.ID, model.Comment](tx, "root_id = 0 AND "+isLive("comments"))
}

// AllPlaceholders yields the top-level comments that are deleted, or are about to be, and have replies.
func (tx *Tx) AllPlaceholders() iter.Seq[model.Comment] {
	return walk[model.ID, model.Comment](tx, tx.isPlaceholder())
}

func (tx *Tx) isPlaceholder() string {
	return "comments.root_id = 0 AND NOT (" + isLive("comments") + ") AND (SELECT 1 FROM comments r" + tx.dialect.using("comments_by_thread") +
		" WHERE r.post_id = comments.post_id AND r.root_id = comments.id AND " + isLive("r") + " LIMIT 1) IS NOT NULL"
}

// AllReplies yields the replies.
func (tx *Tx) AllReplies() iter.Seq[model.Comment] {
	return walk[model.ID, model.Comment](tx, "root_id <> 0 AND "+isLive("comments"))
}

// AllLikes yields the likes.
func (tx *Tx) AllLikes() iter.Seq[model.Like] {
	return walk[model.LikeKey, model.Like](tx, notErased("likes.user_id")+
		numbers(" AND CASE likes.entity_type WHEN %d THEN ", model.EntityPost)+postExists("likes.entity_id")+
		" ELSE (SELECT 1 FROM comments c WHERE c.id = likes.entity_id AND "+isLive("c")+") IS NOT NULL END")
}

// AllFollows yields the follows.
func (tx *Tx) AllFollows() iter.Seq[model.Follow] {
	return walk[model.FollowKey, model.Follow](tx, notErased("follows.follower_id")+" AND "+notErased("follows.followee_id"))
}

// AllReports yields the reports.
func (tx *Tx) AllReports() iter.Seq[model.Report] {
	return walk[model.ReportKey, model.Report](tx, notErased("reports.user_id")+
		" AND (SELECT 1 FROM comments c WHERE c.id = reports.comment_id AND "+isLive("c")+") IS NOT NULL")
}

// AllBlocks yields the blocks.
func (tx *Tx) AllBlocks() iter.Seq[model.Block] {
	return walk[model.BlockKey, model.Block](tx, notErased("blocks.user_id")+" AND "+notErased("blocks.blocked_id"))
}

// AllMutes yields the mutes.
func (tx *Tx) AllMutes() iter.Seq[model.Mute] {
	return walk[model.MuteKey, model.Mute](tx, notErased("mutes.user_id")+" AND "+notErased("mutes.muted_id"))
}

// AllSubscriptions yields the subscriptions.
func (tx *Tx) AllSubscriptions() iter.Seq[model.Subscription] {
	return walk[model.SubscriptionKey, model.Subscription](tx, notErased("subscriptions.user_id")+" AND "+notDeleted(model.EntityPost, "subscriptions.post_id"))
}

// AllAnnouncements yields the announcements.
func (tx *Tx) AllAnnouncements() iter.Seq[model.Announcement] {
	return walk[model.ID, model.Announcement](tx, "TRUE")
}

// AllTombstones yields the tombstones, except those of the comments that AllPlaceholders yields.
func (tx *Tx) AllTombstones() iter.Seq[model.Tombstone] {
	return walk[model.Entity, model.Tombstone](tx, numbers("(entity_type <> %d", model.EntityComment)+
		" OR (SELECT 1 FROM comments WHERE comments.id = tombstones.entity_id AND "+tx.isPlaceholder()+") IS NULL)")
}

// AllInboxes yields the inboxes that have ever had an item.
func (tx *Tx) AllInboxes() iter.Seq[model.Inbox] {
	return walk[model.ID, model.Inbox](tx, "seq > 0 AND "+notErased("inboxes.user_id"))
}

// AllPreferences yields the inboxes whose users have chosen any preference.
func (tx *Tx) AllPreferences() iter.Seq[model.Inbox] {
	return walk[model.ID, model.Inbox](tx, "(preferences <> '' OR digest <> '' OR quiet_from <> quiet_to) AND "+notErased("inboxes.user_id"))
}

// AllItems yields the items, hidden ones too.
func (tx *Tx) AllItems() iter.Seq[model.Notification] {
	return walk[model.NotificationKey, model.Notification](tx, notErased("notifications.user_id"))
}

// AllDeliveries yields the deliveries.
func (tx *Tx) AllDeliveries() iter.Seq[model.Delivery] {
	return walk[model.DeliveryKey, model.Delivery](tx, notErased("notices.user_id")+" AND "+notErased("notices.actor_id"))
}
