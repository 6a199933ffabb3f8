package service

import (
	"cmp"
	"encoding/json"

	"tidings/internal/store"
	"tidings/model"
)

// record is a line of an import. Like an action, it names the rows that it will read, and refuses
// before it changes anything. Unlike one it is history: it fires no event, and asks for no rights.
type record interface {
	// check does all the validation that needs no database.
	check(c calendar) error
	want(tx *store.Tx)
	apply(tx *store.Tx, h *history) (verdict, error)
}

// verdict is what became of a line that was not rejected.
type verdict int8

const (
	lineAdded verdict = iota
	linePresent
	lineDeleted
)

// history is what a record needs to know besides the rows. Applying a record again leaves it the same,
// since its transaction may be run again.
type history struct {
	// names holds the owners of the usernames that the batch asks for.
	names map[string]model.ID
	// placeholders holds the file's deleted comments. One is stored only with its first reply, so that
	// no commit leaves a placeholder without replies.
	placeholders map[model.ID]placeholder
	// clashes holds the ids that mean one comment in the database and another in the file.
	clashes map[model.ID]bool
}

// dated is what every line has.
type dated struct {
	Kind      string          `json:"kind"`
	CreatedAt json.RawMessage `json:"createdAt"`
	at        model.Time
}

func (d *dated) check(c calendar) (err error) {
	d.at, err = c.read("createdAt", d.CreatedAt)
	return err
}

// time is the line's date or, if it has none, the present.
func (d *dated) time(tx *store.Tx) model.Time {
	if d.at == 0 {
		return tx.Tick()
	}
	return d.at
}

func requiredID(field string, id model.ID) error {
	if id == 0 {
		return missing(field)
	}
	return nil
}

func notImported(kind string, id model.ID) error {
	return model.Errorf(model.NotFound, kind+"_not_found", "%s %d is not in the database, and no accepted line adds it", kind, id)
}

type userLine struct {
	dated
	UserInput
	ID   model.ID `json:"id"`
	user model.User
}

func (l *userLine) check(c calendar) (err error) {
	l.user, err = l.applyTo(model.User{ID: l.ID})
	return cmp.Or(requiredID("id", l.ID), err, l.dated.check(c))
}

func (l *userLine) want(tx *store.Tx) { wantUser(tx, l.ID) }

func (l *userLine) apply(tx *store.Tx, h *history) (verdict, error) {
	switch owner := h.names[l.user.UsernameKey.String]; {
	case deleted(tx, model.EntityUser.Of(l.ID)):
		return lineDeleted, nil
	case tx.Users.Get(l.ID).Registered():
		return linePresent, nil
	case owner != 0:
		return 0, model.Errorf(model.Conflict, "username_taken", "user %d has the username %q, in some letter case", owner, l.user.Username)
	}
	user, err := l.applyTo(*countsOf(tx, l.ID))
	user.CreatedAt = l.time(tx)
	tx.Users.Add(user)
	tx.Head().UserCount++
	h.names[user.UsernameKey.String] = l.ID
	return lineAdded, err
}

type postLine struct {
	dated
	PostInput
	ID   model.ID `json:"id"`
	post model.Post
}

func (l *postLine) check(c calendar) (err error) {
	l.post, err = l.applyTo(model.Post{ID: l.ID})
	return cmp.Or(requiredID("id", l.ID), err, l.dated.check(c))
}

func (l *postLine) want(tx *store.Tx) { wantPost(tx, l.ID) }

func (l *postLine) apply(tx *store.Tx, _ *history) (verdict, error) {
	switch {
	case deleted(tx, model.EntityPost.Of(l.ID)):
		return lineDeleted, nil
	case tx.Posts.Get(l.ID) != nil:
		return linePresent, nil
	}
	post := tx.Posts.Add(l.post)
	post.CreatedAt = l.time(tx)
	shutOutOutsiders(tx, post)
	return lineAdded, nil
}

type likeLine struct {
	dated
	UserID    model.ID `json:"userId"`
	PostID    model.ID `json:"postId"`
	CommentID model.ID `json:"commentId"`
	// EntityType and EntityID name the target as an event does.
	EntityType model.EntityType `json:"entityType"`
	EntityID   model.ID         `json:"entityId"`
	key        model.LikeKey
}

func (l *likeLine) check(c calendar) error {
	targets := 0
	for _, target := range []model.Entity{model.EntityPost.Of(l.PostID), model.EntityComment.Of(l.CommentID), l.EntityType.Of(l.EntityID)} {
		if target.EntityID != 0 {
			l.key = model.LikeKey{Entity: target, UserID: l.UserID}
			targets++
		}
	}
	if targets != 1 || l.key.EntityType != model.EntityPost && l.key.EntityType != model.EntityComment {
		return badLine("a like needs exactly one of postId, commentId, or entityId with an entityType of 1 (post) or 2 (comment)")
	}
	return cmp.Or(requiredID("userId", l.UserID), l.dated.check(c))
}

func (l *likeLine) want(tx *store.Tx) {
	tx.Likes.Want(l.key)
	tx.Tombstones.Want(l.key.Entity)
	tx.Tombstones.Want(model.EntityUser.Of(l.UserID))
	wantLikable(tx, l.key.Entity)
}

func (l *likeLine) apply(tx *store.Tx, h *history) (verdict, error) {
	target, id, kind := findLikable(tx, l.key.Entity), l.key.EntityID, "post"
	if l.key.EntityType == model.EntityComment {
		if kind = "comment"; h.clashes[id] {
			return 0, clashed(id)
		}
		if _, isPlaceholder := h.placeholders[id]; isPlaceholder && target.count == nil {
			return lineDeleted, nil
		}
	}
	switch {
	case deleted(tx, l.key.Entity), deleted(tx, model.EntityUser.Of(l.UserID)):
		return lineDeleted, nil
	case target.count == nil:
		return 0, notImported(kind, id)
	case tx.Posts.Get(target.postID) == nil:
		return lineDeleted, nil
	case tx.Likes.Get(l.key) != nil:
		return linePresent, nil
	}
	tx.Likes.Add(model.Like{LikeKey: l.key, CreatedAt: l.time(tx)})
	target.add(tx, +1)
	return lineAdded, nil
}

type followLine struct {
	dated
	FollowerID model.ID `json:"followerId"`
	FolloweeID model.ID `json:"followeeId"`
}

func (l *followLine) key() model.FollowKey {
	return model.FollowKey{FolloweeID: l.FolloweeID, FollowerID: l.FollowerID}
}

func (l *followLine) check(c calendar) error {
	err := cmp.Or(requiredID("followerId", l.FollowerID), requiredID("followeeId", l.FolloweeID), l.dated.check(c))
	if err == nil && l.FollowerID == l.FolloweeID {
		return errSelfFollow
	}
	return err
}

func (l *followLine) want(tx *store.Tx) {
	tx.Follows.Want(l.key())
	wantUser(tx, l.FollowerID)
	wantUser(tx, l.FolloweeID)
}

func (l *followLine) apply(tx *store.Tx, _ *history) (verdict, error) {
	switch {
	case deleted(tx, model.EntityUser.Of(l.FollowerID)), deleted(tx, model.EntityUser.Of(l.FolloweeID)):
		return lineDeleted, nil
	case !tx.Users.Get(l.FolloweeID).Registered():
		return 0, notImported("user", l.FolloweeID)
	case tx.Follows.Get(l.key()) != nil:
		return linePresent, nil
	}
	tx.Follows.Add(model.Follow{FollowKey: l.key(), CreatedAt: l.time(tx)})
	countFollow(tx, l.key(), +1)
	return lineAdded, nil
}
