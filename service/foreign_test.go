package service_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/event"
	"tidings/model"
	"tidings/service/forum"
)

// foreign fires records as a forum that keeps its own comments and likes writes them.
func (f *site) foreign(records ...string) []event.Event {
	values := make([]json.RawMessage, len(records))
	for i, record := range records {
		values[i] = json.RawMessage(record)
	}
	f.ok(f.FireJSON(f.ctx, backend, values))
	return f.take()
}

func TestForeignRecordsNameUsersAndPostsNeverSeen(t *testing.T) {
	f := emptySite(t)
	const comment = `{"topic":"comment","userId":112,"entityType":1,"entityId":237,"entityUserId":111,"data":{"postId":237}}`
	f.receive(f.foreign(
		comment, comment,
		`{"topic":"comment","userId":113,"entityType":2,"entityId":9,"entityUserId":111,"data":{"postId":237},"extra":true}`,
		`{"topic":"like","userId":112,"entityType":2,"entityId":9,"entityUserId":111,"data":{"postId":237}}`,
		`{"topic":"like","userId":111,"entityType":1,"entityId":237,"entityUserId":111}`,
		`{"topic":"follow","userId":9223372036854775807,"entityType":3,"entityId":111,"entityUserId":111,"data":null}`,
	)...)
	f.replay()
	f.expect(111, "follow by [9223372036854775807]", "like p237 c9 by [112]", "reply p237 by [113]", "comment p237 by [112]", "comment p237 by [112]")
	assert.Equal(t, "User 112 commented on your post", f.items(111)[4].Text)
	assert.Zero(t, f.count("users")+f.count("posts")+f.count("comments")+f.count("likes"), "events make notifications alone")
}

func TestAForeignCommentAndItsDeletionInEitherOrder(t *testing.T) {
	f := emptySite(t)
	events := f.foreign(
		`{"topic":"comment","userId":2,"entityType":1,"entityId":7,"entityUserId":1,"data":{"commentId":5}}`,
		`{"topic":"comment","userId":2,"entityType":1,"entityId":7,"entityUserId":1,"data":{"commentId":6}}`,
		`{"topic":"delete","entityType":2,"entityId":5}`,
		`{"topic":"delete","entityType":2,"entityId":6}`,
	)
	f.receive(events[0], events[3], events[1])
	f.expect(1, "comment p7 c5 by [2]")
	f.receive(events[2])
	f.replay()
	f.expect(1)
}

func TestAnUndoWinsATie(t *testing.T) {
	f := emptySite(t)
	at := time.Now()
	like := func(topic string, user int64) event.Event {
		return event.Event{Topic: topic, Time: at, UserID: user, EntityType: event.EntityPost, EntityID: 7, EntityUserID: 1}
	}
	f.receive(like(event.Like, 2), like(event.Unlike, 2), like(event.Like, 2), like(event.Unlike, 3), like(event.Like, 3), like(event.Like, 4))
	f.expect(1, "like p7 by [4]")
}

func TestAForeignEventShowsNothingOfAPrivatePost(t *testing.T) {
	f := newSite(t)
	f.admit(bob, "staff")
	f.restrict(1, "staff")
	f.say(bob, 0, "a secret")
	f.publish(2, cat, forum.PostInput{})
	f.settle()
	f.receive(f.foreign(
		`{"topic":"comment","userId":4,"entityType":1,"entityId":2,"entityUserId":3,"data":{"commentId":1}}`,
		`{"topic":"like","userId":4,"entityType":1,"entityId":1,"entityUserId":3}`,
		`{"topic":"like","userId":4,"entityType":1,"entityId":9,"entityUserId":3}`,
	)...)
	f.publish(9, bob, forum.PostInput{Audience: model.Some("staff")})
	f.settle()
	f.expect(cat, "comment p2 c1 by [4]")
	require.Empty(t, f.items(cat)[0].Excerpt, "the id is also that of a comment of ours")
}

func TestADeleteEventRemovesWhatCameBeforeAndLeavesTheRest(t *testing.T) {
	like := func(user model.ID) string {
		return fmt.Sprintf(`{"topic":"like","userId":%d,"entityType":1,"entityId":1,"entityUserId":1}`, user)
	}
	for name, order := range map[string][]int{"in order": {0, 1, 2, 3, 4}, "reversed": {4, 3, 2, 1, 0}, "the deletion last": {0, 1, 3, 4, 2}} {
		t.Run(name, func(t *testing.T) {
			f := newSite(t)
			events := f.foreign(like(bob), like(cat), `{"topic":"delete","entityType":1,"entityId":1}`, like(bob), like(dan))
			for _, i := range order {
				f.receive(events[i])
			}
			f.replay()
			require.Len(t, f.items(ann), 1)
			assert.ElementsMatch(t, []model.ID{bob, dan}, idsOf(f.items(ann)[0].Actors))

			f.say(cat, 0, "the post is still there")
			f.ok(f.PutPost(f.ctx, backend, 1, forum.PostInput{Locked: model.Some(true)}))
			f.settle()
			assert.Len(t, f.items(ann), 2)
			f.exact()
		})
	}
}

