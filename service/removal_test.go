package service_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/internal/task"
	"tidings/model"
	"tidings/service"
	"tidings/service/channel"
	"tidings/service/forum"
	"tidings/service/inbox"
)

func TestACommentAndItsDeletionLeaveNothingInEitherOrder(t *testing.T) {
	for _, order := range []string{"delivered first", "deleted first", "deletion delivered first"} {
		t.Run(order, func(t *testing.T) {
			f := newSite(t)
			comment := f.say(bob, 0, "oops, @cat")
			f.like(dan, model.EntityComment.Of(comment), true)
			if order == "delivered first" {
				f.settle()
				f.expect(bob, "like p1 c1 by [4]")
			}
			require.NoError(t, f.DeleteComment(f.ctx, as(bob), comment))
			if order == "deletion delivered first" {
				f.take()
				f.replay()
			}
			f.settle()
			f.replay()
			for _, user := range []model.ID{ann, bob, cat} {
				f.expect(user)
			}
			assert.Zero(t, must(f.Post(f.ctx, backend, 1)).CommentCount)
			assert.Zero(t, must(f.User(f.ctx, backend, bob)).LikesReceived)
		})
	}
}

func TestDeletingAPostRemovesAllThatIsAboutIt(t *testing.T) {
	f := newSite(t)
	f.subscribe(dan, 1, model.LevelWatch)
	comment := f.say(bob, 0, "hello")
	f.like(cat, model.EntityComment.Of(comment), true)
	f.like(cat, firstPost, true)
	f.follow(cat, ann, true)
	f.settle()
	f.say(cat, comment, "still on its way")

	require.NoError(t, f.DeletePost(f.ctx, backend, 1))
	f.settle()
	f.replay()
	f.expect(ann, "follow by [3]")
	f.expect(bob)
	f.expect(dan)
	for _, rows := range []string{"posts", "comments", "likes", "subscriptions", "users WHERE likes_received <> 0"} {
		assert.Zero(t, f.count(rows), rows)
	}
}

func TestAnOutsiderHearsNothingOfAPrivatePost(t *testing.T) {
	f := newSite(t, withWebhooks)
	f.subscribe(dan, 1, model.LevelWatch)
	f.admit(bob, "staff")
	f.admit(cat, "guests")
	f.restrict(1, "staff")
	f.edit(bob, f.say(bob, 0, "a secret for @cat"), "a secret for @cat and @dan")
	f.like(bob, firstPost, true)
	f.settle()
	assert.Zero(t, f.count("notifications"))
	assert.Empty(t, f.jobs(channel.WebhookName))
	assert.Zero(t, f.count("inboxes WHERE seq > 0 OR version > 0"), "not even a stream stirs")

	f.restrict(1, "")
	f.replay()
	assert.Zero(t, f.count("notifications"))
}

func TestAPostsItemsGoAndReturnWithAccess(t *testing.T) {
	for name, lose := range map[string]func(f *site){
		"the user leaves the audience": func(f *site) { f.admit(cat, "board") },
		"the post changes audience":    func(f *site) { f.restrict(1, "owners") },
	} {
		t.Run(name, func(t *testing.T) {
			f := newSite(t, withWebhooks)
			f.admit(bob, "staff", "owners")
			f.admit(cat, "staff", "board")
			f.admit(dan, "staff", "owners")
			f.restrict(1, "staff")
			f.follow(bob, cat, true)
			f.say(bob, 0, "a secret for @cat and @dan")
			f.settle()
			item := f.items(cat)[0]

			lose(f)
			waiting := f.items(cat)[0]
			assert.Equal(t, "This is no longer available", waiting.Text, "until the sweep comes")
			assert.Empty(t, waiting.Excerpt+waiting.PostTitle+waiting.URL)
			key := inbox.MessageKey{NotificationKey: model.NotificationKey{UserID: cat, ID: item.ID}, Seq: item.Seq}
			assert.Zero(t, must(f.Messages(f.ctx, webhook, []inbox.MessageKey{key}))[0])

			f.settle()
			f.replay()
			f.expect(cat, "follow by [2]")
			f.expect(dan, "mention p1 c1 by [2]")

			f.admit(cat, "staff", "owners")
			f.settle()
			assert.Equal(t, item, f.items(cat)[0])
		})
	}
}

