package service_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"tidings/internal/task"
	"tidings/internal/testenv"
	"tidings/model"
	"tidings/service/forum"
	"tidings/service/inbox"
)

// many is more users than one step of a task takes.
const many = 620

const visible = "notifications WHERE hidden = 0"

func (f *site) register(n int) {
	f.atOnce(n, func(user model.ID) error {
		return failure(f.PutUser(f.ctx, backend, user, forum.UserInput{Username: model.Some("user" + user.String())}))
	})
}

func (f *site) watchers(n int) {
	f.atOnce(n, func(user model.ID) error {
		return failure(f.Subscribe(f.ctx, as(user), 1, forum.Subscription{Level: model.LevelWatch}))
	})
}

func (f *site) announce(n int) model.ID {
	in := inbox.AnnouncementInput{Title: "Maintenance"}
	for i := range n {
		in.UserIDs = append(in.UserIDs, model.ID(1001+i))
	}
	return must(f.Announce(f.ctx, backend, in)).ID
}

func (f *site) progress(id model.ID) []any {
	a := must(f.Announcement(f.ctx, backend, id))
	return []any{int(a.Stored), int(a.Total), a.Done}
}

func TestAnAnnouncementToAListResumesAndShowsProgress(t *testing.T) {
	f := emptySite(t)
	id := f.announce(many)
	assert.Equal(t, []any{0, many, false}, f.progress(id))
	f.step(task.FanoutQueue)
	assert.Equal(t, []any{500, many, false}, f.progress(id))
	f.settle()
	assert.Equal(t, []any{many, many, true}, f.progress(id))
	assert.Equal(t, many, f.count("inboxes WHERE seq = 1"))
	assert.Equal(t, many, f.count("notifications"))
}

func TestAnAnnouncementToAllReachesThoseRegisteredBeforeIt(t *testing.T) {
	f := newSite(t)
	f.like(99, firstPost, true)
	f.follow(99, ann, true)
	f.prefer(bob, model.TypeAnnouncement, inbox.Switches{"inbox": new(false)})
	id := must(f.Announce(f.ctx, backend, inbox.AnnouncementInput{Title: "Hello", Body: "to all", URL: "/news", All: true})).ID
	f.register(1)
	require.NoError(t, f.DeleteUser(f.ctx, backend, cat))
	f.settle()

	assert.Equal(t, []any{2, 4, true}, f.progress(id))
	for _, user := range []model.ID{bob, 99, 1001} {
		f.expect(user)
	}
	f.expect(dan, "announcement")
	item := f.items(dan)[0]
	assert.Equal(t, []string{"Hello", "to all", "/news"}, []string{item.Text, string(item.Excerpt), string(item.URL)})
}

func TestWithdrawingInTheMiddleLeavesNone(t *testing.T) {
	f := emptySite(t)
	id := f.announce(many)
	f.step(task.FanoutQueue)
	require.NoError(t, f.Withdraw(f.ctx, backend, id))
	f.settle()
	assert.Equal(t, 500, f.count("notifications"), "the send stopped")
	assert.Zero(t, f.count(visible))
	f.expect(1001)
	assert.Equal(t, model.NotFound, model.KindOf(failure(f.Announcement(f.ctx, backend, id))))
}

func TestAPostReachesTheFollowersWhoMayAndWantToHear(t *testing.T) {
	f := newSite(t)
	f.atOnce(many, func(user model.ID) error { return failure(f.Follow(f.ctx, as(user), ann, true)) })
	const muter, quiet, leaver, late = 1001, 1002, 1000 + many, 2000
	f.ok(f.Mute(f.ctx, as(muter), ann, true))
	f.prefer(quiet, model.TypePost, inbox.Switches{"inbox": new(false)})
	f.admit(bob, "staff")
	f.follow(bob, ann, true)
	f.settle()

	f.publish(2, ann, forum.PostInput{NotifyFollowers: true})
	f.follow(late, ann, true)
	f.receive(f.take()...)
	f.step(task.FanoutQueue)
	f.follow(leaver, ann, false)
	f.publish(2, ann, forum.PostInput{NotifyFollowers: true})
	f.publish(3, ann, forum.PostInput{NotifyFollowers: true, Audience: model.Some("staff")})
	f.publish(4, ann, forum.PostInput{})
	f.settle()

	assert.Equal(t, many+1-3, f.count(visible+" AND post_id = 2"))
	assert.Equal(t, 1, f.count(visible+" AND post_id > 2"))
	f.expect(bob, "post p3 by [1]", "post p2 by [1]")
	for _, user := range []model.ID{muter, quiet, leaver, late} {
		f.expect(user)
	}
}