func TestADeleteEventOnAUserLocksNobodyOut(t *testing.T) {
	f := newSite(t)
	f.follow(bob, ann, true)
	f.atOnce(600, func(user model.ID) error { return failure(f.Follow(f.ctx, as(user), bob, true)) })
	f.settle()
	f.receive(f.foreign(`{"topic":"delete","entityType":3,"entityId":2}`)...)
	f.runTasks()
	f.expect(ann)
	f.expect(bob)

	f.like(bob, firstPost, true)
	f.follow(cat, bob, true)
	f.settle()
	f.expect(ann, "like p1 by [2]")
	f.expect(bob, "follow by [3]")
	f.exact()
}

func TestNoTimeIsLaterThanItsArrival(t *testing.T) {
	f := emptySite(t)
	record := func(topic string, user model.ID, at string) string {
		return fmt.Sprintf(`{"topic":%q,"userId":%d,"entityType":1,"entityId":7,"entityUserId":1,"time":%q}`, topic, user, at)
	}
	f.receive(f.foreign(
		record("like", bob, time.Now().Add(8*time.Hour).Format(time.RFC3339)), record("unlike", bob, ""),
		record("unlike", cat, "9999-01-01T00:00:00Z"), record("like", cat, ""),
	)...)
	f.replay()
	f.expect(1, "like p7 by [3]")
}

func TestAnUnlikeReachesThePostsFormerAuthor(t *testing.T) {
	for _, order := range []string{"like first", "unlike first", "one batch"} {
		t.Run(order, func(t *testing.T) {
			f := newSite(t)
			for _, user := range []model.ID{bob, cat, dan} {
				f.like(user, firstPost, true)
			}
			if order == "like first" {
				f.settle()
			}
			f.ok(f.PutPost(f.ctx, backend, 1, forum.PostInput{AuthorID: model.Some(cat)}))
			f.like(bob, firstPost, false)
			f.like(cat, firstPost, false)
			if order == "unlike first" {
				events := f.take()
				f.receive(events[3:]...)
				f.runTasks()
				f.receive(events[:3]...)
			}
			f.settle()
			f.expect(ann, "like p1 by [4]")
			f.expect(cat)
		})
	}
}

func TestTheForumsOwnCommentsNeverMeetOurs(t *testing.T) {
	f := newSite(t)
	ours := f.say(bob, 0, "past the word filter")
	f.like(cat, model.EntityComment.Of(ours), true)
	f.settle()
	f.receive(f.foreign(
		`{"topic":"comment","userId":2,"entityType":1,"entityId":1,"entityUserId":1,"data":{"commentId":1}}`,
		`{"topic":"like","userId":4,"entityType":2,"entityId":1,"entityUserId":2,"data":{"postId":1}}`,
	)...)
	f.expect(ann, "comment p1 c1 by [2]", "comment p1 c1 by [2]")
	f.expect(bob, "like p1 c1 by [4]", "like p1 c1 by [3]")
	assert.Empty(t, f.items(bob)[0].Excerpt)

	require.NoError(t, f.DeleteComment(f.ctx, backend, ours))
	f.settle()
	f.expect(bob, "like p1 c1 by [4]")

	f.say(bob, 0, "another of ours")
	f.settle()
	f.receive(f.foreign(`{"topic":"delete","entityType":2,"entityId":1}`, `{"topic":"delete","entityType":2,"entityId":2}`)...)
	f.replay()
	f.expect(ann, "comment p1 c2 by [2]")
	f.expect(bob)
}

func TestAReplyGoesToThePersonAnswered(t *testing.T) {
	f := emptySite(t)
	f.receive(f.foreign(`{"topic":"comment","userId":2,"entityType":2,"entityId":9,"entityUserId":1,"data":{"postId":7,"targetId":3}}`)...)
	f.expect(3, "reply p7 by [2]")
	f.expect(1, "comment p7 by [2]")
}

func TestAPostKnownOnlyFromEventsCanBeMuted(t *testing.T) {
	f := emptySite(t)
	const comment = `{"topic":"comment","userId":2,"entityType":1,"entityId":7,"entityUserId":1}`
	f.receive(f.foreign(comment)...)
	f.subscribe(1, 7, model.LevelMute)
	f.receive(f.foreign(comment)...)
	assert.Len(t, f.items(1), 1)
	f.subscribe(1, 7, model.LevelWatch)
	f.receive(f.foreign(comment)...)
	assert.Len(t, f.items(1), 2)

	_, err := f.Subscribe(f.ctx, as(3), 7, forum.Subscription{Level: model.LevelMute})
	assert.Equal(t, "post_not_found", codeOf(err), "to others, it is as missing as a private post")
}
