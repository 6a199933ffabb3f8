package forum

import (
	"tidings/internal/slicesx"
	"tidings/internal/store"
	"tidings/model"
	"tidings/service"
	"tidings/service/text"
)

// Reader answers the inbox's questions about the forum, in the inbox's transaction. Preload a whole
// batch of references first, and the answers then cost one or two round trips for all of them.
type Reader struct {
	tx *store.Tx
}

// Read returns a Reader on the transaction.
func Read(tx *store.Tx) Reader { return Reader{tx} }

// Ref is what a notification refers to. Any of its ids may be 0, or unknown to Tidings.
type Ref struct {
	// UserID is the recipient.
	UserID, ActorID, PostID, CommentID, AnnouncementID model.ID
	// ForeignCommentID takes the place of CommentID for a comment that the forum keeps itself.
	ForeignCommentID model.ID
}

func (ref Ref) entities() [6]model.Entity {
	return [...]model.Entity{
		model.EntityUser.Of(ref.UserID), model.EntityUser.Of(ref.ActorID), model.EntityPost.Of(ref.PostID),
		model.EntityComment.Of(ref.CommentID), model.EntityAnnouncement.Of(ref.AnnouncementID),
		model.EntityForeignComment.Of(ref.ForeignCommentID),
	}
}

// Preload asks for the rows that RemovedThrough, Concealed and MentionWithdrawn read. Some depend on others, so call it again
// once the first have loaded, as store.Tx.PreloadAll does.
func (r Reader) Preload(ref Ref) {
	for _, entity := range ref.entities() {
		if entity.EntityID != 0 {
			r.tx.Tombstones.Preload(entity)
		}
	}
	r.tx.Users.Preload(ref.ActorID)
	r.tx.Comments.Preload(ref.CommentID)
	if post := r.tx.Posts.Preload(ref.PostID); post != nil && post.Audience != "" {
		r.tx.Users.Preload(ref.UserID)
	}
}

// RemovedThrough returns the time up to which notifications with this reference are removed. It is 0
// if none is, and model.Forever if anything that it names has been deleted for good.
func (r Reader) RemovedThrough(ref Ref) (through model.Time) {
	for _, entity := range ref.entities() {
		through = max(through, removedThrough(r.tx, entity))
	}
	return through
}

// Concealed reports whether the forum keeps the actor, the post or the comment from the recipient for
// now. What was never registered is public.
func (r Reader) Concealed(ref Ref) bool {
	if actor := r.tx.Users.Get(ref.ActorID); actor != nil && actor.Suspended {
		return true
	}
	if comment := r.comment(ref); comment != nil && comment.State != model.CommentVisible {
		return true
	}
	post := r.tx.Posts.Get(ref.PostID)
	if post == nil || post.VisibleTo(nil) {
		return false
	}
	return post.Hidden || !post.VisibleTo(r.tx.Users.Get(ref.UserID))
}

// MentionWithdrawn reports whether an edit has taken the recipient's name out of the comment.
func (r Reader) MentionWithdrawn(ref Ref) bool {
	comment, user := r.comment(ref), ref.UserID.String()
	return comment != nil && comment.EverMentioned.Has(user) && !comment.Mentioned.Has(user)
}

// Author returns the author of a registered post, or 0.
func (r Reader) Author(postID model.ID) model.ID {
	if post := r.tx.Posts.Get(postID); post != nil {
		return post.AuthorID
	}
	return 0
}

// Watches reports whether the recipient watches the post, and has done so since a time or earlier.
func (r Reader) Watches(ref Ref, since model.Time) bool {
	if chosen := r.Subscription(ref); chosen != nil {
		return chosen.Level == model.LevelWatch && chosen.Since <= since
	}
	return r.Author(ref.PostID) == ref.UserID
}

// PreloadSubscription asks for the row that Subscription and Watches read.
func (r Reader) PreloadSubscription(ref Ref) {
	r.tx.Subscriptions.Preload(subscriptionKey(ref.PostID, ref.UserID))
}

// Subscription returns the level that the recipient chose for the post, or nil if they chose none.
func (r Reader) Subscription(ref Ref) *model.Subscription {
	return r.tx.Subscriptions.Get(subscriptionKey(ref.PostID, ref.UserID))
}

