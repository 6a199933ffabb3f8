package service_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/model"
	"tidings/service"
	"tidings/service/channel"
	"tidings/service/forum"
	"tidings/service/inbox"
)

func TestSeenClearsTheBadgeAndLeavesItemsUnread(t *testing.T) {
	f := newSite(t)
	f.like(bob, firstPost, true)
	f.follow(bob, ann, true)
	f.settle()
	seen := decoded(f.MarkSeen(f.ctx, as(ann), inbox.SeenInput{Through: new(int64(2))}))
	assert.Equal(t, [2]int64{2, 0}, [2]int64{seen.Unread, seen.Unseen})

	f.like(cat, firstPost, true)
	f.settle()
	grown := f.summary(ann)
	assert.Equal(t, [2]int64{2, 1}, [2]int64{grown.Unread, grown.Unseen})
}

func TestPreferencesApplyToWhatIsDeliveredFromThenOn(t *testing.T) {
	f := newSite(t, withWebhooks)
	f.prefer(ann, model.TypeLike, inbox.Switches{"inbox": new(false)})
	f.prefer(ann, model.TypeFollow, inbox.Switches{"webhook": new(false)})
	f.like(bob, firstPost, true)
	f.follow(bob, ann, true)
	f.settle()
	f.expect(ann, "follow by [2]")
	assert.Empty(t, f.jobs(channel.WebhookName))

	f.prefer(ann, model.TypeLike, inbox.Switches{"inbox": new(true)})
	f.replay()
	f.like(cat, firstPost, true)
	f.settle()
	f.expect(ann, "like p1 by [3]", "follow by [2]")
	assert.Len(t, f.jobs(channel.WebhookName), 1)
	assert.Equal(t, inbox.Switches{"inbox": new(true), "webhook": new(false)}, must(f.Preferences(f.ctx, as(ann))).Types[model.TypeFollow])
}

func TestFiltersAndPagesAgreeWithTheWholeList(t *testing.T) {
	f := newSite(t)
	own := f.say(ann, 0, "mine")
	for range 4 {
		f.say(bob, 0, "a comment")
		f.say(cat, own, "a reply")
		f.say(dan, 0, "@ann")
	}
	f.settle()
	f.ok(f.MarkRead(f.ctx, as(ann), inbox.ReadInput{Through: new(int64(6)), Type: new(model.TypeReply)}))
	f.ok(f.MarkRead(f.ctx, as(ann), inbox.ReadInput{IDs: []model.ID{f.items(ann)[3].ID}}))
	all := f.items(ann)
	require.Len(t, all, 12)
	require.EqualValues(t, 9, f.summary(ann).Unread)

	for _, types := range [][]model.Type{nil, {model.TypeReply}, {model.TypeMention, model.TypeComment}} {
		for _, unread := range []bool{false, true} {
			want := slices.DeleteFunc(slices.Clone(all), func(n inbox.Notification) bool {
				return unread && n.Read || types != nil && !slices.Contains(types, n.Type)
			})
			for _, limit := range []int{1, 4, 5} {
				assert.Equal(t, want, f.list(ann, inbox.Filter{Types: types, Unread: unread}, limit), "%v, unread %t, by %d", types, unread, limit)
			}
		}
	}
}

func TestTextInEnglishAndChinese(t *testing.T) {
	f := newSite(t)
	f.ok(f.PutUser(f.ctx, backend, bob, forum.UserInput{DisplayName: model.Some("<b>Bob</b>")}))
	f.follow(ann, bob, true)
	own := f.say(ann, 0, "mine")
	f.say(bob, own, "a reply")
	f.say(cat, 0, "@ann "+strings.Repeat("字", 300))
	f.say(99, 0, "a comment")
	for _, user := range []model.ID{bob, cat, dan} {
		f.like(user, firstPost, true)
	}
	f.like(cat, model.EntityComment.Of(own), true)
	f.follow(cat, ann, true)
	f.follow(dan, ann, true)
	f.settle()
	f.publish(2, bob, forum.PostInput{NotifyFollowers: true})
	f.settle()

	texts := func(caller service.Caller) (texts []string) {
		for _, n := range decoded(f.Notifications(f.ctx, caller, inbox.Filter{}, service.Paging{Limit: 20})).Items {
			texts = append(texts, n.Text)
		}
		return texts
	}
	english := []string{
		"<b>Bob</b> published “Post 2”", "dan and cat followed you", "cat liked your comment on “Post 1”",
		"dan, cat and 1 other liked your post “Post 1”", "User 99 commented on “Post 1”", "cat mentioned you in “Post 1”",
		"<b>Bob</b> replied to your comment on “Post 1”",
	}
	chinese := []string{
		"<b>Bob</b> 发布了《Post 2》", "dan 和 cat 关注了你", "cat 赞了你在《Post 1》中的评论", "dan、cat 等 3 人赞了你的帖子《Post 1》",
		"用户 99 评论了《Post 1》", "cat 在《Post 1》中提到了你", "<b>Bob</b> 回复了你在《Post 1》中的评论",
	}
	assert.Equal(t, english, texts(as(ann)))
	assert.Equal(t, chinese, texts(service.Caller{UserID: ann, AcceptLanguage: "fr, zh-TW;q=0.8, en;q=0.5"}))
	f.ok(f.PutUser(f.ctx, backend, ann, forum.UserInput{Locale: model.Some("zh_CN")}))
	assert.Equal(t, chinese, texts(service.Caller{UserID: ann, AcceptLanguage: "en"}))
	assert.Equal(t, english, texts(service.Caller{UserID: ann, Language: "en"}))

	mention := f.items(ann)[5]
	assert.EqualValues(t, "/p/1#c3", mention.URL)
	assert.EqualValues(t, "@ann "+strings.Repeat("字", 194)+"…", mention.Excerpt)
}
