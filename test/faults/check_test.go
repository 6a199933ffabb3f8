//go:build integration && linux

package faults

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/model"
	forumapi "tidings/service/forum"
	"tidings/service/inbox"
)

// fact is one thing that a user is to find once: an actor in an item of their inbox, a follower in
// their list, or a comment of their own.
type fact struct {
	kind    string
	subject model.ID
	actor   model.ID
	text    string
}

// counter names a count that the API shows.
type counter struct {
	name string
	id   model.ID
}

// expectation is what the record of acknowledged actions implies. It is worked out from the contract
// alone, and shares no rule with the service.
type expectation struct {
	facts  map[model.ID][]fact
	counts map[counter]int64
}

func (c *crowd) expect() expectation {
	e := expectation{facts: map[model.ID][]fact{}, counts: map[counter]int64{}}
	for _, cl := range slices.Concat(c.clients, c.probes) {
		for t, state := range cl.toggles {
			if state.on {
				e.addToggle(t)
			}
		}
		for _, comment := range cl.comments {
			if !comment.deleted {
				e.addComment(comment, append(c.watchers(comment.post), c.author(comment.post)))
			}
		}
		for _, a := range cl.announcements {
			for _, user := range a.to {
				e.add(user, fact{kind: "announcement", text: a.title})
			}
		}
	}
	return e
}

func (e expectation) add(user model.ID, f fact) { e.facts[user] = append(e.facts[user], f) }

func (e expectation) addToggle(t toggle) {
	if t.EntityType == model.EntityUser {
		e.counts[counter{"followerCount", t.owner}]++
		e.counts[counter{"followingCount", t.actor}]++
		e.add(t.owner, fact{kind: "follow", actor: t.actor})
		e.add(t.owner, fact{kind: "follower", actor: t.actor})
		return
	}
	e.counts[counter{likesOf(t.EntityType), t.EntityID}]++
	e.counts[counter{"likesReceived", t.owner}]++
	if t.actor != t.owner {
		e.add(t.owner, fact{kind: likesOf(t.EntityType), subject: t.EntityID, actor: t.actor})
	}
}

func likesOf(kind model.EntityType) string {
	if kind == model.EntityPost {
		return "likes of post"
	}
	return "likes of comment"
}

func (e expectation) addComment(c *comment, watchers []model.ID) {
	e.counts[counter{"commentCount", c.post}]++
	e.add(c.author, fact{kind: "own comment", subject: c.id, text: c.content})

	// A later reason replaces an earlier one.
	reasons := map[model.ID]string{}
	for _, watcher := range watchers {
		reasons[watcher] = "comment"
	}
	reasons[c.mentions] = "mention"
	if c.parent != nil {
		reasons[c.parent.author] = "reply"
		top := c.parent
		for top.parent != nil {
			top = top.parent
		}
		e.counts[counter{"replyCount", top.id}]++
	}
	for user, reason := range reasons {
		if user != 0 && user != c.author {
			e.add(user, fact{kind: reason, subject: c.id, actor: c.author})
		}
	}
}

// verdict lists the differences between the record and the site. What is there without having been
// asked for, or after it was undone, counts as repeated.
type verdict struct {
	mu                    sync.Mutex
	lost, repeated, wrong []string
	checked               int
}

func (v *verdict) note(list *[]string, format string, args ...any) {
	v.mu.Lock()
	defer v.mu.Unlock()
	*list = append(*list, fmt.Sprintf(format, args...))
}

func (v *verdict) count(what counter, got, want int64) {
	if got != want {
		v.note(&v.wrong, "%s %d is %d, and should be %d", what.name, what.id, got, want)
	}
}

func (v *verdict) String() string {
	var text strings.Builder
	for i, list := range [][]string{v.lost, v.repeated, v.wrong} {
		fmt.Fprintf(&text, "%d %s\n", len(list), []string{"lost", "repeated", "wrong counts"}[i])
		for _, example := range list[:min(len(list), 8)] {
			fmt.Fprintln(&text, "   ", example)
		}
	}
	return text.String()
}

// verify fails the test unless the site holds exactly what the record says. No client may be running.
func (c *crowd) verify() *verdict {
	v := c.check()
	assert.Zero(c.t, len(v.lost)+len(v.repeated)+len(v.wrong), "%s", v)
	assert.NotZero(c.t, v.checked)
	assert.Zero(c.t, c.status().Dead, "dead letters")
	out, err := c.site.apis[0].command("check").CombinedOutput()
	assert.NoError(c.t, err, "tidings check: %s", out)
	return v
}

