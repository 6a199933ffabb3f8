package forum

import (
	"cmp"

	"tidings/internal/store"
	"tidings/model"
)

// The functions in this file store what the forum has answered to a lookup. An answer replaces the one
// before it, and never what the forum has registered. Call them under store.Act.

// StoreLookedUpUser stores a profile. If in is nil, the forum no longer knows the user: their profile is
// forgotten, and a suspension stays. It fails for a profile that is not valid, and then changes nothing.
func StoreLookedUpUser(tx *store.Tx, id model.ID, in *UserInput) error {
	stored := tx.Users.Get(id)
	setByPut := stored != nil && !stored.LookedUp && (stored.Registered() || stored.Suspended)
	if IsDeleted(tx, model.EntityUser.Of(id)) || setByPut || in == nil && !stored.Registered() {
		return nil
	}
	user := *cmp.Or(stored, &model.User{ID: id})
	user.Username, user.DisplayName, user.AvatarURL, user.Locale, user.Audiences = "", "", "", "", ""
	user.Email, user.TimeZone, user.LookedUp = "", "", true
	if in != nil {
		user.Suspended = false
		var err error
		if user, err = in.ApplyTo(user); err != nil {
			return err
		}
		user.Suspended = user.Suspended || user.SuspendedByPut
	}
	user.EmailRefused = stored != nil && stored.EmailRefused && stored.Email == user.Email
	if in == nil || !claimUsername(tx, &user) {
		user.UsernameKey = noUsernameKey(id)
	}
	saveUser(tx, user)
	return nil
}

// StoreLookedUpPost stores a post. If in is nil, the forum no longer knows the post: its title and link
// are forgotten, and it stays as private as it was. It fails for a post that is not valid, and then changes
// nothing.
func StoreLookedUpPost(tx *store.Tx, id model.ID, in *PostInput) error {
	stored := tx.Posts.Get(id)
	if IsDeleted(tx, model.EntityPost.Of(id)) || stored != nil && !stored.LookedUp || in == nil && stored == nil {
		return nil
	}
	post := *cmp.Or(stored, &model.Post{ID: id})
	post.Title, post.URL, post.LookedUp = "", "", true
	if in != nil {
		post.Audience, post.Locked, post.Hidden = "", false, false
		var err error
		if post, err = in.ApplyTo(post); err != nil {
			return err
		}
		post.Locked, post.Hidden = post.Locked || post.LockedByPut, post.Hidden || post.HiddenByPut
	}
	_, err := savePost(tx, post)
	return err
}
