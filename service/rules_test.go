package service_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"tidings/model"
	"tidings/service/channel"
	"tidings/service/forum"
	"tidings/service/inbox"
)

func TestNobodyIsToldOfTheirOwnAction(t *testing.T) {
	f := newSite(t)
	own := f.say(ann, 0, "note to @ann")
	f.say(ann, own, "and a reply")
	f.like(ann, firstPost, true)
	f.like(ann, model.EntityComment.Of(own), true)
	f.settle()
	f.expect(ann)
}

func TestOneCommentGivesAPersonOneItem(t *testing.T) {
	f := newSite(t)
	parent := f.say(bob, 0, "first")
	for _, user := range []model.ID{bob, cat} {
		f.subscribe(user, 1, model.LevelWatch)
	}
	f.say(dan, parent, "@bob @cat look")
	f.settle()
	f.expect(bob, "reply p1 c2 by [4]")
	f.expect(cat, "mention p1 c2 by [4]")
	f.expect(ann, "comment p1 c2 by [4]", "comment p1 c1 by [2]")
	f.expect(dan)
}

func TestLikesAndFollowsJoinTheUnreadItem(t *testing.T) {
	f := newSite(t)
	f.like(bob, firstPost, true)
	f.follow(bob, ann, true)
	f.settle()
	f.expect(ann, "follow by [2]", "like p1 by [2]")

	f.like(cat, firstPost, true)
	f.settle()
	f.expect(ann, "like p1 by [3 2]", "follow by [2]")

	items := f.items(ann)
	f.ok(f.MarkRead(f.ctx, as(ann), inbox.ReadInput{IDs: []model.ID{items[0].ID}}))
	require.NoError(t, f.Dismiss(f.ctx, as(ann), items[1].ID))
	f.like(dan, firstPost, true)
	f.follow(dan, ann, true)
	f.settle()
	f.replay()
	f.expect(ann, "follow by [4]", "like p1 by [4]", "like p1 by [3 2] read")
}

func TestUndoingAndDoingAgainMakesNoNews(t *testing.T) {
	f := newSite(t)
	f.follow(bob, ann, true)
	f.settle()
	id := f.items(ann)[0].ID
	f.follow(bob, ann, false)
	f.settle()
	f.expect(ann)

	f.follow(cat, ann, true)
	f.settle()
	assert.Equal(t, id, f.items(ann)[0].ID, "an empty item can still be joined")

	seq := f.readThrough(ann, 2).Seq
	f.follow(bob, ann, true)
	f.settle()
	f.expect(ann, "follow by [3 2] read")
	assert.Equal(t, seq, f.summary(ann).Seq)
}

func TestTwentyLikesAndUnlikesGiveOneAlert(t *testing.T) {
	for _, arrival := range []string{"in order", "reversed", "in one batch"} {
		t.Run(arrival, func(t *testing.T) {
			f := newSite(t, withWebhooks)
			for i := range 41 {
				f.like(bob, firstPost, i%2 == 0)
			}
			switch events := f.take(); arrival {
			case "in order":
				f.receive(events...)
			case "reversed":
				f.replay()
			default:
				require.NoError(t, f.Receive(f.ctx, events))
			}
			f.expect(ann, "like p1 by [2]")
			assert.EqualValues(t, 1, f.summary(ann).Seq)
			assert.Len(t, f.jobs(channel.WebhookName), 1)
		})
	}
}

func TestRepeatingALikeOrAFollowFiresNothing(t *testing.T) {
	f := newSite(t)
	for range 2 {
		f.like(bob, firstPost, true)
		f.follow(bob, ann, true)
		f.like(cat, firstPost, false)
		f.follow(cat, ann, false)
	}
	assert.Len(t, f.take(), 2)
}

func TestFiftyLikesThroughTwoWorkersMakeOneItem(t *testing.T) {
	f := newSite(t)
	f.atOnce(50, func(user model.ID) error { return failure(f.Like(f.ctx, as(user), firstPost, true)) })
	events := f.take()

	// Both get every event, from opposite ends, and race to make the inbox itself.
	var workers errgroup.Group
	for _, index := range []func(int) int{func(i int) int { return i }, func(i int) int { return 49 - i }} {
		workers.Go(func() error {
			for i := range events {
				if err := f.Receive(f.ctx, events[index(i):][:1]); err != nil {
					return err
				}
			}
			return nil
		})
	}
	require.NoError(t, workers.Wait())

	items := f.items(ann)
	require.Len(t, items, 1)
	assert.EqualValues(t, 50, items[0].ActorCount)
	assert.EqualValues(t, 50, items[0].Seq)
	actors := f.actors(ann, items[0].ID, 7)
	assert.Equal(t, idsOf(items[0].Actors), actors[:3])
	assert.Len(t, slices.Compact(slices.Sorted(slices.Values(actors))), 50)
}

