package transfer

import (
	"cmp"
	"encoding/json"
	"slices"

	"tidings/internal/store"
	"tidings/internal/userjson"
	"tidings/model"
	"tidings/service/forum"
	"tidings/service/inbox"
	"tidings/service/internal/validate"
)

// record is a line of an import. Like an action, it names the rows that it will read, and refuses
// before it changes anything. Unlike one it is history: it fires no event, and asks for no rights.
type record interface {
	// check does all the validation that needs no database.
	check(c checker) error
	preload(tx *store.Tx)
	apply(tx *store.Tx, h *importState) (outcome, error)
}

// outcome is what became of a line that was not rejected.
type outcome int8

const (
	lineAdded outcome = iota
	linePresent
	lineDeleted
	lineLeftOut
)

// importState is what a record needs to know besides the rows. Applying a record again leaves it the same,
// since its transaction may be run again.
type importState struct {
	batchState
	// placeholders holds the file's deleted comments. One is stored only with its first reply, so that
	// no commit leaves a placeholder without replies.
	placeholders map[model.ID]placeholder
	// conflicts holds the comments and announcements whose ids mean one thing in the database and another
	// in the file, and the users who have one inbox there and another here.
	conflicts map[model.Entity]bool
	// expiredBefore is the time before which notifications are past the retention.
	expiredBefore model.Time
}

// batchState is what is read for a whole batch of lines at once, in its transaction.
type batchState struct {
	// names holds the owners of the usernames that the batch asks for.
	names map[string]model.ID
	// actors counts the stored actors of the batch's items.
	actors    map[model.NotificationKey]int64
	history   *inbox.History
	numbering *inbox.Numbering
	push      storedPush
	// named holds what the batch's notifications refer to, for the forum to be asked about.
	named []forum.Ref
}

// kindField is what every line has.
type kindField struct {
	Kind string `json:"kind"`
}

// commonFields is what the lines have that a forum writes.
type commonFields struct {
	kindField
	CreatedAt json.RawMessage `json:"createdAt"`
	at        model.Time
}

func (d *commonFields) check(c checker) (err error) {
	d.at, err = c.date("createdAt", d.CreatedAt)
	return err
}

// time is the line's date or, if it has none, the present.
func (d *commonFields) time(tx *store.Tx) model.Time {
	if d.at == 0 {
		return tx.Tick()
	}
	return d.at
}

// author is the authorId of a post or comment. It must be given, but is 0 or null for a guest.
type author = model.Optional[userjson.IDOrNone]

func requiredAuthor(a author) error {
	if !a.Given {
		return badLine("authorId is required: give 0 for a guest")
	}
	return nil
}

func isErased(tx *store.Tx, users ...model.ID) bool {
	return slices.ContainsFunc(users, func(id model.ID) bool { return forum.IsDeleted(tx, model.EntityUser.Of(id)) })
}

func requiredID(field string, id model.ID) error {
	if id == 0 {
		return validate.Missing(field)
	}
	return nil
}

// twoUsers requires both ids, and returns ifSame unless they differ.
func twoUsers(firstField string, first model.ID, secondField string, second model.ID, ifSame error) error {
	err := cmp.Or(requiredID(firstField, first), requiredID(secondField, second))
	if err == nil && first == second {
		return ifSame
	}
	return err
}

func notImported(field, kind string, id model.ID) error {
	return model.Errorf(model.NotFound, kind+"_not_found", "%s: %s %d is not in the database, and no accepted line adds it", field, kind, id)
}

type userLine struct {
	commonFields
	forum.UserInput
	ID           model.ID        `json:"id"`
	Approved     userjson.Switch `json:"approved"`
	Suspended    userjson.Switch `json:"suspended"`
	EmailRefused userjson.Switch `json:"emailRefused"`
	// LookedUp marks an export's profile that a lookup gave, and UsernameLost one whose name is no longer theirs.
	LookedUp       bool `json:"lookedUp"`
	UsernameLost   bool `json:"usernameLost"`
	SuspendedByPut bool `json:"suspendedByPut"`
	user           model.User
}

