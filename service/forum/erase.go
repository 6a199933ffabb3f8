package forum

import (
	"tidings/internal/store"
	"tidings/internal/task"
	"tidings/model"
	"tidings/service"
)

// These tasks delete what they have dealt with, so they need no cursor: each step takes the first
// thing that it finds left.

// eraseActions undoes what an erased user did, so that other people's counts follow.
type eraseActions struct {
	UserID model.ID
}

func (*eraseActions) Spec() task.Spec {
	return task.Spec{Name: "erase-actions", Kind: task.ChangesForum}
}

func (e *eraseActions) Step(tx *store.Tx) (bool, error) {
	// Deleting a comment costs several statements, and every action waits for this step.
	const commentsPerStep = task.RowsPerStep / 10
	if comments := tx.CommentsBy(e.UserID, commentsPerStep); len(comments) > 0 {
		for _, comment := range comments {
			if err := deleteComment(tx, 0, comment); err != nil {
				return false, err
			}
		}
		return false, nil
	}
	for _, eraseSome := range []func() bool{
		func() bool { return eraseLikes(tx, tx.LikesBy(e.UserID, task.RowsPerStep)) },
		func() bool {
			return eraseFollows(tx, tx.Following(e.UserID, service.End, service.End, task.RowsPerStep))
		},
		func() bool {
			return eraseFollows(tx, tx.Followers(e.UserID, service.End, service.End, task.RowsPerStep))
		},
		func() bool { return eraseSubscriptions(tx, tx.SubscriptionsBy(e.UserID, task.RowsPerStep)) },
		func() bool { return deleteReports(tx, tx.ReportsBy(e.UserID, task.RowsPerStep)) },
	} {
		if found := eraseSome(); found {
			return false, nil
		}
	}
	return true, nil
}

func eraseLikes(tx *store.Tx, likes []*model.Like) bool {
	tx.PreloadAll(func() {
		for _, like := range likes {
			preloadLikable(tx, like.Entity)
		}
	})
	for _, like := range likes {
		findLikable(tx, like.Entity).add(tx, -1)
	}
	return tx.Likes.DeleteAll(store.Keys(likes))
}

func eraseFollows(tx *store.Tx, follows []*model.Follow) bool {
	for _, follow := range follows {
		PreloadUser(tx, follow.FolloweeID)
		PreloadUser(tx, follow.FollowerID)
	}
	for _, follow := range follows {
		countFollow(tx, follow.FollowKey, -1)
	}
	return tx.Follows.DeleteAll(store.Keys(follows))
}

func eraseSubscriptions(tx *store.Tx, subscriptions []*model.Subscription) bool {
	for _, subscription := range subscriptions {
		tx.Posts.Preload(subscription.PostID)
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

func (*purgePost) Spec() task.Spec { return task.Spec{Name: "purge-post", Kind: task.ChangesForum} }

func (p *purgePost) Step(tx *store.Tx) (bool, error) {
	comments := tx.CommentsOn(p.PostID, task.RowsPerStep)
	for _, comment := range comments {
		PreloadUser(tx, comment.AuthorID)
	}
	for _, comment := range comments {
		forgetLikesAndReports(tx, comment)
	}
	if len(comments) > 0 {
		tx.Comments.DeleteAll(store.Keys(comments))
		return false, nil
	}
	found := eraseSubscriptions(tx, tx.SubscriptionsTo(p.PostID, task.RowsPerStep))
	return !found, nil
}

// purgeLikes deletes the likes of a deleted post or comment, which no count includes any more.
type purgeLikes struct {
	model.Entity
}

func (*purgeLikes) Spec() task.Spec { return task.Spec{Name: "purge-likes", Kind: task.ChangesForum} }

func (p *purgeLikes) Step(tx *store.Tx) (bool, error) {
	likes := tx.LikesOf(p.Entity, task.RowsPerStep)
	tx.Likes.DeleteAll(store.Keys(likes))
	return len(likes) < task.RowsPerStep, nil
}