func TestACommentReachesManyWatchersOnceEach(t *testing.T) {
	f := newSite(t)
	parent := f.say(1001, 0, "first")
	f.watchers(many)
	f.say(1002, parent, "a reply")
	f.subscribe(1003, 1, model.LevelMute)
	f.subscribe(bob, 1, model.LevelWatch)
	f.settle()
	f.replay()

	assert.Equal(t, many+1-2, f.count("notifications WHERE comment_id = 2"))
	f.expect(1001, "reply p1 c2 by [1002]")
	f.expect(1000+many, "comment p1 c2 by [1002]")
	for _, user := range []model.ID{1002, 1003, bob} {
		f.expect(user)
	}
}

// A delivery reads the count before the watchers, and any number may join between the two.
func TestWatchersBeyondTheCountAreAllTold(t *testing.T) {
	f := newSite(t)
	f.watchers(120)
	f.say(ann, 0, "hello")
	f.ok(f.db.ExecContext(f.ctx, "UPDATE posts SET watcher_count = 1"))
	f.settle()
	assert.Equal(t, 120, f.count(visible))
}

func TestAFanOutKeepsToItsRate(t *testing.T) {
	const perSecond, step = 50, 5
	f := emptySite(t, func(opts *settings) { opts.inbox.FanoutRate = perSecond })
	f.announce(many)
	job := f.jobs(task.FanoutQueue)[0]

	start := time.Now()
	ctx, stop := context.WithCancel(f.ctx)
	ended := make(chan error, 1)
	go func() { ended <- f.tasks.Run(ctx, job) }()
	testenv.Await(t, "some steps", func() bool { return f.count("notifications") >= 5*step })
	stop()
	require.Error(t, testenv.Receive(t, ended))
	assert.LessOrEqual(t, float64(f.count("notifications")), perSecond*time.Since(start).Seconds()+2*step)
}

func TestARemovalThatRacesAFanOutLeavesNone(t *testing.T) {
	removals := map[string]func(f *site, comment model.ID) error{
		"comment deleted": func(f *site, comment model.ID) error { return f.DeleteComment(f.ctx, backend, comment) },
		"post deleted":    func(f *site, _ model.ID) error { return f.DeletePost(f.ctx, backend, 1) },
		"author erased":   func(f *site, _ model.ID) error { return f.DeleteUser(f.ctx, backend, ann) },
		"post made private": func(f *site, _ model.ID) error {
			return failure(f.PutPost(f.ctx, backend, 1, forum.PostInput{Audience: model.Some("staff")}))
		},
	}
	for name, remove := range removals {
		t.Run(name, func(t *testing.T) {
			f := newSite(t)
			f.watchers(many)
			comment := f.say(ann, 0, "hello")
			f.receive(f.take()...)
			job := f.jobs(task.FanoutQueue)[0]

			// On MySQL the removal and its sweep start while the first step is still uncommitted.
			var sending errgroup.Group
			sending.Go(func() error { return f.tasks.Run(f.ctx, job) })
			require.NoError(t, remove(f, comment))
			for _, sweep := range f.jobs(task.SweepQueue) {
				require.NoError(t, f.tasks.Run(f.ctx, sweep))
				f.finish(sweep)
			}
			require.NoError(t, sending.Wait())
			assert.Zero(t, f.count(visible))
			f.expect(1001)
		})
	}
}