func (l *userLine) check(c checker) (err error) {
	l.user = model.User{ID: l.ID, Approved: bool(l.Approved), Suspended: bool(l.Suspended), LookedUp: l.LookedUp}
	l.user.SuspendedByPut = l.SuspendedByPut
	lost := l.LookedUp && l.UsernameLost
	if !lost || l.Username.Given { // A user whom the forum no longer knows has no profile at all.
		l.user, err = l.ApplyTo(l.user)
	}
	l.user.EmailRefused = bool(l.EmailRefused) && l.user.Email != ""
	if lost {
		l.user = forum.WithoutUsernameKey(l.user)
	}
	return cmp.Or(requiredID("id", l.ID), err, l.commonFields.check(c))
}

func (l *userLine) preload(tx *store.Tx) {
	forum.PreloadUser(tx, l.ID)
	tx.Inboxes.Preload(l.ID)
}

func (l *userLine) apply(tx *store.Tx, h *importState) (outcome, error) {
	switch stored := tx.Users.Get(l.ID); {
	case isErased(tx, l.ID):
		return lineDeleted, nil
	case stored.Registered() && (!stored.LookedUp || l.LookedUp):
		return linePresent, nil
	}
	user := l.user
	user.CreatedAt = l.time(tx)
	if err := forum.ImportUser(tx, user, h.names[user.UsernameKey.String]); err != nil {
		return 0, err
	}
	h.names[tx.Users.Get(l.ID).UsernameKey.String] = l.ID
	return lineAdded, nil
}

func preloadPost(tx *store.Tx, id model.ID) { forum.Read(tx).Preload(forum.Ref{PostID: id}) }

type postLine struct {
	commonFields
	forum.PostInput
	ID       model.ID        `json:"id"`
	AuthorID author          `json:"authorId"`
	Locked   userjson.Switch `json:"locked"`
	Hidden   userjson.Switch `json:"hidden"`
	// LookedUp marks an export's post that a lookup gave.
	LookedUp    bool `json:"lookedUp"`
	LockedByPut bool `json:"lockedByPut"`
	HiddenByPut bool `json:"hiddenByPut"`
	post        model.Post
}

func (l *postLine) check(c checker) (err error) {
	l.post, err = forum.PastPost(l.ID, l.PostInput)
	l.post.AuthorID, l.post.Locked, l.post.Hidden, l.post.LookedUp = l.AuthorID.Value.ID(), bool(l.Locked), bool(l.Hidden), l.LookedUp
	l.post.LockedByPut, l.post.HiddenByPut = l.LockedByPut, l.HiddenByPut
	return cmp.Or(requiredID("id", l.ID), requiredAuthor(l.AuthorID), err, l.commonFields.check(c))
}

func (l *postLine) preload(tx *store.Tx) {
	preloadPost(tx, l.ID)
	if stored := tx.Posts.Preload(l.ID); stored != nil && stored.LookedUp { // Its likes may go to another author.
		forum.PreloadUser(tx, stored.AuthorID)
		forum.PreloadUser(tx, l.post.AuthorID)
	}
}

func (l *postLine) apply(tx *store.Tx, _ *importState) (outcome, error) {
	switch stored := tx.Posts.Get(l.ID); {
	case forum.IsDeleted(tx, model.EntityPost.Of(l.ID)):
		return lineDeleted, nil
	case stored != nil && (!stored.LookedUp || l.LookedUp):
		return linePresent, nil
	}
	post := l.post
	post.CreatedAt = l.time(tx)
	return lineAdded, forum.ImportPost(tx, post)
}

