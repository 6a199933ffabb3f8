package service_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"tidings/event"
	"tidings/internal/task"
	"tidings/model"
	"tidings/service"
	"tidings/service/forum"
	"tidings/service/inbox"
)

// TestInboxesMatchTheOracle plays random histories, with events delayed, shuffled and repeated. Set
// RAPID_SEED, or RAPID_CHECKS for more of them.
func TestInboxesMatchTheOracle(t *testing.T) {
	setRapidDefaults(t)
	f := emptySite(t, withDeclaredTypes)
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

func setRapidDefaults(t *testing.T) {
	t.Helper()
	for name, value := range map[string]string{"seed": "1", "checks": "10", "nofailfile": "true"} {
		if setting := flag.Lookup("rapid." + name); setting.Value.String() == setting.DefValue && os.Getenv("RAPID_"+strings.ToUpper(name)) == "" {
			require.NoError(t, setting.Value.Set(value))
		}
	}
}

// history drives the service and the oracle side by side. Each has ids of its own in one database.
type history struct {
	oracle
	rt     *rapid.T
	f      *site
	lastID *model.ID
	users  []model.ID
	// events holds every event fired, and unsent those that have not arrived yet.
	events, unsent []firedEvent
	// snapshots holds what each user's devices have seen, so that they can mark through an old seq.
	snapshots map[model.ID][]snapshot
}

type firedEvent struct {
	event    event.Event
	activity *activity
}

type snapshot struct {
	seq int64
	at  int
}

func newHistory(rt *rapid.T, f *site, lastID *model.ID) *history {
	h := &history{rt: rt, f: f, lastID: lastID, snapshots: map[model.ID][]snapshot{}, oracle: oracle{
		people: map[model.ID]*person{}, posts: map[model.ID]*plainPost{}, comments: map[model.ID]*plainComment{}, likes: map[likeKey]bool{},
	}}
	for range 4 {
		*lastID++
		id := *lastID
		f.ok(f.PutUser(f.ctx, backend, id, forum.UserInput{Username: model.Some("user" + id.String()), Audiences: model.Some([]string{"staff"})}))
		h.users, h.people[id] = append(h.users, id), &person{
			staff: true, following: map[model.ID]int{}, muted: map[model.ID]bool{}, blocked: map[model.ID]bool{},
			readThrough: map[model.Type]int{}, off: map[model.Type]bool{}, delivered: map[activityKey]*delivery{},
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
		slices.Repeat([]func(model.ID){h.comment, h.edit, h.follow, h.message}, 3),
		[]func(model.ID){h.repeat, h.repeat, h.subscribe, h.subscribe, h.markItem, h.markItem, h.markThrough, h.mute, h.prefer, h.restrict, h.remove},
		[]func(model.ID){h.badge, h.badge, h.moderate, h.moderate, h.block, h.suspend, h.hidePost},
	)
	if user := pick(h, h.users); !h.people[user].erased {
		pick(h, append(moves, h.publish))(user)
	}
}

// fired pairs what an action fired with what it means, having checked that it fired just that.
func (h *history) fired(d *activity) {
	events := slices.DeleteFunc(h.f.take(), func(e event.Event) bool { return e.Topic == event.Review })
	if d == nil {
		require.Empty(h.rt, events)
		return
	}
	require.Len(h.rt, events, 1)
	d.at = h.now
	h.post(firedEvent{events[0], d})
}

func (h *history) post(l firedEvent) { h.events, h.unsent = append(h.events, l), append(h.unsent, l) }

// postDeletions sends on their events, which mean nothing more: a deletion counts from its commit.
func (h *history) postDeletions() {
	for _, e := range h.f.take() {
		require.Equal(h.rt, event.Delete, e.Topic)
		h.post(firedEvent{event: e})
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

// allowed checks that an action was refused if and only if its target is missing for the user, or it is
// forbidden to them.
func (h *history) allowed(user model.ID, a about, forbidden bool, err error) bool {
	switch {
	case !h.sees(user, a.post):
		require.Equal(h.rt, model.NotFound, model.KindOf(err))
	case !h.exists(a) || forbidden:
		require.Contains(h.rt, []model.ErrorKind{model.NotFound, model.Forbidden}, model.KindOf(err))
	default:
		require.NoError(h.rt, err)
		return true
	}
	h.fired(nil)
	return false
}

func (h *history) publish(user model.ID) {
	if len(h.posts) > 3 {
		return
	}
	*h.lastID++
	h.f.publish(*h.lastID, user, forum.PostInput{NotifyFollowers: true})
	h.posts[*h.lastID] = &plainPost{author: user, levels: map[model.ID]subscription{}}
	h.fired(&activity{activityKey: activityKey{about: about{kind: model.TypePost, post: *h.lastID}, actor: user}})
}

func (h *history) like(user model.ID) {
	a := h.target()
	a.kind = model.TypeLike
	entity := model.EntityPost.Of(a.post)
	if a.comment != 0 {
		entity = model.EntityComment.Of(a.comment)
	}
	liked := !h.likes[likeKey{a, user}]
	if h.allowed(user, a, !h.shows(user, a) || liked && h.people[user].suspended, failure(h.f.Like(h.f.ctx, as(user), entity, liked))) {
		h.likes[likeKey{a, user}] = liked
		h.fired(&activity{activityKey: activityKey{about: a, actor: user}, owner: h.author(a), undo: !liked})
	}
}

func (h *history) follow(user model.ID) {
	other := pick(h, h.users)
	if other == user || h.people[other].erased {
		return
	}
	_, undo := h.people[user].following[other]
	forbidden := !undo && (h.people[user].suspended || h.people[other].blocked[user])
	if !h.allowed(user, about{}, forbidden, failure(h.f.Follow(h.f.ctx, as(user), other, !undo))) {
		return
	}
	if h.people[user].following[other] = h.now; undo {
		delete(h.people[user].following, other)
	}
	h.fired(&activity{activityKey: activityKey{about: about{kind: model.TypeFollow}, actor: user}, owner: other, undo: undo})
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
	in, state := forum.CommentInput{CommentText: text, ParentID: on.comment}, model.CommentVisible
	if h.rarely() {
		state = model.CommentPending
	}
	in.State = &state
	comment, err := h.f.AddComment(h.f.ctx, service.Caller{Backend: true, UserID: user}, on.post, in)
	blockedBy := func(id model.ID) bool { return h.people[id].blocked[user] }
	forbidden := !h.shows(user, on) || h.people[user].suspended || blockedBy(h.posts[on.post].author) || blockedBy(h.author(on))
	if !h.allowed(user, on, forbidden, err) {
		return
	}
	r := &plainComment{post: on.post, author: user, mentions: mentions, state: state}
	if h.comments[comment.ID] = r; on.comment != 0 {
		r.answers = h.author(on)
	}
	h.announce(comment.ID, r.mentions)
}

// announce expects a visible comment's event: its own the first time, and after that an edit's.
func (h *history) announce(id model.ID, mentions []model.ID) {
	r := h.comments[id]
	if r.state != model.CommentVisible || r.announced && !r.edited {
		h.fired(nil)
		return
	}
	key := activityKey{about: about{kind: model.TypeComment, post: r.post, comment: id}, actor: r.author, edit: r.announced}
	r.announced, r.told = true, append(r.told, mentions...)
	h.fired(&activity{activityKey: key, owner: r.answers, mentions: mentions})
}

func without(ids, others []model.ID) []model.ID {
	return slices.DeleteFunc(slices.Clone(ids), func(id model.ID) bool { return slices.Contains(others, id) })
}

func (h *history) edit(model.ID) {
	a := h.target()
	r := h.comments[a.comment]
	if r == nil || h.people[r.author].erased {
		return
	}
	text, mentions := h.text()
	blockedBy := func(id model.ID) bool { return id != 0 && h.people[id].blocked[r.author] }
	forbidden := h.people[r.author].suspended || blockedBy(h.posts[r.post].author) || blockedBy(r.answers)
	if h.allowed(r.author, a, forbidden, failure(h.f.editAs(as(r.author), a.comment, text))) {
		added := without(mentions, r.mentions)
		r.mentions, r.edited = mentions, true
		h.announce(a.comment, added)
	}
}

// moderate hides a visible comment, and approves or restores any other.
func (h *history) moderate(model.ID) {
	a := h.target()
	if a.comment == 0 || !h.exists(a) {
		return
	}
	r := h.comments[a.comment]
	if r.state == model.CommentVisible {
		r.state = model.CommentHidden
	} else {
		r.state = model.CommentVisible
	}
	h.f.setState(a.comment, r.state)
	h.announce(a.comment, without(r.mentions, r.told))
}

func (h *history) suspend(user model.ID) {
	if p := h.people[user]; p.suspended || h.rarely() {
		p.suspended = !p.suspended
		h.f.suspend(user, p.suspended)
	}
}

func (h *history) hidePost(model.ID) {
	id := h.target().post
	if p := h.posts[id]; !p.deleted && (p.hidden || h.rarely()) {
		p.hidden = !p.hidden
		h.f.hidePost(id, p.hidden)
	}
}

func (h *history) block(user model.ID) {
	p, other := h.people[user], pick(h, h.users)
	if other != user && !h.people[other].erased && (p.blocked[other] || h.flip()) {
		p.blocked[other] = !p.blocked[other]
		h.f.ok(h.f.Block(h.f.ctx, as(user), other, p.blocked[other]))
		if p.blocked[other] {
			h.endFollow(other, user)
		}
	}
}

// endFollow runs the task that a block has queued, and no other.
func (h *history) endFollow(follower, followee model.ID) {
	for _, job := range h.f.jobs(task.SweepQueue) {
		if strings.HasPrefix(job.Origin, "end-follow/") {
			h.f.ok(nil, h.f.tasks.Run(h.f.ctx, job))
			h.f.finish(job)
		}
	}
	if _, follows := h.people[follower].following[followee]; !follows {
		h.fired(nil)
		return
	}
	delete(h.people[follower].following, followee)
	h.fired(&activity{activityKey: activityKey{about: about{kind: model.TypeFollow}, actor: follower}, owner: followee, undo: true})
}

// badge sends an event of a declared type that is not grouped, with or without an actor and a post.
func (h *history) badge(user model.ID) {
	d := &activity{activityKey: activityKey{about: about{kind: typeBadge, badge: h.now}}, owner: user}
	if h.flip() {
		d.actor, d.post = pick(h, h.users), h.target().post
	}
	data := event.Data{}
	data.SetID("badge", int64(h.now))
	data.SetID(event.PostID, int64(d.post))
	h.f.ok(h.f.Fire(h.f.ctx, backend, []event.Event{{Topic: "badge", UserID: int64(d.actor), EntityUserID: int64(user), Data: data}}))
	h.fired(d)
}

// message sends an event of a declared type that is grouped, or its undo.
func (h *history) message(user model.ID) {
	d := &activity{activityKey: activityKey{about: about{kind: typeMessage, post: h.target().post}, actor: user}, owner: pick(h, h.users), undo: h.rarely()}
	e := event.Event{Topic: "message", UserID: int64(user), EntityType: event.EntityPost, EntityID: int64(d.post), EntityUserID: int64(d.owner)}
	if d.undo {
		e.Topic = "unmessage"
	}
	h.f.ok(h.f.Fire(h.f.ctx, backend, []event.Event{e}))
	h.fired(d)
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
	if h.allowed(user, about{post: post}, false, err) && h.subscription(user, post).level != level {
		h.posts[post].levels[user] = subscription{level, h.now}
	}
}

func (h *history) mute(user model.ID) {
	p, other := h.people[user], pick(h, h.users)
	if other == user || h.people[other].erased {
		return
	}
	p.muted[other] = !p.muted[other]
	h.f.ok(h.f.Mute(h.f.ctx, as(user), other, p.muted[other]))
}

func (h *history) prefer(user model.ID) {
	p, t := h.people[user], pick(h, append(model.BuiltInTypes(), typeBadge, typeMessage))
	p.off[t] = !p.off[t]
	h.f.prefer(user, t, inbox.Switches{"inbox": new(!p.off[t])})
}

func (h *history) markItem(user model.ID) {
	h.sweep()
	items, modelled := h.compare(user)
	if len(items) == 0 {
		return
	}
	if line := pick(h, slices.Sorted(maps.Keys(items))); h.flip() {
		h.f.ok(h.f.MarkRead(h.f.ctx, as(user), inbox.ReadInput{IDs: []model.ID{items[line]}}))
		modelled[line].read = true
	} else {
		require.NoError(h.rt, h.f.Dismiss(h.f.ctx, as(user), items[line]))
		modelled[line].gone = true
	}
}

func (h *history) markThrough(user model.ID) {
	h.snapshots[user] = append(h.snapshots[user], snapshot{h.f.summary(user).Seq, h.now})
	p, l := h.people[user], pick(h, h.snapshots[user])
	if h.rarely() {
		h.f.ok(h.f.MarkSeen(h.f.ctx, as(user), inbox.SeenInput{Through: &l.seq}))
		p.seen = max(p.seen, l.at)
		return
	}
	in := inbox.ReadInput{Through: &l.seq}
	if h.flip() {
		in.Type = new(pick(h, append(model.BuiltInTypes(), typeBadge, typeMessage)))
	}
	h.f.ok(h.f.MarkRead(h.f.ctx, as(user), in))
	for _, t := range model.BuiltInTypes() {
		if in.Type == nil || *in.Type == t {
			p.readThrough[t] = max(p.readThrough[t], l.at)
		}
	}
	for _, e := range p.inbox {
		e.read = e.read || e.grew < l.at && (in.Type == nil || *in.Type == e.shownAs)
	}
}

func (h *history) deliver(user model.ID) {
	var batch []firedEvent
	for more := true; more && len(h.unsent) > 0; more = !h.rarely() {
		next := pick(h, h.unsent)
		batch, h.unsent = append(batch, next), slices.DeleteFunc(h.unsent, func(l firedEvent) bool { return l.event.ID == next.event.ID })
	}
	h.arrive(batch)
	h.f.items(user) // The counts are exact at every moment, also before a sweep.
}

func (h *history) repeat(model.ID) {
	h.arrive([]firedEvent{pick(h, h.events), pick(h, h.events), pick(h, h.events)})
}

func (h *history) arrive(batch []firedEvent) {
	var events []event.Event
	for _, l := range batch {
		events = append(events, l.event)
	}
	require.NoError(h.rt, h.f.Receive(h.f.ctx, events))
	for _, l := range slices.SortedFunc(slices.Values(batch), func(a, b firedEvent) int { return a.event.Time.Compare(b.event.Time) }) {
		if l.activity != nil {
			h.receive(l.activity)
		}
	}
}

func (h *history) sweep() {
	h.f.runTasks()
	h.runTasks()
	h.postDeletions()
}

// compare checks a user's inbox against the oracle's, and returns both by outline.
func (h *history) compare(user model.ID) (items map[string]model.ID, modelled map[string]*plainItem) {
	items, modelled = map[string]model.ID{}, map[string]*plainItem{}
	var got, want []string
	var unseen int64
	for _, n := range h.f.items(user) {
		actors := slices.Sorted(slices.Values(h.f.actors(user, n.ID, 2)))
		require.Len(h.rt, actors, int(n.ActorCount))
		line := outline(n.Type, n.PostID, n.CommentID, actors, n.Read) + fmt.Sprint(" #", n.Data.ID("badge"))
		got, items[line] = append(got, line), n.ID
	}
	for _, e := range h.people[user].inbox {
		if actors := h.shownActors(user, e); len(actors) > 0 {
			line := outline(e.shownAs, e.post, e.comment, without(actors, []model.ID{0}), e.read) + fmt.Sprint(" #", e.badge)
			if want, modelled[line] = append(want, line), e; !e.read && e.grew > h.people[user].seen {
				unseen++
			}
		}
	}
	require.ElementsMatch(h.rt, want, got, "the inbox of user %d", user)
	require.Equal(h.rt, unseen, h.f.summary(user).Unseen, "the badge of user %d", user)
	return items, modelled
}

// finish delivers what is left and compares everything. It then lifts every reason to hide, and compares
// what has returned. Delivering everything again must then change nothing.
func (h *history) finish() {
	h.now++
	h.arrive(h.unsent)
	h.sweep()
	living := slices.DeleteFunc(slices.Clone(h.users), func(id model.ID) bool { return h.people[id].erased })
	for _, user := range living {
		h.compare(user)
		h.compareCounts(user, living)
	}

	for id, post := range h.posts {
		if post.hidden = false; !post.deleted {
			h.f.hidePost(id, false)
		}
	}
	for _, user := range living {
		p := h.people[user]
		h.f.admit(user, "staff")
		h.f.suspend(user, false)
		for _, other := range without(h.users, []model.ID{user}) {
			h.f.ok(h.f.Mute(h.f.ctx, as(user), other, false))
			h.f.ok(h.f.Block(h.f.ctx, as(user), other, false))
		}
		for t := range p.off {
			h.f.prefer(user, t, inbox.Switches{"inbox": new(true)})
		}
		p.staff, p.suspended, p.muted, p.blocked, p.off = true, false, nil, nil, nil
	}
	h.sweep()
	before := map[model.ID][]inbox.Notification{}
	for _, user := range living {
		h.compare(user)
		before[user] = h.f.items(user)
	}
	require.Empty(h.rt, must(h.f.Check(h.f.ctx, false)).Drift)

	for batch := range slices.Chunk(rapid.Permutation(h.events).Draw(h.rt, "order"), 16) {
		h.arrive(batch)
	}
	h.f.runTasks()
	for _, user := range living {
		require.Equal(h.rt, before[user], h.f.items(user), "the inbox of user %d after a replay", user)
	}
}

func (h *history) compareCounts(user model.ID, living []model.ID) {
	want := forum.User{LikesReceived: h.likeCount(func(a about) bool {
		return h.author(a) == user && (a.comment == 0 || h.comments[a.comment].state == model.CommentVisible)
	})}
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
			if r.post == post.ID && !r.deleted && r.state == model.CommentVisible {
				comments++
			}
		}
		require.Equal(h.rt, comments, post.CommentCount)
		require.Equal(h.rt, h.likeCount(func(a about) bool { return a.post == post.ID && a.comment == 0 }), post.LikeCount)
	}
}
