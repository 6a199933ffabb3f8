//go:build integration && linux

package faults

import (
	"fmt"
	"net/http"
	"slices"

	"tidings/model"
	forumapi "tidings/service/forum"
	"tidings/service/inbox"
)

const (
	// firstDiscussionID is where the ids of the discussions' users and posts begin.
	firstDiscussionID = 1_000_000_000
	// stepsPerDiscussion keeps discussions short, since each fault can freeze one of their reasons.
	stepsPerDiscussion = 40
)

// discussion is a post on which one user comments, while its author and the forum hide and restore at
// random. Nobody else acts on it, so its record says what the author's inbox must hold.
type discussion struct {
	post, reader, writer         model.ID
	muted, suspended, postHidden *reason
	comments                     []*moderatedComment
	steps                        int
}

// reason is something that keeps comments out of the reader's inbox while it holds.
type reason struct {
	holds bool
	// frozen is set once a request to change it went unanswered, as for a toggle.
	frozen bool
	send   func(holds bool) (retried bool)
}

// moderatedComment is a comment, and what is known about the delivery of its event. That can happen at
// any time from the firing until delivery next settles, and what is delivered while a reason holds stays out.
type moderatedComment struct {
	id model.ID
	// notVisible holds while the comment is pending or hidden.
	notVisible *reason
	// fired is set when the comment is first visible.
	fired bool
	// everHeld says whether any reason has held since the firing, and alwaysHeld lists those that have held throughout.
	everHeld   bool
	alwaysHeld []*reason
	// arrived and keptOut are set once the outcome is known. It never changes afterwards.
	arrived, keptOut bool
}

func (cl *client) newDiscussion() *discussion {
	first := firstDiscussionID*cl.first + model.ID(2*len(cl.discussions))
	d := &discussion{post: first, reader: first, writer: first + 1}
	for _, user := range []model.ID{d.reader, d.writer} {
		cl.do(forum, http.MethodPut, "/users/"+user.String(), fmt.Sprintf(`{"username":"u%d"}`, user), "")
	}
	cl.do(forum, http.MethodPut, "/posts/"+d.post.String(), fmt.Sprintf(`{"authorId":%d,"title":"A post"}`, d.reader), "")

	field := func(path, name string) *reason {
		return &reason{send: func(holds bool) bool {
			_, retried := cl.do(forum, http.MethodPut, path, fmt.Sprintf(`{%q:%t}`, name, holds), "")
			return retried
		}}
	}
	d.suspended, d.postHidden = field("/users/"+d.writer.String(), "suspended"), field("/posts/"+d.post.String(), "hidden")
	d.muted = &reason{send: func(holds bool) bool {
		method := http.MethodDelete
		if holds {
			method = http.MethodPut
		}
		_, retried := cl.do(d.reader, method, "/users/"+d.writer.String()+"/mute", "", "")
		return retried
	}}
	return d
}

// moderate takes one step in the client's latest discussion.
func (cl *client) moderate() {
	if len(cl.discussions) == 0 || cl.discussions[len(cl.discussions)-1].steps == stepsPerDiscussion {
		cl.discussions = append(cl.discussions, cl.newDiscussion())
	}
	d := cl.discussions[len(cl.discussions)-1]
	d.steps++
	switch dice := cl.random.IntN(100); {
	case dice < 35 && !d.suspended.holds && !d.postHidden.holds:
		d.comment(cl, dice < 8)
	case dice < 55:
		for id := range d.inbox(&cl.caller) {
			d.noteArrival(id)
		}
	case dice < 70 && len(d.comments) > 0:
		r := pick(cl.random, d.comments).notVisible
		d.set(r, !r.holds)
	default:
		// A reason holds a quarter of the time, which leaves time for comments to arrive.
		d.set(pick(cl.random, []*reason{d.muted, d.suspended, d.postHidden}), cl.random.IntN(4) == 0)
	}
}