type likeLine struct {
	commonFields
	UserID    model.ID          `json:"userId"`
	PostID    userjson.IDOrNone `json:"postId"`
	CommentID userjson.IDOrNone `json:"commentId"`
	// EntityType and EntityID name the target as an event does.
	EntityType model.EntityType `json:"entityType"`
	EntityID   model.ID         `json:"entityId"`
	key        model.LikeKey
}

func (l *likeLine) check(c checker) error {
	targets := 0
	for _, target := range []model.Entity{model.EntityPost.Of(l.PostID.ID()), model.EntityComment.Of(l.CommentID.ID()), l.EntityType.Of(l.EntityID)} {
		if target.EntityID != 0 {
			l.key = model.LikeKey{Entity: target, UserID: l.UserID}
			targets++
		}
	}
	if targets != 1 || l.key.EntityType != model.EntityPost && l.key.EntityType != model.EntityComment {
		return badLine("a like needs exactly one of postId, commentId, or entityId with an entityType of 1 (post) or 2 (comment)")
	}
	return cmp.Or(requiredID("userId", l.UserID), l.commonFields.check(c))
}

func (l *likeLine) preload(tx *store.Tx) {
	tx.Tombstones.Preload(l.key.Entity)
	tx.Tombstones.Preload(model.EntityUser.Of(l.UserID))
	forum.PreloadLike(tx, l.key)
}

func (l *likeLine) apply(tx *store.Tx, h *importState) (outcome, error) {
	gone, err := h.isGone(tx, l.key.Entity)
	switch {
	case isErased(tx, l.UserID):
		return lineDeleted, nil
	case gone || err != nil:
		return lineDeleted, err
	case tx.Likes.Get(l.key) != nil:
		return linePresent, nil
	}
	forum.ImportLike(tx, model.Like{LikeKey: l.key, CreatedAt: l.time(tx)})
	return lineAdded, nil
}

// isGone reports whether the post or comment that a line is about has been deleted. It fails for one that
// is neither stored nor deleted.
func (h *importState) isGone(tx *store.Tx, entity model.Entity) (bool, error) {
	postID, id, kind := forum.PostOf(tx, entity), entity.EntityID, "post"
	if entity.EntityType == model.EntityComment {
		kind = "comment"
		if h.conflicts[entity] {
			return false, errConflict(id)
		}
		if _, isPlaceholder := h.placeholders[id]; isPlaceholder && postID == 0 {
			return true, nil
		}
	}
	switch {
	case forum.IsDeleted(tx, entity):
		return true, nil
	case postID == 0:
		return false, notImported(kind+"Id", kind, id)
	default:
		return tx.Posts.Get(postID) == nil, nil
	}
}

type followLine struct {
	commonFields
	FollowerID model.ID `json:"followerId"`
	FolloweeID model.ID `json:"followeeId"`
}

func (l *followLine) key() model.FollowKey {
	return model.FollowKey{FolloweeID: l.FolloweeID, FollowerID: l.FollowerID}
}

func (l *followLine) check(c checker) error {
	return cmp.Or(twoUsers("followerId", l.FollowerID, "followeeId", l.FolloweeID, forum.ErrSelfFollow), l.commonFields.check(c))
}

func (l *followLine) preload(tx *store.Tx) {
	tx.Follows.Preload(l.key())
	forum.PreloadUser(tx, l.FollowerID)
	forum.PreloadUser(tx, l.FolloweeID)
}

func (l *followLine) apply(tx *store.Tx, _ *importState) (outcome, error) {
	switch {
	case isErased(tx, l.FollowerID, l.FolloweeID):
		return lineDeleted, nil
	case !tx.Users.Get(l.FolloweeID).Registered():
		return 0, notImported("followeeId", "user", l.FolloweeID)
	case tx.Follows.Get(l.key()) != nil:
		return linePresent, nil
	}
	forum.ImportFollow(tx, model.Follow{FollowKey: l.key(), CreatedAt: l.time(tx)})
	return lineAdded, nil
}