// Description is the words and the link of a post or comment. What Tidings does not know is empty.
type Description struct {
	PostTitle, URL, Excerpt string
}

// PreloadDescription asks for the rows that Describe, Locale and Actors read.
func (r Reader) PreloadDescription(ref Ref) {
	r.tx.Posts.Preload(ref.PostID)
	r.tx.Comments.Preload(ref.CommentID)
	r.tx.Users.Preload(ref.UserID)
	r.tx.Users.Preload(ref.ActorID)
	r.tx.Lookups.Preload(foreignComment(ref))
}

// Describe returns the description of the post or comment or, with neither, of the actor. It does not
// check access.
func (r Reader) Describe(ref Ref, links Links) Description {
	if ref.PostID == 0 {
		if ref.ActorID == 0 || ref.CommentID != 0 || ref.ForeignCommentID != 0 {
			return Description{}
		}
		return Description{URL: fillLink(links.User, ref)}
	}
	post := r.tx.Posts.Get(ref.PostID)
	d := Description{URL: links.toPost(post, ref)}
	if post == nil || post.LookedUp && post.Title == "" {
		return d // Its audience is unknown, so nothing that was written in it is shown.
	}
	d.PostTitle = post.Title
	if comment := r.comment(ref); comment != nil {
		d.Excerpt = text.Excerpt(comment.Content)
	} else if lookup := r.tx.Lookups.Get(foreignComment(ref)); lookup != nil {
		d.Excerpt = lookup.Excerpt
	}
	return d
}

// foreignComment returns the zero key, which costs no query, if the reference names no such comment.
func foreignComment(ref Ref) model.Entity {
	if ref.ForeignCommentID == 0 {
		return model.Entity{}
	}
	return model.EntityForeignComment.Of(ref.ForeignCommentID)
}

// PreloadUnregistered asks for the rows that Unregistered reads, and for the lookups of what it may return.
func (r Reader) PreloadUnregistered(ref Ref) {
	r.tx.Users.Preload(ref.UserID)
	r.tx.Users.Preload(ref.ActorID)
	r.tx.Posts.Preload(ref.PostID)
	for _, entity := range ref.entities() {
		if entity.EntityID != 0 && entity.EntityType != model.EntityComment && entity.EntityType != model.EntityAnnouncement {
			r.tx.Lookups.Preload(entity)
		}
	}
}

// Unregistered returns what the reference names and only a lookup can describe.
func (r Reader) Unregistered(ref Ref) (entities []model.Entity) {
	for _, id := range [...]model.ID{ref.UserID, ref.ActorID} {
		if user := r.tx.Users.Get(id); id != 0 && (!user.Registered() || user.LookedUp) {
			entities = append(entities, model.EntityUser.Of(id))
		}
	}
	if post := r.tx.Posts.Get(ref.PostID); ref.PostID != 0 && (post == nil || post.LookedUp) {
		entities = append(entities, model.EntityPost.Of(ref.PostID))
	}
	if ref.ForeignCommentID != 0 {
		entities = append(entities, foreignComment(ref))
	}
	return entities
}

// comment returns one of our comments. An event may name it with another post than its own, and the
// recipient's access was then checked for the wrong one.
func (r Reader) comment(ref Ref) *model.Comment {
	if comment := r.tx.Comments.Get(ref.CommentID); comment != nil && comment.PostID == ref.PostID {
		return comment
	}
	return nil
}

// Locale returns the language that a user chose, if any.
func (r Reader) Locale(id model.ID) string {
	if user := r.tx.Users.Get(id); user != nil {
		return user.Locale
	}
	return ""
}

// Actors returns users as others see them.
func (r Reader) Actors(ids []model.ID) []Actor {
	for _, id := range ids {
		r.tx.Users.Preload(id)
	}
	return slicesx.Map(ids, func(id model.ID) Actor { return actorOf(r.tx, id) })
}

// IsLatest reports whether the change is to the text that its comment has now.
func (r Reader) IsLatest(change TextChange) bool {
	comment := r.tx.Comments.Get(change.CommentID)
	return comment != nil && textChangeOf(comment) == change
}

// CheckCaller fails if the caller is a user who has been erased.
func (r Reader) CheckCaller(caller service.Caller) error {
	_, err := identify(r.tx, caller)
	return err
}
