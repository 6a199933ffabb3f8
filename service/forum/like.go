package forum

import (
	"context"

	"tidings/event"
	"tidings/internal/store"
	"tidings/internal/task"
	"tidings/model"
	"tidings/service"
)

// LikeState is where a like or an unlike leaves things.
type LikeState struct {
	Liked     bool  `json:"liked"`
	LikeCount int64 `json:"likeCount"`
}

// Like makes the caller like a post or a comment, or no longer like it. If that is so already, it
// changes nothing and fires nothing.
func (s *Service) Like(ctx context.Context, caller service.Caller, entity model.Entity, liked bool) (LikeState, error) {
	key := likeKey(caller.UserID, entity)
	preload := func(tx *store.Tx) {
		tx.Likes.Preload(key)
		preloadLikable(tx, entity)
	}
	return act(ctx, s, caller, preload, func(tx *store.Tx, v viewer) (LikeState, error) {
		if err := v.checkLikable(tx, entity); err != nil {
			return LikeState{}, err
		}
		target := findLikable(tx, entity)
		if err := v.checkNotSuspended(); err != nil && liked {
			return LikeState{}, err
		}
		if liked == (tx.Likes.Get(key) != nil) {
			return LikeState{liked, *target.count}, nil
		}

		now, topic := tx.Tick(), event.Like
		if liked {
			tx.Likes.Add(model.Like{LikeKey: key, CreatedAt: now})
			target.add(tx, +1)
		} else {
			topic = event.Unlike
			tx.Likes.Delete(key)
			target.add(tx, -1)
		}
		return LikeState{liked, *target.count}, fire(tx, topic, now, v.UserID, entity, target.authorID, onPost(target.postID))
	})
}

func (v viewer) checkLikable(tx *store.Tx, entity model.Entity) (err error) {
	if entity.EntityType == model.EntityPost {
		_, err = v.post(tx, entity.EntityID)
	} else {
		_, err = v.publicComment(tx, entity.EntityID)
	}
	return err
}

func (v viewer) likes(tx *store.Tx, entity model.Entity) bool {
	return tx.Likes.Get(likeKey(v.UserID, entity)) != nil
}

// likeKey returns the zero key, which costs no lookup, if there is no user.
func likeKey(user model.ID, entity model.Entity) model.LikeKey {
	if user == 0 {
		return model.LikeKey{}
	}
	return model.LikeKey{Entity: entity, UserID: user}
}

// likable is what posts and comments have in common for likes. It is zero for one that is gone.
type likable struct {
	postID, authorID model.ID
	count            *int64
	// public says whether its likes count towards its author's likesReceived.
	public bool
}

func preloadLikable(tx *store.Tx, entity model.Entity) {
	if entity.EntityType == model.EntityPost {
		if post := tx.Posts.Preload(entity.EntityID); post != nil {
			preloadAccount(tx, post.AuthorID)
		}
	} else if comment := tx.Comments.Preload(entity.EntityID); comment != nil {
		tx.Posts.Preload(comment.PostID)
		preloadAccount(tx, comment.AuthorID)
	}
}

func findLikable(tx *store.Tx, entity model.Entity) likable {
	if entity.EntityType == model.EntityPost {
		if post := tx.Posts.Get(entity.EntityID); post != nil {
			return likable{post.ID, post.AuthorID, &post.LikeCount, true}
		}
	} else if comment := tx.Comments.Get(entity.EntityID); comment != nil && !comment.Deleted {
		return likable{comment.PostID, comment.AuthorID, &comment.LikeCount, isPublic(comment)}
	}
	return likable{}
}

func (l likable) add(tx *store.Tx, delta int64) {
	if l.count != nil {
		*l.count += delta
	}
	if l.public {
		UserRow(tx, l.authorID).LikesReceived += delta
	}
}

// forgetLikes is for a post or comment that is about to be deleted. It takes the likes off the counts
// now, and deletes them later.
func forgetLikes(tx *store.Tx, entity model.Entity) {
	if target := findLikable(tx, entity); target.count != nil && *target.count > 0 {
		target.add(tx, -*target.count)
		task.Enqueue(tx, &purgeLikes{Entity: entity})
	}
}
