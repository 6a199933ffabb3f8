package forum

import (
	"tidings/internal/store"
	"tidings/model"
)

// A post's counts, a thread's counts and a user's likesReceived include only visible comments. Every
// change to a comment's state goes through this file, so those counts cannot drift from the lists.

// include adds a comment to the counts that it belongs in, and to the right people's threads.
func include(tx *store.Tx, comment *model.Comment) {
	relist(tx, comment)
	count(tx, comment, +1)
	if post := tx.Posts.Get(comment.PostID); post != nil && isPublic(comment) {
		post.LastCommentAt = max(post.LastCommentAt, comment.CreatedAt)
		UserRow(tx, comment.AuthorID).Approved = true
	}
}

// recount applies a change to a comment's state, or its deletion.
func recount(tx *store.Tx, comment *model.Comment, change func()) {
	count(tx, comment, -1)
	change()
	include(tx, comment)
	if post := tx.Posts.Get(comment.PostID); post != nil && !isPublic(comment) && post.LastCommentAt == comment.CreatedAt {
		post.LastCommentAt = tx.LastCommentAt(post.ID)
	}
}

func count(tx *store.Tx, comment *model.Comment, delta int64) {
	if comment.Deleted {
		return
	}
	if root := tx.Comments.Get(comment.RootID); root != nil {
		if isPublic(comment) {
			root.ReplyCount += delta
		} else {
			root.HeldReplyCount += delta
		}
		relist(tx, root)
	}
	if !isPublic(comment) {
		return
	}
	if post := tx.Posts.Get(comment.PostID); post != nil {
		post.CommentCount += delta
	}
	if comment.LikeCount > 0 {
		UserRow(tx, comment.AuthorID).LikesReceived += delta * comment.LikeCount
	}
}

// relist puts a comment in the right people's threads. A new one starts as ListedForForum.
func relist(tx *store.Tx, comment *model.Comment) {
	was := comment.ListedFor
	comment.ListedFor = comment.Listing()
	post := tx.Posts.Get(comment.PostID)
	switch {
	case post == nil, comment.RootID != 0, was == comment.ListedFor:
	case comment.ListedFor == model.ListedForAll:
		post.TopLevelCount++
	case was == model.ListedForAll:
		post.TopLevelCount--
	}
}

// isPublic reports whether everybody who can see a comment's post can read the comment.
func isPublic(comment *model.Comment) bool {
	return !comment.Deleted && comment.State == model.CommentVisible
}
