//go:build integration && linux

package faults

import (
	"fmt"
	"math/rand/v2"
	"net/http"

	"tidings/model"
	"tidings/service/inbox"
)

// client acts for some users, one action at a time, and keeps the record of what was acknowledged.
// Nobody else acts for them, so the record alone decides what every inbox must hold.
type client struct {
	caller
	first  model.ID
	users  int
	random *rand.Rand
	hot    *rand.Zipf

	toggles       map[toggle]toggleState
	lastToggle    toggle
	comments      []*comment
	announcements []announcement
	// moderates says whether the client spends half of its actions on discussions.
	moderates   bool
	discussions []*discussion
}

// toggle is a like of a post or a comment, or a follow of a user.
type toggle struct {
	model.Entity
	actor, owner model.ID
}

type toggleState struct {
	on bool
	// frozen is set once a request for it went unanswered. That one may still arrive, so the client
	// never asks for the opposite: the outcome would be anybody's guess.
	frozen bool
}

type comment struct {
	id, author, post, mentions model.ID
	parent                     *comment
	content                    string
	// used comments have a reply or a like, and are not deleted.
	used, deleted bool
}

type announcement struct {
	title string
	to    []model.ID
}

func (c *crowd) newClient(first model.ID, users int) *client {
	random := rand.New(rand.NewPCG(*seed, uint64(first)))
	return &client{
		caller: caller{crowd: c, api: random.IntN(2)}, first: first, users: users,
		random: random, hot: rand.NewZipf(random, 1.1, 4, posts-1), toggles: map[toggle]toggleState{},
	}
}

func (cl *client) act() {
	if cl.moderates && cl.random.IntN(2) == 0 {
		cl.moderate()
		return
	}
	actor, post := cl.first+model.ID(cl.random.IntN(cl.users)), model.ID(cl.hot.Uint64()+1)
	other, earlier := model.ID(cl.random.Int64N(int64(cl.crowd.users))+1), cl.recentComment()
	switch dice := cl.random.IntN(1000); {
	case dice < 100:
		cl.comment(&comment{author: actor, post: post})
	case dice < 120:
		cl.comment(&comment{author: actor, post: post, mentions: other})
	case dice < 150 && earlier != nil:
		earlier.used = true
		cl.comment(&comment{author: actor, post: earlier.post, parent: earlier})
	case dice < 170 && earlier != nil && !earlier.used:
		earlier.deleted = true
		cl.do(earlier.author, http.MethodDelete, "/comments/"+earlier.id.String(), "", "")
	case dice < 200 && earlier != nil:
		earlier.used = true
		cl.flip(toggle{model.EntityComment.Of(earlier.id), actor, earlier.author})
	case dice < 350 && other != actor:
		cl.flip(toggle{model.EntityUser.Of(other), actor, other})
	case dice < 353:
		cl.read(cl.crowd.author(post))
	case dice < 355:
		cl.announce(other)
	case dice < 450 && cl.lastToggle.actor != 0: // At once, so that it races what it undoes.
		cl.flip(cl.lastToggle)
	default:
		cl.flip(toggle{model.EntityPost.Of(post), actor, cl.crowd.author(post)})
	}
}

func (cl *client) do(as model.ID, method, path, body, key string) (answer []byte, retried bool) {
	defer cl.crowd.acked.Add(1)
	return cl.call(as, method, path, body, key)
}

func (cl *client) recentComment() *comment {
	if len(cl.comments) == 0 {
		return nil
	}
	if c := pick(cl.random, cl.comments[max(0, len(cl.comments)-4):]); !c.deleted {
		return c
	}
	return nil
}

func (cl *client) flip(t toggle) {
	state, method := cl.toggles[t], http.MethodPut
	if state.frozen {
		return
	}
	if state.on = !state.on; !state.on {
		method = http.MethodDelete
	}
	path := map[model.EntityType]string{model.EntityPost: "/posts/%d/like", model.EntityComment: "/comments/%d/like", model.EntityUser: "/users/%d/follow"}
	_, state.frozen = cl.do(t.actor, method, fmt.Sprintf(path[t.EntityType], t.EntityID), "", "")
	cl.toggles[t], cl.lastToggle = state, t
}

func (cl *client) comment(c *comment) {
	key, parent := fmt.Sprintf("comment-%d-%d", cl.first, len(cl.comments)), "null"
	if c.content = key; c.mentions != 0 {
		c.content += fmt.Sprintf(" @u%d", c.mentions)
	}
	if c.parent != nil {
		parent = c.parent.id.String()
	}
	answer, _ := cl.do(c.author, http.MethodPost, "/posts/"+c.post.String()+"/comments", fmt.Sprintf(`{"content":%q,"parentId":%s}`, c.content, parent), key)
	var created inbox.Created
	cl.decode(answer, &created)
	c.id, cl.comments = created.ID, append(cl.comments, c)
}

func (cl *client) announce(user model.ID) {
	a := announcement{title: fmt.Sprintf("announcement-%d-%d", cl.first, len(cl.announcements)), to: []model.ID{user, user%cl.crowd.users + 1}}
	cl.do(forum, http.MethodPost, "/announcements", fmt.Sprintf(`{"title":%q,"userIds":[%d,%d]}`, a.title, a.to[0], a.to[1]), a.title)
	cl.announcements = append(cl.announcements, a)
}

// read marks a busy inbox read. That changes how its actors are grouped, and not who they are.
func (cl *client) read(user model.ID) {
	summary := get[inbox.Summary](&cl.caller, user, "/notifications/summary")
	cl.do(user, http.MethodPost, "/notifications/read", fmt.Sprintf(`{"through":%d}`, summary.Seq), "")
}
