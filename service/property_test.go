package service_test

import (
	"flag"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"tidings/event"
	"tidings/model"
	"tidings/service/forum"
	"tidings/service/inbox"
)

// TestInboxesMatchTheOracle plays random histories, with events delayed, shuffled and repeated. Set
// RAPID_SEED, or RAPID_CHECKS for more of them.
func TestInboxesMatchTheOracle(t *testing.T) {
	for name, value := range map[string]string{"seed": "1", "checks": "10", "nofailfile": "true"} {
		if setting := flag.Lookup("rapid." + name); setting.Value.String() == setting.DefValue && os.Getenv("RAPID_"+strings.ToUpper(name)) == "" {
			require.NoError(t, setting.Value.Set(value))
		}
	}
	f := emptySite(t)
	var lastID model.ID
	rapid.Check(t, func(rt *rapid.T) {
		f.t = rt
		f.settle() // A failed history leaves work behind.
		h := newHistory(rt, f, &lastID)
		for range rapid.IntRange(100, 250).Draw(rt, "steps") {
			h.now++
			h.move()
		}
		h.finish()
	})
}

// history drives the service and the oracle side by side. Each has ids of its own in one database.
type history struct {
	oracle
	rt     *rapid.T
	f      *site
	lastID *model.ID
	users  []model.ID
	// letters holds every event fired, and unsent those that have not arrived yet.
	letters, unsent []letter
	// looks holds what each user's devices have seen, so that they can mark through an old seq.
	looks map[model.ID][]look
}

type letter struct {
	event event.Event
	deed  *deed
}

type look struct {
	seq int64
	at  int
}

func newHistory(rt *rapid.T, f *site, lastID *model.ID) *history {
	h := &history{rt: rt, f: f, lastID: lastID, looks: map[model.ID][]look{}, oracle: oracle{
		people: map[model.ID]*person{}, posts: map[model.ID]*article{}, comments: map[model.ID]*remark{}, likes: map[liking]bool{},
	}}
	for range 4 {
		*lastID++
		id := *lastID
		f.ok(f.PutUser(f.ctx, backend, id, forum.UserInput{Username: model.Some("user" + id.String()), Audiences: model.Some([]string{"staff"})}))
		h.users, h.people[id] = append(h.users, id), &person{
			staff: true, following: map[model.ID]int{}, muted: map[model.ID]bool{}, off: map[model.Type]bool{}, heard: map[news]*hearing{},
		}
	}
	h.now++
	h.publish(h.users[0])
	return h
}

// pick spreads rapid's draws evenly, as it favours small numbers.
func pick[T any](h *history, from []T) T {
	return from[rapid.Uint64().Draw(h.rt, "pick")*0x9E3779B97F4A7C15>>32%uint64(len(from))]
}

func (h *history) flip() bool { return rapid.Bool().Draw(h.rt, "flip") }

// rarely is true one time in four.
func (h *history) rarely() bool { return pick(h, []bool{false, false, false, true}) }

func (h *history) move() {
	moves := slices.Concat(
		slices.Repeat([]func(model.ID){h.like, h.deliver}, 6),
		slices.Repeat([]func(model.ID){h.comment, h.edit, h.follow}, 3),
		[]func(model.ID){h.repeat, h.repeat, h.subscribe, h.subscribe, h.markItem, h.markItem, h.markThrough, h.mute, h.prefer, h.restrict, h.remove},
	)
	if user := pick(h, h.users); !h.people[user].erased {
		pick(h, append(moves, h.publish))(user)
	}
}

// fired pairs what an action fired with what it means, having checked that it fired just that.
func (h *history) fired(d *deed) {
	events := h.f.take()
	if d == nil {
		require.Empty(h.rt, events)
		return
	}
	require.Len(h.rt, events, 1)
	d.at = h.now
	h.post(letter{events[0], d})
}

func (h *history) post(l letter) { h.letters, h.unsent = append(h.letters, l), append(h.unsent, l) }

