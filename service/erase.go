package service

import (
	"tidings/internal/store"
	"tidings/model"
)

// These tasks delete what they have dealt with, so they need no cursor: each step takes the first
// thing that it finds left.

// eraseNotices removes an erased user from other people's inboxes, and then their own inbox.
type eraseNotices struct {
	UserID model.ID
}

func (*eraseNotices) spec() spec { return spec{name: "erase-notices", scope: prunesInboxes} }

func (e *eraseNotices) step(_ *Service, tx *store.Tx) (bool, error) {
	if keys := tx.NoticesBy(e.UserID, chunk); len(keys) > 0 {
		retract(tx, keys, func(*model.Notice) bool { return true })
		tx.Notices.DeleteAll(keys)
		return false, nil
	}
	// The inbox goes last. It is the lock that keeps another sweep from writing back a deleted item.
	tx.Inboxes.Want(e.UserID)
	tx.Wake(store.InboxTopic(e.UserID))
	found := tx.Notifications.DeleteAll(tx.ItemsOf(e.UserID, 0, chunk)) ||
		tx.Notices.DeleteAll(tx.NoticesTo(e.UserID, chunk)) ||
		tx.Mutes.DeleteAll(keysOf[model.MuteKey](tx.MutesBy(e.UserID, 0, chunk))) ||
		tx.Mutes.DeleteAll(keysOf[model.MuteKey](tx.MutesOf(e.UserID, chunk)))
	if !found {
		tx.Inboxes.Delete(e.UserID)
	}
	return !found, nil
}

// eraseActions undoes what an erased user did, so that other people's counts follow.
type eraseActions struct {
	UserID model.ID
}

func (*eraseActions) spec() spec { return spec{name: "erase-actions", scope: changesActions} }

func (e *eraseActions) step(_ *Service, tx *store.Tx) (bool, error) {
	// Deleting a comment costs several statements, and every action waits for this step.
	const commentsPerStep = chunk / 10
	if comments := tx.CommentsBy(e.UserID, commentsPerStep); len(comments) > 0 {
		for _, comment := range comments {
			if err := deleteComment(tx, 0, comment); err != nil {
				return false, err
			}
		}
		return false, nil
	}
	found := eraseLikes(tx, tx.LikesBy(e.UserID, chunk)) ||
		eraseFollows(tx, tx.Following(e.UserID, end, end, chunk)) ||
		eraseFollows(tx, tx.Followers(e.UserID, end, end, chunk)) ||
		eraseSubscriptions(tx, tx.SubscriptionsBy(e.UserID, chunk))
	return !found, nil
}

func eraseLikes(tx *store.Tx, likes []*model.Like) bool {
	tx.Prefetch(func() {
		for _, like := range likes {
			wantLikable(tx, like.Entity)
		}
	})
	for _, like := range likes {
		findLikable(tx, like.Entity).add(tx, -1)
	}
	return tx.Likes.DeleteAll(keysOf[model.LikeKey](likes))
}

func eraseFollows(tx *store.Tx, follows []*model.Follow) bool {
	for _, follow := range follows {
		wantUser(tx, follow.FolloweeID)
		wantUser(tx, follow.FollowerID)
	}
	for _, follow := range follows {
		countFollow(tx, follow.FollowKey, -1)
	}
	return tx.Follows.DeleteAll(keysOf[model.FollowKey](follows))
}

func eraseSubscriptions(tx *store.Tx, subscriptions []*model.Subscription) bool {
	for _, subscription := range subscriptions {
		tx.Posts.Want(subscription.PostID)
	}
	for _, subscription := range subscriptions {
		unsubscribe(tx, subscription.SubscriptionKey)
	}
	return len(subscriptions) > 0
}

// purgePost deletes a deleted post's comments and subscriptions.
type purgePost struct {
	PostID model.ID
}

func (*purgePost) spec() spec { return spec{name: "purge-post", scope: changesActions} }

func (p *purgePost) step(_ *Service, tx *store.Tx) (bool, error) {
	comments := tx.CommentsOn(p.PostID, chunk)
	for _, comment := range comments {
		wantUser(tx, comment.AuthorID)
	}
	for _, comment := range comments {
		forgetLikes(tx, model.EntityComment.Of(comment.ID), comment.AuthorID, comment.LikeCount)
	}
	found := tx.Comments.DeleteAll(keysOf[model.ID](comments)) || eraseSubscriptions(tx, tx.SubscriptionsTo(p.PostID, chunk))
	return !found, nil
}

// purgeLikes deletes the likes of a deleted post or comment, which no count includes any more.
type purgeLikes struct {
	model.Entity
}

func (*purgeLikes) spec() spec { return spec{name: "purge-likes", scope: changesActions} }

func (p *purgeLikes) step(_ *Service, tx *store.Tx) (bool, error) {
	likes := tx.LikesOf(p.Entity, chunk)
	tx.Likes.DeleteAll(keysOf[model.LikeKey](likes))
	return len(likes) < chunk, nil
}

func keysOf[K comparable, R store.Row[K]](rows []*R) []K {
	return each(rows, func(row *R) K { return (*row).Key() })
}
