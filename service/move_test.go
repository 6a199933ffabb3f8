package service_test

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"tidings/model"
	"tidings/service"
	"tidings/service/channel"
	"tidings/service/forum"
	"tidings/service/inbox"
	"tidings/service/transfer"
)

// sqliteSite is newSite on SQLite, even when the other sites are on MySQL.
func sqliteSite(t *testing.T, options ...func(*settings)) *site {
	t.Helper()
	const setting = "TIDINGS_MYSQL_DSN"
	defer t.Setenv(setting, os.Getenv(setting))
	t.Setenv(setting, "")
	return newSite(t, options...)
}

// The users of richSite, besides the four of newSite: one who is erased, and one who is never registered.
const eve, stranger model.ID = 5, 6

// richSite has something of all that a move must carry.
func richSite(t *testing.T) *site {
	t.Helper()
	f := sqliteSite(t, withDeclaredTypes, withWebhooks)
	f.ok(f.PutUser(f.ctx, backend, eve, forum.UserInput{Username: model.Some("eve")}))
	f.follow(bob, ann, true)
	f.follow(eve, ann, true)
	f.admit(bob, "staff")
	f.admit(ann, "staff")
	f.publish(2, ann, forum.PostInput{NotifyFollowers: true, Audience: model.Some("staff")})
	f.publish(3, ann, forum.PostInput{NotifyFollowers: true})
	f.subscribe(cat, 1, model.LevelWatch)
	f.subscribe(bob, 3, model.LevelMute)
	f.prefer(dan, model.TypeLike, inbox.Switches{"inbox": new(false)})
	f.prefer(dan, typeBadge, inbox.Switches{channel.WebhookName: new(false), "inbox": new(true)})
	f.like(bob, firstPost, true)
	f.like(eve, firstPost, true)
	f.settle()
	f.readThrough(ann, f.summary(ann).Seq)

	root := f.say(dan, 0, "hello @bob and @cat")
	reply := f.say(bob, root, "a reply")
	f.say(ann, f.say(eve, 0, "to be a placeholder"), "its reply")
	f.like(cat, model.EntityComment.Of(root), true) // Dan has turned likes off.
	f.like(cat, firstPost, true)
	f.like(dan, firstPost, true)
	f.like(cat, model.EntityComment.Of(reply), true)
	f.follow(dan, ann, true)
	f.ok(f.Announce(f.ctx, backend, inbox.AnnouncementInput{Title: "News", Body: "<b>Read</b>", URL: "/news", All: true}))
	withdrawn := must(f.Announce(f.ctx, backend, inbox.AnnouncementInput{Title: "Wrong", All: true}))
	last := f.say(stranger, 0, "the highest id")
	f.settle()
	f.receive(f.foreign(
		`{"topic":"badge","entityUserId":1,"data":{"badge":"<gold>","big":9007199254740993}}`,
		messageFrom(bob, "message", "你好"), messageFrom(cat, "message", "two"), messageFrom(cat, "unmessage", ""),
		`{"topic":"comment","userId":2,"entityType":1,"entityId":70,"entityUserId":6,"data":{"commentId":1}}`,
		`{"topic":"comment","userId":3,"entityType":1,"entityId":70,"entityUserId":6,"data":{"commentId":2}}`,
		`{"topic":"delete","entityType":2,"entityId":2}`,
		`{"topic":"unlike","userId":4,"entityType":1,"entityId":71,"entityUserId":2}`,
	)...)

	f.subscribe(stranger, 70, model.LevelMute)
	f.edit(dan, root, "hello @cat")
	f.ok(f.PutUser(f.ctx, backend, cat, forum.UserInput{Username: model.Some("kitty")}))
	f.like(cat, model.EntityComment.Of(reply), false)
	f.ok(f.Mute(f.ctx, as(ann), dan, true))
	f.ok(f.Block(f.ctx, as(dan), stranger, true))
	f.admit(bob)
	f.ok(nil, f.Withdraw(f.ctx, backend, withdrawn.ID))
	f.ok(nil, f.DeleteComment(f.ctx, backend, last))
	f.ok(nil, f.DeletePost(f.ctx, backend, 3))
	f.ok(nil, f.DeleteUser(f.ctx, backend, eve))
	f.settle()

	items := f.items(ann)
	f.ok(f.MarkRead(f.ctx, as(ann), inbox.ReadInput{IDs: []model.ID{items[0].ID}}))
	f.ok(f.MarkSeen(f.ctx, as(ann), inbox.SeenInput{Through: &items[2].Seq}))
	f.ok(f.MarkRead(f.ctx, as(ann), inbox.ReadInput{Through: &items[0].Seq, Type: new(typeBadge)}))
	f.ok(nil, f.Dismiss(f.ctx, as(cat), f.items(cat)[0].ID))
	return f
}

// views returns all that the API shows to the users, and to the forum.
func (f *site) views(users, posts []model.ID) map[string]any {
	all := service.Paging{Limit: 100}
	views := map[string]any{"announcements": must(f.Announcements(f.ctx, backend, all)), "users": must(f.Users(f.ctx, backend, users))}
	for _, user := range users {
		caller, name := as(user), "user "+user.String()
		if err := f.CheckCaller(f.ctx, caller); err != nil {
			views[name] = err.Error()
			continue
		}
		items := decoded(f.Notifications(f.ctx, caller, inbox.Filter{}, all))
		views[name+" items"], views[name+" summary"] = items, f.summary(user)
		for _, item := range items.Items {
			views[name+" actors of "+item.ID.String()] = f.actors(user, item.ID, 100)
		}
		visible := must(f.Posts(f.ctx, caller, posts))
		for _, post := range visible.Items {
			views[name+" thread "+post.ID.String()] = f.threadOf(caller, post.ID)
		}
		views[name] = []any{
			visible, must(f.Users(f.ctx, caller, users)), must(f.Preferences(f.ctx, caller)),
			must(f.Mutes(f.ctx, caller, all)), must(f.Blocks(f.ctx, caller, all)),
		}
	}
	return views
}

