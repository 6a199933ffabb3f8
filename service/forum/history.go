package forum

import (
	"tidings/internal/store"
	"tidings/internal/task"
	"tidings/model"
)

// The functions in this file store what happened before Tidings, for package transfer. They keep the
// counts exact as actions do, but they fire no event and check no rights. Call them under store.Act.

// WithoutUsernameKey returns a looked-up user whom no mention can name, because the forum no longer knows
// them or another user has taken their name.
func WithoutUsernameKey(user model.User) model.User {
	user.UsernameKey = noUsernameKey(user.ID)
	return user
}

// HasUsernameKey reports whether a mention can name a registered user.
func HasUsernameKey(user *model.User) bool { return user.UsernameKey != noUsernameKey(user.ID) }

// ImportUser stores the profile of a user who has none, or only one that was looked up. owner is whoever
// had the username when the transaction began or was given it since, or 0.
func ImportUser(tx *store.Tx, user model.User, owner model.ID) error {
	other := tx.Users.Get(owner)
	switch {
	case other == nil, other.ID == user.ID, other.UsernameKey != user.UsernameKey:
	case user.LookedUp:
		user = WithoutUsernameKey(user)
	case other.LookedUp:
		tx.ReleaseUsername(other, noUsernameKey(other.ID))
	default:
		return model.Errorf(model.Conflict, "username_taken", "user %d has the username %q, in some letter case", owner, user.Username)
	}

	row := UserRow(tx, user.ID)
	if !row.Registered() {
		tx.Head().UserCount++
	} else if row.UsernameKey != user.UsernameKey {
		tx.ReleaseUsername(row, noUsernameKey(row.ID)) // Another line of the batch may take the old name.
	}
	if user.Audiences != row.Audiences && tx.Inboxes.Get(user.ID) != nil {
		task.Enqueue(tx, VisibilityChange{model.EntityUser.Of(user.ID)})
	}
	if user.Suspended != row.Suspended {
		task.Enqueue(tx, ActorChange{ActorID: user.ID})
	}
	user.Approved = user.Approved || row.Approved
	user.FollowerCount, user.FollowingCount, user.LikesReceived = row.FollowerCount, row.FollowingCount, row.LikesReceived
	*row = user
	return nil
}

// PastPost returns the post that an import's input describes. Unlike a new one, it may have no title, and
// no author if a guest wrote it.
func PastPost(id model.ID, in PostInput) (model.Post, error) { return in.merge(model.Post{ID: id}) }

// ImportPost stores a post that is not stored yet, or was only looked up.
func ImportPost(tx *store.Tx, post model.Post) error {
	stored := tx.Posts.Get(post.ID)
	if stored == nil {
		tx.Posts.Add(post)
		if !post.VisibleTo(nil) {
			task.Enqueue(tx, VisibilityChange{model.EntityPost.Of(post.ID)})
		}
		return nil
	}
	changed := *stored
	changed.AuthorID, changed.Title, changed.URL, changed.CreatedAt = post.AuthorID, post.Title, post.URL, post.CreatedAt
	changed.Audience, changed.Locked, changed.Hidden = post.Audience, post.Locked, post.Hidden
	changed.LookedUp, changed.LockedByPut, changed.HiddenByPut = post.LookedUp, post.LockedByPut, post.HiddenByPut
	_, err := savePost(tx, changed)
	return err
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

// ImportSubscription stores a subscription that is not stored yet. Only a mute may be for a post that is
// not registered.
func ImportSubscription(tx *store.Tx, subscription model.Subscription) {
	tx.Subscriptions.Add(subscription)
	if subscription.Level == model.LevelWatch {
		tx.Posts.Get(subscription.PostID).WatcherCount++
	}
}

// ImportDeletion marks as deleted an entity that is not stored, and has whatever names it removed.
func ImportDeletion(tx *store.Tx, entity model.Entity) {
	MarkDeleted(tx, entity)
	switch entity.EntityType {
	case model.EntityUser:
		tx.Users.Delete(entity.EntityID)
		task.Enqueue(tx, &eraseActions{UserID: entity.EntityID})
	case model.EntityPost:
		task.Enqueue(tx, &purgePost{PostID: entity.EntityID})
	default:
	}
}

// MentionNames returns the name by which a comment's text mentions each user, where it names them.
func MentionNames(comment *model.Comment) map[model.ID]string {
	names := map[model.ID]string{}
	for _, mention := range mentionsOf(comment) {
		if mention.Key != "" {
			names[mention.UserID] = mention.Key
		}
	}
	return names
}
