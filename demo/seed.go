package demo

import (
	"context"
	"fmt"
	"net/http"
)

// written is where a character's first sample comment is, for others to answer.
type written struct {
	post int64
	id   string
}

// seed fills the forum that is served at url.
func (f *forum) seed(ctx context.Context, url string) error {
	f.url = url
	for _, step := range []func(context.Context) error{f.register, f.writeComments, f.pinAndReport, f.likeAndFollow} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// register tells Tidings of the characters and their posts.
func (f *forum) register(ctx context.Context) error {
	for _, p := range people {
		user := map[string]any{"username": p.Username, "displayName": p.DisplayName, "avatarUrl": "/demo/avatars/" + fmt.Sprint(p.ID)}
		user["email"], user["locale"] = emailOf(p), localeOf(p)
		if p.Moderator {
			user["audiences"] = []string{moderators}
		}
		if err := f.put(ctx, backend, fmt.Sprintf("/users/%d", p.ID), user); err != nil {
			return err
		}
	}
	for _, p := range posts {
		post := map[string]any{"authorId": p.AuthorID, "title": p.Title, "url": fmt.Sprintf("/#/posts/%d/{commentId}", p.ID)}
		if p.Private {
			post["audience"] = moderators
		}
		if err := f.put(ctx, backend, fmt.Sprintf("/posts/%d", p.ID), post); err != nil {
			return err
		}
	}
	return nil
}

func (f *forum) writeComments(ctx context.Context) error {
	var previous string
	for _, r := range remarks {
		if !r.answers {
			previous = ""
		}
		id, err := f.comment(ctx, r.author, r.post, previous, r.content)
		if err != nil {
			return err
		}
		previous = id
		if _, ok := f.firstComments[r.author]; !ok {
			f.firstComments[r.author] = written{r.post, id}
		}
	}
	return nil
}

// pinAndReport pins Owl's first comment, and has Badger report Fox's.
func (f *forum) pinAndReport(ctx context.Context) error {
	if _, err := f.call(ctx, backend, http.MethodPatch, "/comments/"+f.firstComments[owl].id, map[string]any{"pinned": true}); err != nil {
		return err
	}
	_, err := f.call(ctx, badger, http.MethodPost, "/comments/"+f.firstComments[fox].id+"/reports", map[string]any{"reason": "Too soon."})
	return err
}

func (f *forum) likeAndFollow(ctx context.Context) error {
	for i, p := range people {
		// Only the last few like a post, which leaves the first ones something to do later.
		others := everyoneBut(p.ID)
		for _, fan := range others[1+(i+1)%3:] {
			if err := f.put(ctx, fan.ID, fmt.Sprintf("/posts/%d/like", p.ID), nil); err != nil {
				return err
			}
		}
		if err := f.put(ctx, others[i%3].ID, fmt.Sprintf("/users/%d/follow", p.ID), nil); err != nil {
			return err
		}
		if err := f.awardBadge(ctx, p.ID, p.phrases.badge); err != nil {
			return err
		}
	}
	return nil
}