func (f *site) requireSameViews(other *site, users, posts []model.ID) {
	want, got := f.views(users, posts), other.views(users, posts)
	for name := range want {
		require.Equal(f.t, want[name], got[name], name)
	}
}

var richUsers, richPosts = []model.ID{ann, bob, cat, dan, eve, stranger}, []model.ID{1, 2, 3, 70}

// withOtherTypeNumbers declares the types of withDeclaredTypes in the opposite order.
func withOtherTypeNumbers(opts *settings) {
	withDeclaredTypes(opts)
	opts.types[0], opts.types[1] = opts.types[1], opts.types[0]
}

func TestASiteMovesWithNothingLost(t *testing.T) {
	from, to := richSite(t), emptySite(t, withOtherTypeNumbers, withWebhooks)
	file := from.export()
	for _, part := range []string{
		"counters", "unregistered", "announcement", "tombstone", "subscription", "mute", "block", "preferences", "inbox", "item", "delivery",
		"removedThrough", "seenThrough", "readThrough", "markedRead", "dismissed", "away", "data", "mentionNames", "notifiedMentionIds",
	} {
		require.Contains(t, file, `"`+part+`"`)
	}
	lines := int64(strings.Count(file, "\n"))
	require.Equal(t, transfer.ImportResult{Added: lines}, to.loadAll(file))
	from.requireSameViews(to, richUsers, richPosts)
	to.settle()
	require.Equal(t, file, to.export())
	require.Equal(t, transfer.ImportResult{Present: lines}, to.loadAll(file))

	// What was put away comes back, and what was kept out, taken back or dismissed does not.
	to.fired = from.fired
	for _, f := range []*site{from, to} {
		f.ok(f.Mute(f.ctx, as(ann), dan, false))
		f.prefer(dan, model.TypeLike, inbox.Switches{"inbox": new(true)})
		f.admit(bob, "staff")
		f.runTasks()
	}
	from.requireSameViews(to, richUsers, richPosts)
	to.replay()
	from.requireSameViews(to, richUsers, richPosts)
	assert.Empty(t, to.jobs(channel.WebhookName))
	to.exact()

	assert.Equal(t, from.say(bob, 0, "next"), to.say(bob, 0, "next"))
	news := inbox.AnnouncementInput{Title: "Moved", All: true}
	assert.Equal(t, must(from.Announce(from.ctx, backend, news)), must(to.Announce(to.ctx, backend, news)))
	assert.Equal(t, "user_deleted", codeOf(failure(to.PutUser(to.ctx, backend, eve, forum.UserInput{Username: model.Some("eve")}))))
}

func TestAMoveCanBeStoppedAtEveryCommit(t *testing.T) {
	file := richSite(t).export()
	to := emptySite(t) // It does not declare the types, and keeps their items all the same.
	const stages = 16
	for commits := 1; commits < stages; commits++ {
		to.loadHalf(file, commits)
	}
	to.loadAll(file)
	assert.Equal(t, file, to.export())
}

func TestAMoveFinishesTheSweepsThatWereWaiting(t *testing.T) {
	from, to := richSite(t), emptySite(t, withDeclaredTypes, withWebhooks)
	from.suspend(bob, true)
	from.hidePost(2, true)
	from.ok(nil, from.DeleteComment(from.ctx, backend, 1))
	from.ok(nil, from.DeleteUser(from.ctx, backend, cat))
	from.receive(from.foreign(`{"topic":"delete","entityType":1,"entityId":70}`)...)
	to.loadAll(from.export())
	from.settle()
	from.requireSameViews(to, richUsers, richPosts)
}

func TestAMoveDoesNotMixTwoInboxesOrDeleteAnything(t *testing.T) {
	file := richSite(t).export()
	for name, comments := range map[string]int{"a shorter inbox": 1, "a longer inbox": 30} {
		t.Run(name, func(t *testing.T) {
			to := newSite(t, withDeclaredTypes)
			to.publish(3, ann, forum.PostInput{})
			to.ok(to.Announce(to.ctx, backend, inbox.AnnouncementInput{Title: "Secret", UserIDs: []model.ID{ann}}))
			for range comments {
				to.say(bob, 0, "already here")
			}
			to.settle()
			before := to.items(ann)

			_, rejected := to.load(file)
			to.settle()
			reasons := strings.Join(slices.Collect(maps.Values(rejected)), "\n")
			assert.Contains(t, reasons, "userId 1 has other notifications")
			assert.Contains(t, reasons, "another announcement has the id 1")
			assert.Contains(t, reasons, "entityId 3 is in the database")
			assert.Equal(t, before, to.items(ann))
			for _, item := range to.items(bob) {
				assert.NotContains(t, item.Text, "Secret")
			}
		})
	}
}

// TestRandomHistoriesSurviveAMove moves a site half way through a history, with events still on their way.
func TestRandomHistoriesSurviveAMove(t *testing.T) {
	setRapidDefaults(t)
	rapid.Check(t, func(rt *rapid.T) {
		from, to := sqliteSite(t, withDeclaredTypes), emptySite(t, withOtherTypeNumbers)
		from.t, to.t = rt, rt
		h := newHistory(rt, from, new(model.ID(100)))
		play := func() {
			for range 80 {
				h.now++
				h.move()
			}
		}
		play()
		h.sweep()
		file := from.export()
		to.loadAll(file)
		to.runTasks()
		require.Equal(rt, file, to.export())
		h.f = to
		play()
		h.finish()
	})
}
