package service_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/model"
	"tidings/service"
	"tidings/service/channel"
	"tidings/service/forum"
	"tidings/service/inbox"
)

func TestWhatIsPutAwayReturnsAsItWas(t *testing.T) {
	for name, hide := range map[string]func(f *site, hidden bool){
		"mute":        func(f *site, hidden bool) { f.ok(f.Mute(f.ctx, as(ann), bob, hidden)) },
		"block":       func(f *site, hidden bool) { f.ok(f.Block(f.ctx, as(ann), bob, hidden)) },
		"suspension":  func(f *site, hidden bool) { f.suspend(bob, hidden) },
		"hidden post": func(f *site, hidden bool) { f.hidePost(1, hidden) },
		"audience":    func(f *site, hidden bool) { f.restrict(1, map[bool]string{true: "staff"}[hidden]) },
	} {
		t.Run(name, func(t *testing.T) {
			f := newSite(t, withWebhooks)
			f.say(bob, 0, "read")
			f.settle()
			f.readThrough(ann, 1)
			f.like(bob, firstPost, true)
			f.follow(cat, ann, true)
			f.settle()
			before, summary, alerts := f.items(ann), f.summary(ann), len(f.jobs(channel.WebhookName))

			hide(f, true)
			f.receive(f.foreign(`{"topic":"comment","userId":2,"entityType":1,"entityId":1,"entityUserId":1}`)...)
			f.settle()
			f.expect(ann, "follow by [3]")
			f.exact()

			hide(f, false)
			f.settle()
			f.replay()
			assert.Equal(t, before, f.items(ann))
			assert.Equal(t, summary, f.summary(ann))
			assert.Len(t, f.jobs(channel.WebhookName), alerts)
			f.exact()
		})
	}
}

func TestEveryReasonToHideMustGo(t *testing.T) {
	f := newSite(t)
	comment := f.say(bob, 0, "hello")
	f.settle()
	reasons := []func(hidden bool){
		func(hidden bool) { f.ok(f.Mute(f.ctx, as(ann), bob, hidden)) },
		func(hidden bool) { f.hidePost(1, hidden) },
		func(hidden bool) { f.ok(f.Block(f.ctx, as(ann), bob, hidden)) },
		func(hidden bool) { f.setState(comment, map[bool]model.CommentState{true: model.CommentHidden}[hidden]) },
		func(hidden bool) { f.suspend(bob, hidden) },
	}
	for _, hide := range reasons {
		hide(true)
	}
	for _, hide := range reasons {
		f.settle()
		f.expect(ann)
		hide(false)
	}
	f.settle()
	f.expect(ann, "comment p1 c1 by [2]")
}

func TestSuspendingAProlificUserReachesEveryInbox(t *testing.T) {
	f := newSite(t)
	f.atOnce(600, func(user model.ID) error { return failure(f.Follow(f.ctx, as(user), bob, true)) })
	f.publish(2, bob, forum.PostInput{NotifyFollowers: true})
	f.settle()
	const shown = "notifications WHERE actor_id = 2 AND hidden = 0"
	require.Equal(t, 600, f.count(shown))

	f.suspend(bob, true)
	f.publish(3, bob, forum.PostInput{NotifyFollowers: true})
	f.settle()
	assert.Zero(t, f.count(shown))

	f.suspend(bob, false)
	f.settle()
	assert.Equal(t, 600, f.count(shown), "the post that came meanwhile stays out")
	f.exact()
}

func TestABlockedUserCannotCommentReplyOrFollow(t *testing.T) {
	f := newSite(t)
	f.publish(2, cat, forum.PostInput{})
	comment := func(user, post, parent model.ID) (forum.Comment, error) {
		return f.AddComment(f.ctx, as(user), post, forum.CommentInput{CommentText: forum.CommentText{Content: "hi"}, ParentID: parent})
	}
	hers := must(comment(ann, 2, 0)).ID
	f.ok(f.Block(f.ctx, as(ann), bob, true))
	assert.Equal(t, "blocked", codeOf(failure(comment(bob, 1, 0))))
	assert.Equal(t, "blocked", codeOf(failure(comment(bob, 2, hers))))
	assert.Equal(t, "blocked", codeOf(failure(f.Follow(f.ctx, as(bob), ann, true))))
	f.ok(comment(bob, 2, 0))
	assert.Equal(t, []model.ID{bob}, idsOf(must(f.Blocks(f.ctx, as(ann), service.Paging{Limit: 20})).Items))

	f.ok(f.Block(f.ctx, as(ann), bob, false))
	f.ok(comment(bob, 2, hers))
}

func TestAMentionThatIsEditedOutGoes(t *testing.T) {
	f := newSite(t)
	comment := f.say(bob, 0, "@ann @cat")
	f.settle()
	f.edit(bob, comment, "never mind")
	f.settle()
	f.expect(cat)
	f.expect(ann, "comment p1 c1 by [2]")

	for range 3 {
		f.edit(bob, comment, "never mind")
		f.settle()
		f.edit(bob, comment, "@ann @cat")
		f.settle()
	}
	f.expect(cat, "mention p1 c1 by [2]")
	f.expect(ann, "mention p1 c1 by [2]")
	assert.Equal(t, [2]int64{1, 2}, [2]int64{f.summary(cat).Seq, f.summary(ann).Seq}, "editing a name in and out does not keep alerting")
}

func TestAMentionThatIsEditedOutIsNoCommentForWhoeverTurnedThoseOff(t *testing.T) {
	f := newSite(t)
	f.prefer(ann, model.TypeComment, inbox.Switches{"inbox": new(false)})
	comment := f.say(bob, 0, "@ann")
	f.settle()
	f.expect(ann, "mention p1 c1 by [2]")
	f.edit(bob, comment, "never mind")
	f.settle()
	f.expect(ann)
}

func TestABlockEndsTheBlockedUsersFollow(t *testing.T) {
	f := newSite(t)
	f.follow(bob, ann, true)
	f.follow(ann, bob, true)
	f.ok(f.Block(f.ctx, as(ann), bob, true))
	f.settle()
	f.publish(2, ann, forum.PostInput{NotifyFollowers: true})
	f.settle()
	f.expect(bob, "follow by [1]")
	shown := must(f.User(f.ctx, backend, ann))
	assert.Equal(t, [2]int64{0, 1}, [2]int64{shown.FollowerCount, shown.FollowingCount})
	f.exact()
}

func TestAnAuthorWhoIsNotRegisteredCanBeSuspended(t *testing.T) {
	f := newSite(t)
	f.say(stranger, 0, "spam")
	f.settle()
	f.suspend(stranger, true)
	f.settle()
	f.expect(ann)
	assert.Equal(t, model.Forbidden, model.KindOf(failure(f.Like(f.ctx, as(stranger), firstPost, true))))
	assert.Equal(t, model.NotFound, model.KindOf(failure(f.User(f.ctx, backend, stranger))), "they are still not registered")
	f.exact()

	moved := emptySite(t)
	moved.loadAll(f.export())
	moved.settle()
	moved.expect(ann)
	moved.suspend(stranger, false)
	moved.settle()
	moved.expect(ann, "comment p1 c1 by [6]")
}