func TestTwoHundredLikesAndAReplyAreTwoItems(t *testing.T) {
	f := newSite(t)
	comment := f.say(bob, 0, "a good point")
	f.atOnce(200, func(user model.ID) error {
		return failure(f.Like(f.ctx, as(user), model.EntityComment.Of(comment), true))
	})
	f.say(cat, comment, "agreed")
	f.settle()

	items := f.items(bob)
	require.Len(t, items, 2)
	assert.Equal(t, model.TypeReply, items[0].Type)
	assert.EqualValues(t, 200, items[1].ActorCount)
	assert.EqualValues(t, 2, f.summary(bob).Unseen)
}

func TestAnEditTellsOnlyTheNewlyMentioned(t *testing.T) {
	f := newSite(t)
	comment := f.say(bob, 0, "ask @cat")
	f.settle()
	f.readThrough(ann, 1)
	f.readThrough(cat, 1)

	f.edit(bob, comment, "ask @cat,\n @dan or @ann")
	f.settle()
	f.replay()
	f.expect(cat, "mention p1 c1 by [2] read")
	f.expect(dan, "mention p1 c1 by [2]")
	f.expect(ann, "mention p1 c1 by [2]")
	assert.EqualValues(t, "ask @cat, @dan or @ann", f.items(cat)[0].Excerpt)

	f.readThrough(dan, 1)
	f.edit(bob, comment, "never mind")
	f.edit(bob, comment, "@dan after all")
	f.settle()
	f.expect(dan, "mention p1 c1 by [2] read")
}

func TestAnEditRefreshesTheStreamsThatShowIt(t *testing.T) {
	f := newSite(t)
	comment := f.say(bob, 0, "helo")
	f.settle()
	stream := must(f.OpenStream(as(ann), inbox.FromNow))
	defer stream.Close()
	before := must(stream.Next(f.ctx)).Summary

	f.edit(bob, comment, "hello")
	f.settle()
	update := must(stream.Next(f.ctx))
	assert.Empty(t, update.Items, "it is no news")
	require.NotNil(t, update.Summary)
	assert.Equal(t, before.Seq, update.Summary.Seq)
	assert.EqualValues(t, "hello", update.Summary.Types[model.TypeComment].Latest.Excerpt)
}

func TestAnEditThatOvertakesItsCommentGivesTheSameItems(t *testing.T) {
	f := newSite(t)
	f.edit(bob, f.say(bob, 0, "@cat"), "@cat @ann")
	f.take()
	f.replay()
	f.expect(ann, "mention p1 c1 by [2]")
	f.expect(cat, "mention p1 c1 by [2]")
}

func TestWhatAMuteKeptOutStaysOut(t *testing.T) {
	f := newSite(t)
	f.like(bob, firstPost, true)
	f.like(cat, firstPost, true)
	f.say(bob, 0, "before")
	f.settle()

	f.ok(f.Mute(f.ctx, as(ann), bob, true))
	f.expect(ann, "like p1 by [3]")
	f.say(bob, 0, "during, @ann")
	f.follow(bob, ann, true)
	f.settle()
	f.expect(ann, "like p1 by [3]")

	f.ok(f.Mute(f.ctx, as(ann), bob, false))
	f.replay()
	f.say(bob, 0, "after")
	f.settle()
	f.expect(ann, "comment p1 c3 by [2]", "comment p1 c1 by [2]", "like p1 by [3 2]")
}

func TestMutingAProlificUserFinishesInTheBackground(t *testing.T) {
	f := newSite(t)
	f.atOnce(600, func(model.ID) error {
		return failure(f.AddComment(f.ctx, as(bob), 1, forum.CommentInput{CommentText: forum.CommentText{Content: "spam"}}))
	})
	f.settle()
	f.ok(f.Mute(f.ctx, as(ann), bob, true))
	assert.EqualValues(t, 100, f.summary(ann).Unread)
	f.settle()
	f.expect(ann)

	// The sweeps of a mute and an unmute in quick succession end the same in any order.
	for _, muted := range []bool{false, true, false} {
		f.ok(f.Mute(f.ctx, as(ann), bob, muted))
	}
	f.settle()
	assert.EqualValues(t, 600, f.summary(ann).Unread)
	f.exact()
}

func TestMutingAPostSilencesItFromThenOn(t *testing.T) {
	f := newSite(t)
	own := f.say(ann, 0, "mine")
	f.like(bob, firstPost, true)
	f.subscribe(ann, 1, model.LevelMute)
	f.like(cat, firstPost, true)
	f.like(cat, model.EntityComment.Of(own), true)
	f.say(cat, own, "a reply")
	f.say(dan, 0, "@ann")
	f.follow(dan, ann, true)
	f.settle()
	f.expect(ann, "follow by [4]", "like p1 by [2]")

	f.subscribe(ann, 1, model.LevelWatch)
	f.replay()
	f.expect(ann, "follow by [4]", "like p1 by [2]")
}