// check waits for delivery to settle, and then reads every inbox, count and stream.
func (c *crowd) check() *verdict {
	c.settle()
	a := audit{expectation: c.expect(), verdict: &verdict{}, streams: c.streams}
	c.forEach(c.users+probes, a.user)
	c.forEach(posts+probes, a.post)
	c.checkDiscussions(a.verdict)
	require.NoError(c.t, c.ctx.Err())
	for _, facts := range a.facts {
		a.checked += len(facts)
	}
	return a.verdict
}

type audit struct {
	expectation
	*verdict
	streams []*stream
}

func (a audit) shown(name string, id model.ID, got int64) {
	a.count(counter{name, id}, got, a.counts[counter{name, id}])
}

func (a audit) post(via *caller, id model.ID) {
	post := get[forumapi.Post](via, forum, "/posts/"+id.String())
	a.shown(likesOf(model.EntityPost), id, post.LikeCount)
	a.shown("commentCount", id, post.CommentCount)
}

func (a audit) user(via *caller, id model.ID) {
	path := "/users/" + id.String()
	user := get[forumapi.User](via, id, path)
	a.shown("followerCount", id, user.FollowerCount)
	a.shown("followingCount", id, user.FollowingCount)
	a.shown("likesReceived", id, user.LikesReceived)

	found := a.inbox(via, id)
	for _, follower := range list[forumapi.Actor](via, id, path+"/followers") {
		found[fact{kind: "follower", actor: follower.ID}]++
	}
	for _, c := range list[forumapi.Comment](via, id, path+"/comments") {
		found[fact{kind: "own comment", subject: c.ID, text: c.Content}]++
		a.shown(likesOf(model.EntityComment), c.ID, c.LikeCount)
		a.shown("replyCount", c.ID, c.ReplyCount)
	}
	for _, f := range a.facts[id] {
		if found[f]--; found[f] < 0 {
			a.note(&a.lost, "user %d lacks %+v", id, f)
		}
	}
	for f, extra := range found {
		for range extra {
			a.note(&a.repeated, "user %d has one too many of %+v", id, f)
		}
	}
}

// inbox returns how often each fact is in a user's inbox, and checks its counts and its stream.
func (a audit) inbox(via *caller, user model.ID) map[fact]int {
	items, found := list[inbox.Notification](via, user, "/notifications"), map[fact]int{}
	total, unread := map[model.Type]int64{}, map[model.Type]int64{}
	var allUnread int64
	for _, item := range items {
		if total[item.Type]++; !item.Read {
			unread[item.Type]++
			allUnread++
		}
		actors := item.Actors
		if item.ActorCount > 3 {
			actors = list[forumapi.Actor](via, user, "/notifications/"+item.ID.String()+"/actors")
		}
		a.count(counter{"an actorCount of user", user}, item.ActorCount, int64(len(actors)))

		f := fact{kind: item.Type.String(), subject: item.CommentID}
		switch item.Type {
		case model.TypeLike:
			f.kind, f.subject = likesOf(*item.EntityType), item.EntityID
		case model.TypeAnnouncement:
			f.text, actors = item.Text, []forumapi.Actor{{}}
		default:
		}
		for _, actor := range actors {
			f.actor = actor.ID
			found[f]++
		}
	}

	summary := get[inbox.Summary](via, user, "/notifications/summary")
	a.count(counter{"unread of user", user}, summary.Unread, allUnread)
	for _, t := range model.BuiltInTypes() {
		a.count(counter{t.String() + " total of user", user}, summary.Types[t].Total, total[t])
		a.count(counter{t.String() + " unread of user", user}, summary.Types[t].Unread, unread[t])
	}
	for _, s := range a.streams {
		if s.user == user {
			a.stream(s, items, summary)
		}
	}
	return found
}

func (a audit) stream(s *stream, items []inbox.Notification, summary inbox.Summary) {
	if !s.reaches(summary) {
		a.note(&a.wrong, "the stream of user %d never gave the summary %s", s.user, countsOf(summary))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, seq := range s.repeats {
		a.note(&a.repeated, "the stream of user %d went back to seq %d", s.user, seq)
	}
	for _, item := range items {
		// An item of likes or follows may have been empty when the stream passed it, and joined again since.
		if !s.sent[item.Seq] && item.Type != model.TypeLike && item.Type != model.TypeFollow {
			a.note(&a.lost, "the stream of user %d skipped seq %d", s.user, item.Seq)
		}
	}
}
