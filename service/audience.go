package service

import (
	"crypto/rand"

	"tidings/internal/store"
	"tidings/model"
)

// changeAudience follows a change to a post's audience, which has taken effect for the post itself.
func (s *Service) changeAudience(tx *store.Tx, post *model.Post) error {
	shutOutOutsiders(tx, post)
	switch copying := (&copyAudience{PostID: post.ID}); {
	case post.CommentCount == 0:
	case tx.Comments.Held() < chunk:
		return s.begin(tx, copying)
	default: // A whole board is changing at once, and the rest of the batch is waiting.
		enqueue(tx, copying)
	}
	return nil
}

// shutOutOutsiders has a private post's items removed from outsiders' inboxes. Even a new post can have some,
// since other producers' events may name it before it is registered.
func shutOutOutsiders(tx *store.Tx, post *model.Post) {
	if post.Audience != "" {
		enqueue(tx, &recheck{itemWalk{PostID: post.ID}})
	}
}

// copyAudience gives a post's comments the audience that it has now. Until its turn, a comment is
// missing from its author's list.
type copyAudience struct {
	PostID model.ID
	After  store.ThreadPlace
}

func (c *copyAudience) spec() spec {
	return spec{name: "copy-audience", scope: changesActions, origin: copyAudiencePath(c.PostID) + "/" + rand.Text()}
}

func copyAudiencePath(post model.ID) string { return "copy-audience/" + post.String() }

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