func TestAUsersCommentsFollowTheirPostsAudiences(t *testing.T) {
	f := newSite(t)
	f.admit(bob, "staff", "mods")
	f.admit(cat, "staff")
	var oldestFirst [3][]model.ID
	for i, audience := range []string{"", "staff", "mods"} {
		f.publish(model.ID(i+1), ann, forum.PostInput{Audience: model.Some(audience)})
	}
	say := func(post int, parent model.ID) {
		in := forum.CommentInput{CommentText: forum.CommentText{Content: "hello"}, ParentID: parent}
		oldestFirst[post] = append(oldestFirst[post], must(f.AddComment(f.ctx, as(bob), model.ID(post+1), in)).ID)
	}
	for range 5 {
		say(0, 0)
		say(1, 0)
		say(2, 0)
	}
	listed := func(caller service.Caller) (ids []model.ID) {
		for _, c := range allPages(4, func(p service.Paging) (service.Page[forum.Comment], error) {
			return f.CommentsBy(f.ctx, caller, bob, p)
		}) {
			ids = append(ids, c.ID)
		}
		return ids
	}
	on := func(posts ...int) (ids []model.ID) {
		for _, post := range posts {
			ids = append(ids, oldestFirst[post]...)
		}
		slices.Sort(ids)
		slices.Reverse(ids)
		return ids
	}
	assert.Equal(t, on(0), listed(as(dan)))
	assert.Equal(t, on(0, 1), listed(as(cat)))
	assert.Equal(t, on(0, 1, 2), listed(backend))

	f.restrict(3, "")
	assert.Equal(t, on(0, 2), listed(as(dan)), "a short thread follows at once")

	for i := range 300 {
		say(0, oldestFirst[0][i%5])
	}
	f.restrict(1, "staff")
	assert.Equal(t, on(2), listed(as(dan)), "a long one is closed at once too")
	f.exact()
	f.runTasks()
	assert.Equal(t, on(2), listed(as(dan)))
	assert.Equal(t, on(0, 1, 2), listed(as(cat)))
}

func TestErasureLeavesOnlyAnID(t *testing.T) {
	f := newSite(t)
	answered, alone := f.say(bob, 0, "answered"), f.say(bob, 0, "alone, @dan")
	reply := f.say(cat, answered, "a reply")
	f.like(bob, firstPost, true)
	f.like(cat, firstPost, true)
	f.like(bob, model.EntityComment.Of(reply), true)
	f.like(cat, model.EntityComment.Of(alone), true)
	f.follow(bob, ann, true)
	f.follow(cat, bob, true)
	f.subscribe(bob, 1, model.LevelWatch)
	f.settle()
	f.ok(f.Mute(f.ctx, as(bob), dan, true))
	f.ok(f.Mute(f.ctx, as(dan), bob, true))
	f.follow(bob, dan, true)

	require.NoError(t, f.DeleteUser(f.ctx, backend, bob))
	assert.Equal(t, model.Unauthorized, model.KindOf(failure(f.Summary(f.ctx, as(bob)))))
	f.settle()
	f.replay()

	for _, rows := range []string{
		"users WHERE id = 2", "comments WHERE author_id = 2 OR content NOT IN ('', 'a reply')", "likes WHERE user_id = 2 OR entity_type = 2",
		"follows", "subscriptions", "mutes", "inboxes WHERE user_id = 2", "notifications WHERE user_id = 2",
		"notices WHERE 2 IN (user_id, actor_id)", "users WHERE follower_count <> 0 OR following_count <> 0", "posts WHERE watcher_count <> 0",
	} {
		assert.Zero(t, f.count(rows), rows)
	}
	f.expect(ann, "like p1 by [3]", "comment p1 c3 by [3]")
	f.expect(cat)
	post := must(f.Post(f.ctx, backend, 1))
	assert.Equal(t, [2]int64{1, 1}, [2]int64{post.LikeCount, post.CommentCount})
	assert.EqualValues(t, 1, must(f.User(f.ctx, backend, ann)).LikesReceived)
	assert.Zero(t, must(f.User(f.ctx, backend, cat)).LikesReceived)
	assert.True(t, must(f.Comment(f.ctx, backend, answered)).Deleted)
	assert.Equal(t, model.Gone, model.KindOf(failure(f.PutUser(f.ctx, backend, bob, forum.UserInput{Username: model.Some("bob")}))))
}

func TestErasureKeepsTheInboxWhileItHasItems(t *testing.T) {
	f := newSite(t)
	f.atOnce(600, func(user model.ID) error {
		return failure(f.AddComment(f.ctx, as(user), 1, forum.CommentInput{CommentText: forum.CommentText{Content: "hello"}}))
	})
	f.settle()
	require.NoError(t, f.DeleteUser(f.ctx, backend, ann))
	f.step(task.SweepQueue)
	require.Positive(t, f.count("notifications"))
	assert.Equal(t, 1, f.count("inboxes"), "other sweeps lock it before they touch an item")

	f.settle()
	assert.Zero(t, f.count("inboxes")+f.count("notifications")+f.count("notices"))
}

func TestALateDeleteEventLeavesALaterLikeAvailable(t *testing.T) {
	f := newSite(t)
	f.like(bob, firstPost, true)
	f.like(bob, firstPost, false)
	f.settle()
	deletion := f.foreign(`{"topic":"delete","entityType":1,"entityId":1}`)
	f.like(bob, firstPost, true)
	f.settle()

	f.receive(deletion...)
	f.settle()
	f.expect(ann, "like p1 by [2]")
	assert.Equal(t, "bob liked your post “Post 1”", f.items(ann)[0].Text)
}
