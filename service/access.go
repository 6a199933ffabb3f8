package service

import (
	"context"

	"tidings/internal/store"
	"tidings/model"
)

// Caller says who is calling. The zero Caller is a visitor.
type Caller struct {
	UserID model.ID
	// Backend is true for the forum. With a UserID too, it has that user's rights only.
	Backend bool
	// IdempotencyKey, if set, makes a repeat of a creating request return the first answer.
	IdempotencyKey string
	// Language overrules the user's locale. AcceptLanguage stands in when they have none.
	Language, AcceptLanguage string
}

// viewer is a Caller whose account has been looked up. Posts and comments are reached only through
// its methods, which makes them the one access check.
type viewer struct {
	Caller
	// user is nil for a caller with no row.
	user *model.User
}

var (
	errErased          = model.Errorf(model.Unauthorized, "user_erased", "this user has been erased")
	errSuspended       = model.Errorf(model.Forbidden, "user_suspended", "a suspended user cannot comment, like or follow")
	errPostNotFound    = model.Errorf(model.NotFound, "post_not_found", "there is no such post")
	errCommentNotFound = model.Errorf(model.NotFound, "comment_not_found", "there is no such comment")
	errUserNotFound    = model.Errorf(model.NotFound, "user_not_found", "there is no such user")
)

func wantUser(tx *store.Tx, id model.ID) {
	if id != 0 {
		tx.Users.Want(id)
		tx.Tombstones.Want(model.EntityUser.Of(id))
	}
}

func wantPost(tx *store.Tx, id model.ID) {
	tx.Posts.Want(id)
	tx.Tombstones.Want(model.EntityPost.Of(id))
}

func identify(tx *store.Tx, caller Caller) (viewer, error) {
	wantUser(tx, caller.UserID)
	if deleted(tx, model.EntityUser.Of(caller.UserID)) {
		return viewer{}, errErased
	}
	return viewer{Caller: caller, user: tx.Users.Get(caller.UserID)}, nil
}

func deleted(tx *store.Tx, entity model.Entity) bool {
	return entity.EntityID != 0 && tx.Tombstones.Get(entity) != nil
}

// isForum reports whether the backend is calling as itself.
func (c Caller) isForum() bool { return c.Backend && c.UserID == 0 }

func (v viewer) mayAct() error {
	if v.user != nil && v.user.Suspended {
		return errSuspended
	}
	return nil
}

// post returns a post. One that the viewer may not see fails exactly as a missing one does.
func (v viewer) post(tx *store.Tx, id model.ID) (*model.Post, error) {
	post := tx.Posts.Get(id)
	if post == nil || !v.isForum() && !post.VisibleTo(v.user) {
		return nil, errPostNotFound
	}
	return post, nil
}

// commentOrPlaceholder returns a comment, even a deleted one that still holds replies, and its post.
func (v viewer) commentOrPlaceholder(tx *store.Tx, id model.ID) (*model.Comment, *model.Post, error) {
	if comment := tx.Comments.Get(id); comment != nil {
		if post, err := v.post(tx, comment.PostID); err == nil {
			return comment, post, nil
		}
	}
	return nil, nil, errCommentNotFound
}

// comment returns a comment that is not deleted, and its post.
func (v viewer) comment(tx *store.Tx, id model.ID) (*model.Comment, *model.Post, error) {
	comment, post, err := v.commentOrPlaceholder(tx, id)
	if err == nil && comment.Deleted {
		return nil, nil, errCommentNotFound
	}
	return comment, post, err
}

func registered(tx *store.Tx, id model.ID) (*model.User, error) {
	if user := tx.Users.Get(id); user.Registered() {
		return user, nil
	}
	return nil, errUserNotFound
}

// wantCounts asks for what countsOf reads. Nearly every user has a row, and needs no tombstone looked up.
func wantCounts(tx *store.Tx, id model.ID) {
	if tx.Users.Want(id); tx.Users.Absent(id) {
		tx.Tombstones.Want(model.EntityUser.Of(id))
	}
}

// countsOf returns the row that holds a user's counts. For an erased user it is a throwaway, so that
// counting never brings their row back.
func countsOf(tx *store.Tx, id model.ID) *model.User {
	if user := tx.Users.Get(id); user != nil {
		return user
	}
	if deleted(tx, model.EntityUser.Of(id)) {
		return &model.User{}
	}
	return tx.Users.Add(model.User{ID: id})
}

// CheckCaller fails if the caller is a user who has been erased.
func (s *Service) CheckCaller(ctx context.Context, caller Caller) error {
	_, err := view(ctx, s, caller, func(_ *store.Tx, v viewer) (viewer, error) { return v, nil })
	return err
}
