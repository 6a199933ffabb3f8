package transfer

import (
	"cmp"
	"encoding/json"

	"tidings/internal/store"
	"tidings/internal/userjson"
	"tidings/model"
	"tidings/service/forum"
	"tidings/service/text"
)

type commentLine struct {
	commonFields
	forum.CommentText
	ID       model.ID          `json:"id"`
	PostID   model.ID          `json:"postId"`
	AuthorID author            `json:"authorId"`
	ParentID userjson.IDOrNone `json:"parentId"`
	// RootID and ReplyToID follow from the parent. They are for a reply whose parent is gone.
	RootID    userjson.IDOrNone                 `json:"rootId"`
	ReplyToID model.Optional[userjson.IDOrNone] `json:"replyToId"`
	EditedAt  json.RawMessage                   `json:"editedAt"`
	State     model.CommentState                `json:"state"`
	Deleted   userjson.Switch                   `json:"deleted"`
	Pinned    userjson.Switch                   `json:"pinned"`
	// Notified says whether people have been told of the comment. If not, they are when it is approved.
	// It is true by default, except for a pending comment.
	Notified *userjson.Switch `json:"notified"`
	// MentionNames and NotifiedMentionIDs keep what renames and edits have changed since it was written.
	MentionNames       map[string]string `json:"mentionNames"`
	NotifiedMentionIDs []model.ID        `json:"notifiedMentionIds"`

	// comment is the line's row, without what depends on other rows.
	comment  model.Comment
	mentions []text.Mention
}

// placeholder is what replies need of a deleted comment.
type placeholder struct {
	postID, rootID model.ID
	createdAt      model.Time
}

func (l *commentLine) check(c checker) error {
	editedAt, err := c.date("editedAt", l.EditedAt)
	if err = cmp.Or(requiredID("id", l.ID), requiredID("postId", l.PostID), l.commonFields.check(c), err); err != nil {
		return err
	}
	l.comment = model.Comment{
		ID: l.ID, PostID: l.PostID, AuthorID: l.AuthorID.Value.ID(), ParentID: cmp.Or(l.ParentID, l.RootID).ID(),
		Content: l.Content, State: l.State, EditedAt: editedAt,
	}
	if l.State != model.CommentVisible {
		l.comment.Unannounced = !notifiedByDefault(l.State)
		if l.Notified != nil {
			l.comment.Unannounced = !bool(*l.Notified)
		}
	}
	if l.ParentID.ID() == l.ID || l.RootID.ID() == l.ID {
		return badLine("parentId and rootId cannot be the comment's own id: leave both out of a top-level comment")
	}
	if l.Deleted {
		return nil
	}
	return cmp.Or(requiredAuthor(l.AuthorID), l.Check(), l.checkMentions())
}

func (l *commentLine) preload(tx *store.Tx) {
	preloadPost(tx, l.PostID)
	forum.PreloadUser(tx, l.comment.AuthorID)
	tx.Tombstones.Preload(model.EntityComment.Of(l.ID))
	tx.Comments.Preload(l.ID)
	tx.Comments.Preload(l.RootID.ID())
	if parent := tx.Comments.Preload(l.ParentID.ID()); parent != nil {
		tx.Comments.Preload(parent.RootID)
	}
}

func (l *commentLine) apply(tx *store.Tx, h *importState) (outcome, error) {
	entity, post := model.EntityComment.Of(l.ID), tx.Posts.Get(l.PostID)
	switch known := h.comment(tx, l.ID); {
	case known != nil && !l.matches(known):
		return 0, model.Errorf(model.Conflict, "id_taken", "another comment has the id %d: give this one a new id, here and in its replies and likes", l.ID)
	case tx.Comments.Get(l.ID) != nil:
		return linePresent, nil
	case forum.IsDeleted(tx, model.EntityPost.Of(l.PostID)):
		h.placeholders[l.ID] = placeholder{postID: l.PostID}
		return lineDeleted, nil
	case post == nil:
		return 0, notImported("postId", "post", l.PostID)
	}

	comment := l.comment
	comment.CreatedAt = l.time(tx)
	l.applyMentions(&comment)
	root, err := l.place(tx, h, &comment)
	deleted := bool(l.Deleted)
	if deleted || forum.IsDeleted(tx, entity) || isErased(tx, comment.AuthorID) {
		if err == nil { // Where it belongs matters only to its replies.
			h.placeholders[l.ID] = placeholder{l.PostID, comment.RootID, comment.CreatedAt}
		}
		fresh := forum.MarkDeleted(tx, entity)
		if fresh && deleted {
			return lineAdded, nil
		}
		return lineDeleted, nil
	}
	if err != nil {
		return 0, err
	}
	return lineAdded, forum.ImportComment(tx, comment, root, bool(l.Pinned))
}

func notifiedByDefault(state model.CommentState) bool { return state != model.CommentPending }

// matches reports whether the line is about the known comment. Either may be the later version: one that
// was edited or deleted.
func (l *commentLine) matches(known *model.Comment) bool {
	otherDate := l.at != 0 && known.CreatedAt != 0 && l.at != known.CreatedAt
	switch {
	case known.PostID != l.PostID, otherDate:
		return false
	case known.Deleted, bool(l.Deleted):
		return true
	case known.AuthorID != l.comment.AuthorID, known.ParentID != l.comment.ParentID:
		return false
	default:
		return known.Content == l.Content || known.EditedAt != l.comment.EditedAt
	}
}

// place puts a reply in its thread, and returns the top-level comment, which may not be stored yet.
func (l *commentLine) place(tx *store.Tx, h *importState, comment *model.Comment) (*model.Comment, error) {
	if comment.ParentID == 0 {
		return nil, nil
	}
	comment.RootID = l.RootID.ID()
	parent := h.comment(tx, comment.ParentID)
	if parent != nil {
		comment.RootID, comment.ReplyToID = cmp.Or(parent.RootID, parent.ID), parent.AuthorID
	}
	if l.ReplyToID.Given {
		comment.ReplyToID = l.ReplyToID.Value.ID()
	}

	root := h.comment(tx, comment.RootID)
	switch {
	case h.conflicts[model.EntityComment.Of(comment.ParentID)]:
		return nil, errConflict(comment.ParentID)
	case h.conflicts[model.EntityComment.Of(comment.RootID)]:
		return nil, errConflict(comment.RootID)
	case comment.RootID == 0:
		return nil, badLine(`parentId %d names no comment so far: put replies in order, oldest first, or if the parent is gone give rootId or add its line with "deleted": true`, l.ParentID)
	case root == nil:
		return nil, badLine(`rootId: the top-level comment %d is missing: if it is gone, add its line with "deleted": true`, comment.RootID)
	case root.PostID != l.PostID || parent != nil && parent.PostID != l.PostID:
		return nil, badLine("parentId names a comment that is not on post %d", l.PostID)
	case root.RootID != 0 || l.RootID != 0 && l.RootID.ID() != root.ID:
		return nil, badLine("rootId %d is not the top-level comment of this reply's thread", l.RootID)
	}
	return root, nil
}

// comment returns a stored comment, or a placeholder for one that the file has shown to be deleted.
func (h *importState) comment(tx *store.Tx, id model.ID) *model.Comment {
	stored := tx.Comments.Get(id)
	if p, ok := h.placeholders[id]; ok && stored == nil {
		return &model.Comment{ID: id, PostID: p.postID, RootID: p.rootID, CreatedAt: p.createdAt, Deleted: true}
	}
	return stored
}

func errConflict(id model.ID) error {
	return model.Errorf(model.Conflict, "id_taken", "the line of comment %d was rejected, and the database has another comment with that id", id)
}