func TestWatchersJoinedBeforeAndAreStillThere(t *testing.T) {
	f := newSite(t)
	f.subscribe(bob, 1, model.LevelWatch)
	f.subscribe(cat, 1, model.LevelWatch)
	f.say(1001, 0, "hello")
	f.subscribe(cat, 1, model.LevelNormal)
	f.subscribe(dan, 1, model.LevelWatch)
	f.subscribe(ann, 1, model.LevelNormal)
	f.settle()
	f.expect(bob, "comment p1 c1 by [1001]")
	for _, user := range []model.ID{ann, cat, dan} {
		f.expect(user)
	}

	f.like(bob, firstPost, true)
	f.settle()
	f.expect(ann, "like p1 by [2]")
}

func TestMarkingAllLeavesWhatGrewSinceTheList(t *testing.T) {
	f := newSite(t)
	f.like(bob, firstPost, true)
	f.follow(bob, ann, true)
	f.settle()
	listed := f.items(ann)[0].Seq
	f.like(cat, firstPost, true)
	f.settle()

	assert.EqualValues(t, 1, f.readThrough(ann, listed).Unread)
	f.readThrough(ann, 0)
	f.expect(ann, "like p1 by [3 2]", "follow by [2] read")

	f.readThrough(ann, 1<<40)
	f.say(dan, 0, "later")
	f.settle()
	assert.EqualValues(t, 1, f.summary(ann).Unread, "a mark stops at the head")
}

func TestMarkingOneItemFromTwoDevicesCountsOnce(t *testing.T) {
	f := newSite(t)
	f.say(bob, 0, "one")
	f.say(bob, 0, "two")
	f.settle()
	in := inbox.ReadInput{IDs: []model.ID{f.items(ann)[0].ID}}
	f.atOnce(2, func(model.ID) error {
		summary := decoded(f.MarkRead(f.ctx, as(ann), in))
		assert.EqualValues(t, 1, summary.Unread)
		return nil
	})
	f.expect(ann, "comment p1 c2 by [2] read", "comment p1 c1 by [2]")
	assert.Equal(t, model.NotFound, model.KindOf(failure(f.MarkRead(f.ctx, as(bob), in))), "another user's item")
}

func TestMentionsNeedARegisteredNameOrAnID(t *testing.T) {
	f := newSite(t)
	f.ok(f.PutUser(f.ctx, backend, 5, forum.UserInput{Username: model.Some("小明")}))
	f.say(ann, 0, "谢谢@小明你好 @BOB. @catty `@dan`")
	f.ok(f.AddComment(f.ctx, as(ann), 1, forum.CommentInput{CommentText: forum.CommentText{Content: "@bob", MentionIDs: []model.ID{dan}}}))
	f.ok(f.AddComment(f.ctx, as(ann), 1, forum.CommentInput{CommentText: forum.CommentText{Content: "@bob", MentionIDs: []model.ID{}}}))
	f.settle()
	f.expect(5, "mention p1 c1 by [1]")
	f.expect(bob, "mention p1 c1 by [1]")
	f.expect(cat)
	f.expect(dan, "mention p1 c2 by [1]")
}

func TestTheLargestUserAndCommentAreStoredWhole(t *testing.T) {
	f := newSite(t)
	var audiences []string
	for i := range 100 {
		audiences = append(audiences, strings.Repeat(string('😀'+rune(i)), 64))
	}
	f.admit(bob, audiences...)
	assert.Equal(t, audiences, must(f.User(f.ctx, backend, bob)).Audiences)

	f.restrict(1, audiences[0])
	text := forum.CommentText{Content: strings.Repeat("😀", 10_000)}
	for i := range model.ID(20) {
		text.MentionIDs = append(text.MentionIDs, math.MaxInt64-i)
	}
	id := must(f.AddComment(f.ctx, as(bob), 1, forum.CommentInput{CommentText: text})).ID
	assert.Zero(t, must(f.editAs(as(bob), id, text)).EditedAt, "the same text and mentions are no edit")
}

func TestACommentMentionsTwentyAtMost(t *testing.T) {
	f := newSite(t)
	f.register(25)
	var text strings.Builder
	for i := range 25 {
		fmt.Fprintf(&text, "@user%d @user1001 ", 1001+i)
	}
	f.say(ann, 0, text.String())
	f.settle()
	assert.Equal(t, 20, f.count("notifications"))
	f.expect(1020, "mention p1 c1 by [1]")
}
