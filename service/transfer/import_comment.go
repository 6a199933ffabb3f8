package transfer

import (
	"cmp"
	"encoding/json"

	"tidings/internal/store"
	"tidings/model"
	"tidings/service/forum"
	"tidings/service/text"
)

type commentLine struct {
	commonFields
	forum.CommentInput
	ID       model.ID `json:"id"`
	PostID   model.ID `json:"postId"`
	AuthorID model.ID `json:"authorId"`
	// RootID and ReplyToID follow from the parent. They are for a reply whose parent is gone.
	RootID    model.ID                 `json:"rootId"`
	ReplyToID model.Optional[model.ID] `json:"replyToId"`
	EditedAt  json.RawMessage          `json:"editedAt"`
	Deleted   bool                     `json:"deleted"`
	Pinned    bool                     `json:"pinned"`
	// Notified says whether people have been told of the comment. If not, they are when it is approved.
	// It is true by default, except for a pending comment.
	Notified *bool `json:"notified"`
	editedAt model.Time
	mentions []text.Mention
}

// placeholder is what replies need of a deleted comment.
type placeholder struct {
	postID, rootID model.ID
	createdAt      model.Time
}

func (l *commentLine) check(c dateParser) (err error) {
	l.editedAt, err = c.read("editedAt", l.EditedAt)
	if err = cmp.Or(requiredID("id", l.ID), requiredID("postId", l.PostID), l.commonFields.check(c), err); err != nil {
		return err
	}
	if l.ParentID == l.ID || l.RootID == l.ID {
		return badLine("a comment cannot be its own parent or root: leave both out of a top-level comment")
	}
	if l.Deleted {
		return nil
	}
	return cmp.Or(requiredID("authorId", l.AuthorID), l.CommentText.Check())
}

func (l *commentLine) preload(tx *store.Tx) {
	preloadPost(tx, l.PostID)
	forum.PreloadUser(tx, l.AuthorID)
	tx.Tombstones.Preload(model.EntityComment.Of(l.ID))
	tx.Comments.Preload(l.ID)
	tx.Comments.Preload(l.RootID)
	if parent := tx.Comments.Preload(l.ParentID); parent != nil {
		tx.Comments.Preload(parent.RootID)
	}
}

func (l *commentLine) apply(tx *store.Tx, h *importState) (outcome, error) {
	entity, post := model.EntityComment.Of(l.ID), tx.Posts.Get(l.PostID)
	switch stored := tx.Comments.Get(l.ID); {
	case stored != nil && !l.matches(stored):
		return 0, model.Errorf(model.Conflict, "id_taken", "another comment has the id %d: give this one a new id, here and in its replies and likes", l.ID)
	case stored != nil:
		return linePresent, nil
	case forum.IsDeleted(tx, model.EntityPost.Of(l.PostID)):
		h.placeholders[l.ID] = placeholder{postID: l.PostID}
		return lineDeleted, nil
	case post == nil:
		return 0, notImported("post", l.PostID)
	}

	comment := model.Comment{
		ID: l.ID, PostID: l.PostID, AuthorID: l.AuthorID, Content: l.Content,
		CreatedAt: l.time(tx), EditedAt: l.editedAt,
	}
	forum.SetMentions(&comment, l.mentions)
	root, err := l.place(tx, h, &comment)
	if l.Deleted || forum.IsDeleted(tx, entity) || forum.IsDeleted(tx, model.EntityUser.Of(l.AuthorID)) {
		if err == nil { // Where it belongs matters only to its replies.
			h.placeholders[l.ID] = placeholder{l.PostID, comment.RootID, comment.CreatedAt}
		}
		fresh := forum.MarkDeleted(tx, entity)
		if fresh && l.Deleted {
			return lineAdded, nil
		}
		return lineDeleted, nil
	}
	if err != nil {
		return 0, err
	}
	if l.State != nil && *l.State != model.CommentVisible {
		comment.State = *l.State
		comment.Unannounced = !*cmp.Or(l.Notified, new(notifiedByDefault(comment.State)))
	}
	return lineAdded, forum.ImportComment(tx, comment, root, l.Pinned)
}

func notifiedByDefault(state model.CommentState) bool { return state != model.CommentPending }

// matches reports whether the line is about the stored comment, which may since have been edited or deleted.
func (l *commentLine) matches(stored *model.Comment) bool {
	return stored.PostID == l.PostID && (l.at == 0 || stored.CreatedAt == l.at) &&
		(stored.Deleted || l.Deleted || stored.AuthorID == l.AuthorID)
}

// place puts a reply in its thread, and returns the top-level comment, which may not be stored yet.
func (l *commentLine) place(tx *store.Tx, h *importState, comment *model.Comment) (*model.Comment, error) {
	comment.ParentID = cmp.Or(l.ParentID, l.RootID)
	if comment.ParentID == 0 {
		return nil, nil
	}
	comment.RootID = l.RootID
	parent := h.comment(tx, comment.ParentID)
	if parent != nil {
		comment.RootID, comment.ReplyToID = cmp.Or(parent.RootID, parent.ID), parent.AuthorID
	}
	comment.ReplyToID = l.ReplyToID.Or(comment.ReplyToID)

	root := h.comment(tx, comment.RootID)
	switch {
	case h.conflicts[comment.ParentID]:
		return nil, errConflict(comment.ParentID)
	case h.conflicts[comment.RootID]:
		return nil, errConflict(comment.RootID)
	case comment.RootID == 0:
		return nil, badLine(`parentId %d names no comment so far: put replies in order, oldest first, or if the parent is gone give rootId or add its line with "deleted": true`, l.ParentID)
	case root == nil:
		return nil, badLine(`the top-level comment %d is missing: if it is gone, add its line with "deleted": true`, comment.RootID)
	case root.PostID != l.PostID || parent != nil && parent.PostID != l.PostID:
		return nil, badLine("the comment that this one answers is not on post %d", l.PostID)
	case root.RootID != 0 || l.RootID != 0 && l.RootID != root.ID:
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
