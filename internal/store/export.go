package store

import (
	"iter"

	"tidings/model"
)

// These walks show the forum as it will be once the deletions under way are finished. Their
// conditions are scalar subqueries, which MySQL cannot turn into a join that leaves the key's order.

func notErased(user string) string {
	return "(SELECT 1 FROM tombstones t WHERE t.entity_type = " + numbers("%d", model.EntityUser) + " AND t.entity_id = " + user + " AND t.permanent = 1) IS NULL"
}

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
	return walk[model.ID, model.Comment](tx, "root_id = 0 AND NOT ("+isLive("comments")+") AND (SELECT 1 FROM comments r"+
		tx.dialect.using("comments_by_thread")+" WHERE r.post_id = comments.post_id AND r.root_id = comments.id AND "+isLive("r")+" LIMIT 1) IS NOT NULL")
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

// Borrow adds the forum's rows that a Tx of another store has read, except where this store has its
// own. A scratch store can thus stand in for a real one, without a copy of the whole.
func (tx *Tx) Borrow(from *Tx) {
	borrow(&tx.Users, &from.Users)
	borrow(&tx.Posts, &from.Posts)
	borrow(&tx.Comments, &from.Comments)
	borrow(&tx.Likes, &from.Likes)
	borrow(&tx.Follows, &from.Follows)
	borrow(&tx.Reports, &from.Reports)
	borrow(&tx.Blocks, &from.Blocks)
	borrow(&tx.Tombstones, &from.Tombstones)
}

func borrow[K comparable, R Row[K]](to, from *Table[K, R]) {
	for key := range from.entries {
		to.Preload(key)
	}
	for _, e := range from.order {
		if e.row != nil {
			to.Ensure(*e.row)
		}
	}
}
