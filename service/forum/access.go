package forum

import (
	"context"

	"tidings/internal/store"
	"tidings/model"
	"tidings/service"
)

// viewer is a Caller whose account has been looked up. Posts and comments are reached only through
// its methods, which makes them the one access check.
type viewer struct {
	service.Caller
	// user is nil for a caller with no row.
	user *model.User
}

var (
	errErased          = model.Errorf(model.Unauthorized, "user_erased", "this user has been erased")
	errSuspended       = model.Errorf(model.Forbidden, "user_suspended", "a suspended user cannot comment, like or follow")
	errPostNotFound    = model.Errorf(model.NotFound, "post_not_found", "there is no such post")
	errCommentNotFound = model.Errorf(model.NotFound, "comment_not_found", "there is no such comment")
)

// ErrUserNotFound is the error for a user who is not registered, or has been erased.
var ErrUserNotFound = model.Errorf(model.NotFound, "user_not_found", "there is no such user")

// PreloadUser asks for a user's row, and for whether they were erased.
func PreloadUser(tx *store.Tx, id model.ID) {
	if id != 0 {
		tx.Users.Preload(id)
		tx.Tombstones.Preload(model.EntityUser.Of(id))
	}
}

func preloadPost(tx *store.Tx, id model.ID) {
	tx.Posts.Preload(id)
	tx.Tombstones.Preload(model.EntityPost.Of(id))
}

func identify(tx *store.Tx, caller service.Caller) (viewer, error) {
	user := tx.Users.Get(caller.UserID)
	if user == nil && IsDeleted(tx, model.EntityUser.Of(caller.UserID)) {
		return viewer{}, errErased
	}
	return viewer{Caller: caller, user: user}, nil
}

func (v viewer) checkNotSuspended() error {
	if v.user != nil && v.user.Suspended {
		return errSuspended
	}
	return nil
}

// checkNotBlocked refuses a viewer whom any of the users has blocked.
func (v viewer) checkNotBlocked(tx *store.Tx, by ...model.ID) error {
	for _, id := range by {
		if tx.Blocks.Get(blockKey(id, v.UserID)) != nil {
			return model.Errorf(model.Forbidden, "blocked", "this user has blocked you")
		}
	}
	return nil
}

// blockKey returns the zero key, which costs no lookup, if there can be no such block.
func blockKey(user, blocked model.ID) model.BlockKey {
	if user == 0 || user == blocked {
		return model.BlockKey{}
	}
	return model.BlockKey{UserID: user, BlockedID: blocked}
}

// post returns a post. One that the viewer may not see fails exactly as a missing one does.
func (v viewer) post(tx *store.Tx, id model.ID) (*model.Post, error) {
	post := tx.Posts.Get(id)
	if post == nil || !v.IsForum() && !post.VisibleTo(v.user) {
		return nil, errPostNotFound
	}
	return post, nil
}

// canRead reports whether the viewer may read a comment on a post that they can see.
func (v viewer) canRead(comment *model.Comment) bool {
	return isPublic(comment) || !comment.Deleted && (v.IsForum() || v.wrote(comment))
}

// wrote reports whether the viewer is the comment's author. A guest's comment is no visitor's.
func (v viewer) wrote(comment *model.Comment) bool {
	return v.UserID != 0 && comment.AuthorID == v.UserID
}

// thread names a list of comments as the viewer sees it.
func (v viewer) thread(postID, rootID model.ID) store.Thread {
	return store.Thread{PostID: postID, RootID: rootID, All: v.IsForum(), ReaderID: v.UserID}
}

// commentOrPlaceholder returns a comment that is in the viewer's thread, if only as a placeholder for
// its replies, and its post.
func (v viewer) commentOrPlaceholder(tx *store.Tx, id model.ID) (*model.Comment, *model.Post, error) {
	if comment := tx.Comments.Get(id); comment != nil && v.thread(comment.PostID, comment.RootID).Lists(comment) {
		if post, err := v.post(tx, comment.PostID); err == nil {
			return comment, post, nil
		}
	}
	return nil, nil, errCommentNotFound
}

// comment returns a comment that the viewer may read, and its post.
func (v viewer) comment(tx *store.Tx, id model.ID) (*model.Comment, *model.Post, error) {
	comment, post, err := v.commentOrPlaceholder(tx, id)
	if err == nil && !v.canRead(comment) {
		return nil, nil, errCommentNotFound
	}
	return comment, post, err
}

// publicComment returns a comment that can be liked or reported.
func (v viewer) publicComment(tx *store.Tx, id model.ID) (*model.Comment, error) {
	comment, _, err := v.comment(tx, id)
	if err == nil && !isPublic(comment) {
		return nil, errNotVisible
	}
	return comment, err
}

func registered(tx *store.Tx, id model.ID) (*model.User, error) {
	if user := tx.Users.Get(id); user.Registered() {
		return user, nil
	}
	return nil, ErrUserNotFound
}

// preloadAccount asks for what identify and UserRow read. An erased user has no row, so only a user without
// one needs a tombstone looked up.
func preloadAccount(tx *store.Tx, id model.ID) {
	tx.Users.Preload(id)
	if tx.Users.Absent(id) {
		tx.Tombstones.Preload(model.EntityUser.Of(id))
	}
}

// UserRow returns the row that holds a user's counts. For a guest or an erased user it is a throwaway,
// so that counting never gives them a row.
func UserRow(tx *store.Tx, id model.ID) *model.User {
	if user := tx.Users.Get(id); user != nil {
		return user
	}
	if id == 0 || IsDeleted(tx, model.EntityUser.Of(id)) {
		return &model.User{}
	}
	return tx.Users.Add(model.User{ID: id})
}

// CheckCaller fails if the caller is a user who has been erased.
func (s *Service) CheckCaller(ctx context.Context, caller service.Caller) error {
	_, err := view(ctx, s, caller, func(_ *store.Tx, v viewer) (viewer, error) { return v, nil })
	return err
}