// postDeletions sends on their events, which mean nothing more: a deletion counts from its commit.
func (h *history) postDeletions() {
	for _, e := range h.f.take() {
		require.Equal(h.rt, event.Delete, e.Topic)
		h.post(letter{event: e})
	}
}

// target picks a post or one of its comments.
func (h *history) target() about {
	a := about{post: pick(h, slices.Sorted(maps.Keys(h.posts)))}
	if len(h.comments) > 0 && h.flip() {
		a.comment = pick(h, slices.Sorted(maps.Keys(h.comments)))
		a.post = h.comments[a.comment].post
	}
	return a
}

// allowed checks that an action was refused if and only if its target is missing for the user.
func (h *history) allowed(user model.ID, a about, err error) bool {
	if h.exists(a) && h.sees(user, a.post) {
		require.NoError(h.rt, err)
		return true
	}
	require.Equal(h.rt, model.NotFound, model.KindOf(err))
	h.fired(nil)
	return false
}

func (h *history) publish(user model.ID) {
	if len(h.posts) > 3 {
		return
	}
	*h.lastID++
	h.f.publish(*h.lastID, user, forum.PostInput{NotifyFollowers: true})
	h.posts[*h.lastID] = &article{author: user, levels: map[model.ID]choice{}}
	h.fired(&deed{news: news{about: about{kind: model.TypePost, post: *h.lastID}, actor: user}})
}

func (h *history) like(user model.ID) {
	a := h.target()
	a.kind = model.TypeLike
	entity := model.EntityPost.Of(a.post)
	if a.comment != 0 {
		entity = model.EntityComment.Of(a.comment)
	}
	liked := !h.likes[liking{a, user}]
	if h.allowed(user, a, failure(h.f.Like(h.f.ctx, as(user), entity, liked))) {
		h.likes[liking{a, user}] = liked
		h.fired(&deed{news: news{about: a, actor: user}, owner: h.author(a), undo: !liked})
	}
}

func (h *history) follow(user model.ID) {
	other := pick(h, h.users)
	if other == user || h.people[other].erased {
		return
	}
	_, undo := h.people[user].following[other]
	if h.people[user].following[other] = h.now; undo {
		delete(h.people[user].following, other)
	}
	h.f.follow(user, other, !undo)
	h.fired(&deed{news: news{about: about{kind: model.TypeFollow}, actor: user}, owner: other, undo: undo})
}

func (h *history) text() (text forum.CommentText, mentions []model.ID) {
	text.Content = "step " + model.ID(h.now).String()
	for _, user := range h.users {
		if h.rarely() && !h.people[user].erased {
			text.Content, mentions = text.Content+" @user"+user.String(), append(mentions, user)
		}
	}
	return text, mentions
}

func (h *history) comment(user model.ID) {
	on := h.target()
	text, mentions := h.text()
	comment, err := h.f.AddComment(h.f.ctx, as(user), on.post, forum.CommentInput{CommentText: text, ParentID: on.comment})
	if !h.allowed(user, on, err) {
		return
	}
	r := &remark{post: on.post, author: user, mentions: mentions}
	if h.comments[comment.ID] = r; on.comment != 0 {
		r.answers = h.author(on)
	}
	h.fired(&deed{news: news{about: about{model.TypeComment, on.post, comment.ID}, actor: user}, owner: r.answers, mentions: mentions})
}

func (h *history) edit(model.ID) {
	a := h.target()
	r := h.comments[a.comment]
	if r == nil || h.people[r.author].erased {
		return
	}
	text, mentions := h.text()
	if h.allowed(r.author, a, failure(h.f.editAs(as(r.author), a.comment, text))) {
		added := slices.DeleteFunc(slices.Clone(mentions), func(id model.ID) bool { return slices.Contains(r.mentions, id) })
		a.kind, r.mentions = model.TypeComment, mentions
		h.fired(&deed{news: news{about: a, actor: r.author, edit: true}, owner: r.answers, mentions: added})
	}
}

