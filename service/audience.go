package service

import (
	"tidings/internal/store"
	"tidings/model"
)

// changeAudience follows a change to a post's audience, which has taken effect for the post itself.
func (s *Service) changeAudience(tx *store.Tx, post *model.Post) error {
	if post.Audience != "" {
		enqueue(tx, &recheck{itemWalk{PostID: post.ID}}) // Other producers' events can name a post before it is registered.
	}
	if post.CommentCount == 0 {
		return nil
	}
	return s.begin(tx, &copyAudience{PostID: post.ID})
}

// copyAudience gives a post's comments the audience that it has now. Until its turn, a comment is
// missing from its author's list.
type copyAudience struct {
	PostID model.ID
	After  store.ThreadPlace
}

func (*copyAudience) spec() spec { return spec{name: "copy-audience", scope: changesActions} }

func (c *copyAudience) step(_ *Service, tx *store.Tx) (bool, error) {
	// A comment's row is large, and every action waits for this step.
	const commentsPerStep = chunk / 2
	post := tx.Posts.Get(c.PostID)
	if post == nil {
		return true, nil
	}
	places := tx.PlacesOn(post.ID, c.After, commentsPerStep)
	for _, comment := range tx.Comments.GetAll(each(places, func(p store.ThreadPlace) model.ID { return p.ID })) {
		comment.Audience = post.Audience
		c.After = store.ThreadPlace{RootID: comment.RootID, ID: comment.ID}
	}
	return len(places) < commentsPerStep, nil
}
