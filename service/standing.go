package service

import (
	"tidings/internal/store"
	"tidings/model"
)

// An item may stand in an inbox while nothing that it is about has been deleted, and its user may see
// its post. Delivery asks that before it adds an item, and a sweep asks it again after a change.

// entities lists what must exist for a user to be told of the cause. Some ids may be 0.
func (c *cause) entities(user model.ID) [5]model.Entity {
	var announcement model.ID
	if c.Kind == model.KindAnnouncement {
		announcement = c.SubjectID
	}
	return [...]model.Entity{
		model.EntityUser.Of(user), model.EntityUser.Of(c.ActorID), model.EntityPost.Of(c.PostID),
		model.EntityComment.Of(c.CommentID), model.EntityAnnouncement.Of(announcement),
	}
}

func causeOfItem(item *model.Notification) *cause {
	return &cause{Subject: item.Subject, ActorID: item.ActorID, PostID: item.PostID, CommentID: item.CommentID}
}

func wantFacts(tx *store.Tx, user model.ID, c *cause) {
	tx.Posts.Want(c.PostID)
	for _, entity := range c.entities(user) {
		if entity.EntityID != 0 {
			tx.Tombstones.Want(entity)
		}
	}
}

func causeDeleted(tx *store.Tx, user model.ID, c *cause) bool {
	for _, entity := range c.entities(user) {
		if deleted(tx, entity) {
			return true
		}
	}
	return false
}

// wantAccess follows wantFacts, and asks for the user's row only if the post is private.
func wantAccess(tx *store.Tx, user, postID model.ID) {
	if post := tx.Posts.Get(postID); post != nil && post.Audience != "" {
		tx.Users.Want(user)
	}
}

// outsider reports whether a post is closed to the user. One that was never registered is public.
func outsider(tx *store.Tx, user, postID model.ID) bool {
	post := tx.Posts.Get(postID)
	return post != nil && post.Audience != "" && !post.VisibleTo(tx.Users.Get(user))
}

// fallen returns those of the items that may no longer stand.
func fallen(tx *store.Tx, items []*model.Notification) map[*model.Notification]bool {
	for _, item := range items {
		wantFacts(tx, item.UserID, causeOfItem(item))
	}
	for _, item := range items {
		wantAccess(tx, item.UserID, item.PostID)
	}
	found := map[*model.Notification]bool{}
	for _, item := range items {
		if causeDeleted(tx, item.UserID, causeOfItem(item)) || outsider(tx, item.UserID, item.PostID) {
			found[item] = true
		}
	}
	return found
}

// bury leaves a tombstone for a deleted entity, and has the items about it removed. It reports false
// if that was done before.
func bury(tx *store.Tx, entity model.Entity) bool {
	if deleted(tx, entity) {
		return false
	}
	tx.Tombstones.Add(model.Tombstone{Entity: entity})
	switch id := entity.EntityID; entity.EntityType {
	case model.EntityPost:
		enqueue(tx, &recheck{itemWalk{PostID: id}})
	case model.EntityComment:
		enqueue(tx, &recheck{itemsOnComment(id)})
	case model.EntityAnnouncement:
		enqueue(tx, &recheck{itemsOn(id, model.KindAnnouncement)})
	case model.EntityUser:
		enqueue(tx, &eraseNotices{UserID: id})
	}
	return true
}