func (h *history) remove(user model.ID) {
	switch a := h.target(); {
	case a.comment != 0 && h.exists(a):
		require.NoError(h.rt, h.f.DeleteComment(h.f.ctx, backend, a.comment))
		h.comments[a.comment].deleted = true
	case len(h.posts) > 1 && h.rarely():
		require.NoError(h.rt, h.f.DeletePost(h.f.ctx, backend, a.post))
		h.posts[a.post].deleted = true
	case h.rarely():
		require.NoError(h.rt, h.f.DeleteUser(h.f.ctx, backend, user))
		h.people[user].erased = true
	}
	h.postDeletions()
}

func (h *history) restrict(user model.ID) {
	audience := func(staff bool) string { return map[bool]string{true: "staff"}[staff] }
	if id := h.target().post; h.flip() && !h.posts[id].deleted {
		h.posts[id].private = !h.posts[id].private
		h.f.restrict(id, audience(h.posts[id].private))
		return
	}
	h.people[user].staff = !h.people[user].staff
	h.f.admit(user, strings.Fields(audience(h.people[user].staff))...)
}

func (h *history) subscribe(user model.ID) {
	post, level := h.target().post, pick(h, []model.Level{model.LevelWatch, model.LevelWatch, model.LevelNormal, model.LevelMute})
	err := failure(h.f.Subscribe(h.f.ctx, as(user), post, forum.Subscription{Level: level}))
	if h.allowed(user, about{post: post}, err) && h.choice(user, post).level != level {
		h.posts[post].levels[user] = choice{level, h.now}
	}
}

func (h *history) mute(user model.ID) {
	p, other := h.people[user], pick(h, h.users)
	if other == user || h.people[other].erased {
		return
	}
	p.muted[other] = !p.muted[other]
	h.f.ok(h.f.Mute(h.f.ctx, as(user), other, p.muted[other]))
	for _, e := range p.inbox {
		delete(e.actors, other)
	}
}

func (h *history) prefer(user model.ID) {
	p, t := h.people[user], pick(h, model.BuiltInTypes())
	p.off[t] = !p.off[t]
	h.f.prefer(user, t, inbox.Switches{"inbox": new(!p.off[t])})
}

func (h *history) markItem(user model.ID) {
	h.sweep()
	items, entries := h.compare(user)
	if len(items) == 0 {
		return
	}
	if line := pick(h, slices.Sorted(maps.Keys(items))); h.flip() {
		h.f.ok(h.f.MarkRead(h.f.ctx, as(user), inbox.ReadInput{IDs: []model.ID{items[line]}}))
		entries[line].read = true
	} else {
		require.NoError(h.rt, h.f.Dismiss(h.f.ctx, as(user), items[line]))
		entries[line].gone = true
	}
}

func (h *history) markThrough(user model.ID) {
	h.looks[user] = append(h.looks[user], look{h.f.summary(user).Seq, h.now})
	p, l := h.people[user], pick(h, h.looks[user])
	if h.rarely() {
		h.f.ok(h.f.MarkSeen(h.f.ctx, as(user), inbox.SeenInput{Through: &l.seq}))
		p.seen = max(p.seen, l.at)
		return
	}
	in := inbox.ReadInput{Through: &l.seq}
	if h.flip() {
		in.Type = new(pick(h, model.BuiltInTypes()))
	}
	h.f.ok(h.f.MarkRead(h.f.ctx, as(user), in))
	for _, e := range p.inbox {
		e.read = e.read || e.grew < l.at && (in.Type == nil || *in.Type == e.shownAs)
	}
}

func (h *history) deliver(user model.ID) {
	var batch []letter
	for more := true; more && len(h.unsent) > 0; more = !h.rarely() {
		next := pick(h, h.unsent)
		batch, h.unsent = append(batch, next), slices.DeleteFunc(h.unsent, func(l letter) bool { return l.event.ID == next.event.ID })
	}
	h.arrive(batch)
	h.f.items(user) // The counts are exact at every moment, also before a sweep.
}

