package forum

import (
	"crypto/rand"

	"tidings/internal/slicesx"
	"tidings/internal/store"
	"tidings/internal/task"
	"tidings/model"
)

// changeAudience follows a change to who may see a post, which has taken effect for the post itself.
func changeAudience(tx *store.Tx, post *model.Post, created bool) error {
	// Even a new post can have items, since other producers' events may name it before it is registered.
	task.Enqueue(tx, VisibilityChange{model.EntityPost.Of(post.ID)})
	if created {
		return nil
	}
	copying := &copyAudience{PostID: post.ID}
	if tx.Comments.Held() >= task.RowsPerStep { // A whole board is changing at once, and the rest of the batch is waiting.
		task.Enqueue(tx, copying)
		return nil
	}
	return task.Start(tx, copying)
}

// copyAudience gives a post's comments the audience that it has now. Until its turn, a comment is
// missing from its author's list.
type copyAudience struct {
	PostID model.ID
	After  store.ThreadPosition
}

func (c *copyAudience) Spec() task.Spec {
	return task.Spec{Name: "copy-audience", Kind: task.ChangesForum, Origin: copyAudiencePath(c.PostID) + "/" + rand.Text()}
}

// CopyingAudience reports whether some comments of a post may still have its former audience.
func CopyingAudience(tx *store.Tx, post model.ID) bool {
	return tx.HasJobsFrom(task.SweepQueue, copyAudiencePath(post))
}

func copyAudiencePath(post model.ID) string { return "copy-audience/" + post.String() }

func (c *copyAudience) Step(tx *store.Tx) (bool, error) {
	// A comment's row is large, and every action waits for this step.
	const commentsPerStep = task.RowsPerStep / 2
	post := tx.Posts.Get(c.PostID)
	if post == nil {
		return true, nil
	}
	positions := tx.ThreadPositions(post.ID, c.After, commentsPerStep)
	for _, comment := range tx.Comments.GetAll(slicesx.Map(positions, func(p store.ThreadPosition) model.ID { return p.ID })) {
		comment.Audience = post.CommentAudience()
		c.After = store.ThreadPosition{RootID: comment.RootID, ID: comment.ID}
	}
	return len(positions) < commentsPerStep, nil
}
