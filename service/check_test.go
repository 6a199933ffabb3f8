package service_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/internal/store"
	"tidings/internal/testenv"
	"tidings/model"
	"tidings/service/forum"
	"tidings/service/inbox"
	"tidings/service/upkeep"
)

func busyForum(t *testing.T) *site {
	t.Helper()
	f := newSite(t)
	f.subscribe(dan, 1, model.LevelWatch)
	root := f.say(bob, 0, "hello")
	f.say(cat, root, "hello @dan")
	f.like(bob, firstPost, true)
	f.like(cat, firstPost, true)
	f.like(ann, model.EntityComment.Of(root), true)
	f.follow(bob, ann, true)
	f.ok(f.Announce(f.ctx, backend, inbox.AnnouncementInput{Title: "news", All: true}))
	f.settle()
	f.readThrough(ann, 1)
	f.ok(f.MarkSeen(f.ctx, as(ann), inbox.SeenInput{Through: new(int64(2))}))
	f.ok(f.MarkRead(f.ctx, as(ann), inbox.ReadInput{IDs: []model.ID{f.items(ann)[0].ID}}))
	return f
}

func TestCheckFindsAndRepairsEachCounter(t *testing.T) {
	f := busyForum(t)
	items, summary := f.items(ann), f.summary(ann)
	mend := func(want ...string) {
		t.Helper()
		for _, repair := range []bool{false, true} {
			var found []string
			result := must(f.Check(f.ctx, repair))
			for _, d := range result.Drift {
				found = append(found, d.Of+" "+d.Counter)
			}
			require.Equal(t, want, found)
			require.Equal(t, repair, result.Repaired)
		}
		f.exact()
		require.Equal(t, items, f.items(ann))
		require.Equal(t, summary, f.summary(ann))
	}
	for counter, damage := range map[string]string{
		"head userCount":          "heads SET user_count = 9",
		"head commentId":          "heads SET comment_id = 1",
		"head announcementId":     "heads SET announcement_id = 0",
		"head position":           "heads SET position = 1",
		"user followerCount":      "users SET follower_count = 0 WHERE id = 1",
		"user followingCount":     "users SET following_count = 3 WHERE id = 2",
		"user likesReceived":      "users SET likes_received = -1 WHERE id = 2",
		"post likeCount":          "posts SET like_count = 7",
		"post commentCount":       "posts SET comment_count = 7",
		"post topLevelCount":      "posts SET top_level_count = 7",
		"post watcherCount":       "posts SET watcher_count = 0",
		"post lastCommentAt":      "posts SET last_comment_at = 1",
		"comment likeCount":       "comments SET like_count = 0 WHERE id = 1",
		"comment replyCount":      "comments SET reply_count = 4 WHERE id = 1",
		"comment wrongAudience":   "comments SET audience = 'staff' WHERE id = 1",
		"comment heldReplyCount":  "comments SET held_reply_count = 2 WHERE id = 1",
		"comment reportCount":     "comments SET report_count = 2 WHERE id = 1",
		"comment listedFor":       "comments SET listed_for = 2 WHERE id = 1",
		"inbox seq":               "inboxes SET seq = 1 WHERE user_id = 1",
		"notification actorCount": "notifications SET actor_count = 9 WHERE actor_count = 2",
		"notification hidden":     "notifications SET hidden = 1 WHERE actor_count = 2",
	} {
		f.ok(f.db.ExecContext(f.ctx, "UPDATE "+damage))
		mend(counter)
	}
	f.ok(nil, f.store.Write(f.ctx, func(tx *store.Tx) error {
		damage := func(t model.Type, change func(*model.Tally)) {
			tally := tx.Inbox(ann).Tallies.Get(t.BuiltInNumber())
			change(&tally)
			tx.Inbox(ann).Tallies.Set(t.BuiltInNumber(), tally)
		}
		damage(model.TypeComment, func(tally *model.Tally) { tally.Total++ })
		damage(model.TypeLike, func(tally *model.Tally) { tally.Unread-- })
		damage(model.TypeFollow, func(tally *model.Tally) { tally.Unseen++ })
		return nil
	}))
	mend("inbox comment.total", "inbox like.unread", "inbox follow.unseen")
}

func TestCheckFindsAndRepairsSubtotals(t *testing.T) {
	f := newSite(t)
	f.atOnce(1100, func(user model.ID) error {
		return failure(f.AddComment(f.ctx, as(user), 1, forum.CommentInput{CommentText: forum.CommentText{Content: "hello"}}))
	})
	f.settle()
	f.exact()
	f.ok(f.db.ExecContext(f.ctx, "DELETE FROM subtotals WHERE block = 1"))
	f.ok(f.db.ExecContext(f.ctx, "UPDATE subtotals SET items = 1"))
	assert.Equal(t, []upkeep.Drift{{Of: "inbox", ID: ann, Counter: "wrongSubtotals", Stored: 2}}, must(f.Check(f.ctx, true)).Drift)
	f.exact()

	assert.EqualValues(t, 1000, decoded(f.MarkSeen(f.ctx, as(ann), inbox.SeenInput{Through: new(int64(100))})).Unseen)
	assert.EqualValues(t, 500, f.readThrough(ann, 600).Unread)
	f.exact()
}

func TestRepairBringsBackLostRows(t *testing.T) {
	f := busyForum(t)
	f.atOnce(600, func(user model.ID) error { return failure(f.Follow(f.ctx, as(user), ann, true)) })
	before := f.items(dan)
	f.ok(f.db.ExecContext(f.ctx, "DELETE FROM users WHERE id IN (1001, 1600)"))
	f.ok(f.db.ExecContext(f.ctx, "DELETE FROM inboxes WHERE user_id = 4"))
	result := must(f.Check(f.ctx, true))
	assert.EqualValues(t, 604, result.Checked["user"])
	assert.Contains(t, result.Drift, upkeep.Drift{Of: "user", ID: 1600, Counter: "followingCount", Actual: 1})
	assert.Equal(t, before, f.items(dan))
	f.exact()
}

func TestCheckRaisesNoFalseAlarm(t *testing.T) {
	f := busyForum(t)
	stop := testenv.Run(t, func(ctx context.Context) error {
		for ctx.Err() == nil {
			if result, err := f.Check(f.ctx, true); !assert.NoError(t, err) || !assert.Empty(t, result.Drift) {
				break
			}
		}
		return nil
	})
	defer stop()
	f.atOnce(600, func(user model.ID) error { return failure(f.Like(f.ctx, as(user), model.EntityComment.Of(1), true)) })
	f.settle()
	f.ok(nil, f.DeleteComment(f.ctx, backend, 1))
	f.exact()
	f.ok(nil, f.DeleteUser(f.ctx, backend, bob))
	f.exact()
	f.ok(nil, f.DeletePost(f.ctx, backend, 1))
	f.committed.Store(new(func() { f.exact() }))
	f.settle()
	f.exact()
}