func (h *history) repeat(model.ID) {
	h.arrive([]letter{pick(h, h.letters), pick(h, h.letters), pick(h, h.letters)})
}

func (h *history) arrive(batch []letter) {
	var events []event.Event
	for _, l := range batch {
		events = append(events, l.event)
	}
	require.NoError(h.rt, h.f.Receive(h.f.ctx, events))
	for _, l := range slices.SortedFunc(slices.Values(batch), func(a, b letter) int { return a.event.Time.Compare(b.event.Time) }) {
		if l.deed != nil {
			h.receive(l.deed)
		}
	}
}

func (h *history) sweep() {
	h.f.runTasks()
	h.runTasks()
	h.postDeletions()
}

// compare checks a user's inbox against the oracle's, and returns both by outline.
func (h *history) compare(user model.ID) (items map[string]model.ID, entries map[string]*entry) {
	items, entries = map[string]model.ID{}, map[string]*entry{}
	var got, want []string
	var unseen int64
	for _, n := range h.f.items(user) {
		actors := slices.Sorted(slices.Values(h.f.actors(user, n.ID, 2)))
		require.Len(h.rt, actors, int(n.ActorCount))
		line := outline(n.Type, n.PostID, n.CommentID, actors, n.Read)
		got, items[line] = append(got, line), n.ID
	}
	for _, e := range h.people[user].inbox {
		if !e.gone && len(e.actors) > 0 {
			line := outline(e.shownAs, e.post, e.comment, slices.Sorted(maps.Keys(e.actors)), e.read)
			if want, entries[line] = append(want, line), e; !e.read && e.grew > h.people[user].seen {
				unseen++
			}
		}
	}
	require.ElementsMatch(h.rt, want, got, "the inbox of user %d", user)
	require.Equal(h.rt, unseen, h.f.summary(user).Unseen, "the badge of user %d", user)
	return items, entries
}

// finish delivers what is left and compares everything. It then lifts all that kept news out and
// delivers everything again, which must change nothing.
func (h *history) finish() {
	h.now++
	h.arrive(h.unsent)
	h.sweep()
	before := map[model.ID][]inbox.Notification{}
	living := slices.DeleteFunc(slices.Clone(h.users), func(id model.ID) bool { return h.people[id].erased })
	for _, user := range living {
		h.compare(user)
		h.compareCounts(user, living)
		before[user] = h.f.items(user)
		h.f.admit(user, "staff")
		for _, other := range slices.Sorted(maps.Keys(h.people[user].muted)) {
			h.f.ok(h.f.Mute(h.f.ctx, as(user), other, false))
		}
		for t := range h.people[user].off {
			h.f.prefer(user, t, inbox.Switches{"inbox": new(true)})
		}
	}
	for batch := range slices.Chunk(rapid.Permutation(h.letters).Draw(h.rt, "order"), 16) {
		h.arrive(batch)
	}
	h.f.runTasks()
	for _, user := range living {
		require.Equal(h.rt, before[user], h.f.items(user), "the inbox of user %d after a replay", user)
	}
}

func (h *history) compareCounts(user model.ID, living []model.ID) {
	want := forum.User{LikesReceived: h.likeCount(func(a about) bool { return h.author(a) == user })}
	for _, other := range living {
		if _, follows := h.people[other].following[user]; follows {
			want.FollowerCount++
		}
		if _, follows := h.people[user].following[other]; follows {
			want.FollowingCount++
		}
	}
	got := must(h.f.User(h.f.ctx, as(user), user))
	got.Actor = forum.Actor{}
	require.Equal(h.rt, want, got)

	for _, post := range must(h.f.Posts(h.f.ctx, as(user), slices.Sorted(maps.Keys(h.posts)))).Items {
		var comments int64
		for _, r := range h.comments {
			if r.post == post.ID && !r.deleted {
				comments++
			}
		}
		require.Equal(h.rt, comments, post.CommentCount)
		require.Equal(h.rt, h.likeCount(func(a about) bool { return a.post == post.ID && a.comment == 0 }), post.LikeCount)
	}
}
