package service_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/model"
	"tidings/service"
	"tidings/service/forum"
	"tidings/service/inbox"
)

func TestAThreadsTotalIsWhatItsReaderCanList(t *testing.T) {
	f := newSite(t)
	answered, hidden := f.say(bob, 0, "answered"), f.say(bob, 0, "hidden")
	f.say(cat, answered, "reply")
	f.say(dan, 0, "plain")
	f.setState(hidden, model.CommentHidden)
	require.NoError(t, f.DeleteComment(f.ctx, backend, answered))
	assert.EqualValues(t, 2, must(f.Post(f.ctx, as(ann), 1)).TopLevelCount)
	for caller, want := range map[service.Caller]int{as(ann): 2, as(bob): 3, backend: 3} {
		page := decoded(f.Comments(f.ctx, caller, 1, forum.ThreadQuery{Paging: service.Paging{Limit: 20, Number: 1}}))
		assert.Len(t, page.Items, want)
		assert.EqualValues(t, want, *page.Total)
	}
	f.exact()
}

func TestLikersAndFollowersAreListedNewestFirst(t *testing.T) {
	f := newSite(t)
	for _, user := range []model.ID{cat, bob, dan} {
		f.like(user, firstPost, true)
		f.follow(user, ann, true)
	}
	second := service.Paging{Limit: 2, Number: 2}
	likers := must(f.Likers(f.ctx, as(bob), firstPost, second))
	followers := must(f.Followers(f.ctx, as(bob), ann, second))
	require.Len(t, likers.Items, 1)
	require.Len(t, followers.Items, 1)
	assert.Equal(t, [2]model.ID{cat, cat}, [2]model.ID{likers.Items[0].ID, followers.Items[0].ID})
	assert.Equal(t, [2]int64{3, 3}, [2]int64{*likers.Total, *followers.Total})
	assert.Greater(t, followers.Items[0].FollowedAt, likers.Items[0].LikedAt)
}

func TestOpeningAThreadClearsItsItems(t *testing.T) {
	f := newSite(t)
	f.publish(2, ann, forum.PostInput{})
	f.like(bob, firstPost, true)
	f.atOnce(600, func(user model.ID) error {
		return failure(f.AddComment(f.ctx, as(user), 1, forum.CommentInput{CommentText: forum.CommentText{Content: "hello"}}))
	})
	f.like(bob, model.EntityPost.Of(2), true)
	f.like(cat, firstPost, true)
	f.settle()
	onFirst := slices.DeleteFunc(f.items(ann), func(n inbox.Notification) bool { return n.PostID != 1 })
	assert.Equal(t, onFirst, f.list(ann, inbox.Filter{PostID: 1}, 100))
	for filter, want := range map[*inbox.Filter]int64{{}: 602, {PostID: 1}: 601, {PostID: 1, Types: []model.Type{model.TypeLike}}: 1} {
		assert.Equal(t, want, *decoded(f.Notifications(f.ctx, as(ann), *filter, service.Paging{Limit: 5, Number: 3})).Total)
	}

	f.ok(f.MarkRead(f.ctx, as(ann), inbox.ReadInput{PostID: 1}))
	f.say(dan, 0, "later")
	f.settle()
	assert.EqualValues(t, 2, f.summary(ann).Unread, "the other post's like, and the later comment")
	assert.Len(t, f.list(ann, inbox.Filter{PostID: 1, Unread: true}, 100), 1)
	f.exact()
}