func (d *discussion) comment(cl *client, pending bool) {
	key, state := fmt.Sprintf("discussion-%d-%d", d.post, len(d.comments)), "visible"
	if pending {
		state = "pending"
	}
	answer, _ := cl.do(d.writer, http.MethodPost, "/posts/"+d.post.String()+"/comments", fmt.Sprintf(`{"content":"Hello","state":%q}`, state), key)
	var created inbox.Created
	cl.decode(answer, &created)

	d.comments = append(d.comments, &moderatedComment{id: created.ID, notVisible: &reason{holds: pending, send: func(holds bool) bool {
		body := `{"state":"visible"}`
		if holds {
			body = `{"state":"hidden"}`
		}
		_, retried := cl.do(forum, http.MethodPatch, "/comments/"+created.ID.String(), body, "")
		return retried
	}}})
	d.record()
}

func (d *discussion) set(r *reason, holds bool) {
	if r.frozen || r.holds == holds {
		return
	}
	r.holds, r.frozen = holds, r.send(holds)
	d.record()
}

// holding returns the reasons that keep a comment out of the inbox now.
func (d *discussion) holding(c *moderatedComment) []*reason {
	return slices.DeleteFunc([]*reason{d.muted, d.suspended, d.postHidden, c.notVisible}, func(r *reason) bool { return !r.holds })
}

// record brings what is known about each delivery up to date with the reasons.
func (d *discussion) record() {
	for _, c := range d.comments {
		holding := d.holding(c)
		if !c.fired && !c.notVisible.holds {
			c.fired, c.alwaysHeld = true, holding
		}
		c.everHeld = c.everHeld || c.fired && len(holding) > 0
		c.alwaysHeld = slices.DeleteFunc(c.alwaysHeld, func(r *reason) bool { return !r.holds })
	}
}

func (d *discussion) noteArrival(id model.ID) {
	for _, c := range d.comments {
		if c.id == id {
			c.arrived = true
		}
	}
}

// inbox returns how many items the reader has for each comment.
func (d *discussion) inbox(via *caller) map[model.ID]int {
	items := map[model.ID]int{}
	for _, item := range list[inbox.Notification](via, d.reader, "/notifications") {
		items[item.CommentID]++
	}
	return items
}

// checkDiscussions compares each discussion with its record, lifts every reason that can be lifted, and
// compares again. Delivery must have settled.
func (c *crowd) checkDiscussions(v *verdict) {
	via := &caller{crowd: c, patient: true}
	var discussions []*discussion
	for _, cl := range c.clients {
		discussions = append(discussions, cl.discussions...)
	}
	for _, d := range discussions {
		d.check(via, v)
		for _, r := range []*reason{d.muted, d.suspended, d.postHidden} {
			d.set(r, false)
		}
		for _, comment := range d.comments {
			d.set(comment.notVisible, false)
		}
	}
	c.settle()
	for _, d := range discussions {
		d.check(via, v)
	}
}

// check needs every fired event to have been delivered, and every sweep to be done.
func (d *discussion) check(via *caller, v *verdict) {
	items := d.inbox(via)
	var visible, listed int64
	for _, c := range d.comments {
		c.arrived = c.arrived || c.fired && !c.everHeld
		c.keptOut = c.keptOut || len(c.alwaysHeld) > 0
		least, most := 0, 1 // If a reason came or went while the event was on its way, both are right.
		if len(d.holding(c)) > 0 || c.keptOut {
			most = 0
		} else if c.arrived {
			least = 1
		}
		if items[c.id] < least {
			v.note(&v.lost, "user %d lacks the item for %+v", d.reader, *c)
		}
		if items[c.id] > most {
			v.note(&v.repeated, "user %d has one too many items for %+v", d.reader, *c)
		}
		if least == most {
			v.checked++
		}
		listed += int64(items[c.id])
		if !c.notVisible.holds {
			visible++
		}
	}
	v.count(counter{"unread of user", d.reader}, get[inbox.Summary](via, d.reader, "/notifications/summary").Unread, listed)
	v.count(counter{"commentCount", d.post}, get[forumapi.Post](via, forum, "/posts/"+d.post.String()).CommentCount, visible)
}
