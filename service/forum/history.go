package forum

import (
	"tidings/internal/store"
	"tidings/internal/task"
	"tidings/model"
)

// The functions in this file store what happened before Tidings, for package transfer. They keep the
// counts exact as actions do, but they fire no event and check no rights. Call them under store.Act.

// ImportUser registers a user.
func ImportUser(tx *store.Tx, id model.ID, in UserInput, approved bool, at model.Time) error {
	user, err := in.ApplyTo(*UserRow(tx, id))
	if err != nil {
		return err
	}
	user.CreatedAt, user.Approved = at, user.Approved || approved
	tx.Users.Add(user)
	tx.Head().UserCount++
	if user.Suspended {
		task.Enqueue(tx, ActorChange{ActorID: id})
	}
	return nil
}

// ImportPost registers a post.
func ImportPost(tx *store.Tx, post model.Post) {
	tx.Posts.Add(post)
	if !post.VisibleTo(nil) {
		task.Enqueue(tx, VisibilityChange{model.EntityPost.Of(post.ID)})
	}
}

// ImportComment stores a comment whose post is stored. root is its top-level comment, if it is a reply,
// and is stored too unless it is there.
func ImportComment(tx *store.Tx, comment model.Comment, root *model.Comment, pinned bool) error {
	if pinned {
		if err := checkPinnable(tx, &comment); err != nil {
			return err
		}
		setPinned(tx, &comment, true)
	}
	if root != nil && tx.Comments.Get(root.ID) == nil {
		tx.Comments.Add(*root).ListedFor = model.ListedForForum
	}
	if !comment.Unannounced {
		comment.EverMentioned = comment.Mentioned
	}
	storeComment(tx, comment)
	return nil
}

// PreloadLike asks for the rows that PostOf and ImportLike read.
func PreloadLike(tx *store.Tx, key model.LikeKey) {
	tx.Likes.Preload(key)
	preloadLikable(tx, key.Entity)
}

// PostOf returns the id of a stored post, or of a stored comment's post. It is 0 for anything else.
func PostOf(tx *store.Tx, entity model.Entity) model.ID { return findLikable(tx, entity).postID }

// ImportLike stores a like that is not stored yet.
func ImportLike(tx *store.Tx, like model.Like) {
	tx.Likes.Add(like)
	findLikable(tx, like.Entity).add(tx, +1)
}

// ImportFollow stores a follow that is not stored yet.
func ImportFollow(tx *store.Tx, follow model.Follow) {
	tx.Follows.Add(follow)
	countFollow(tx, follow.FollowKey, +1)
}
