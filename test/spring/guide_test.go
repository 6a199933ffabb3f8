//go:build integration

package spring_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/internal/apptest"
	"tidings/internal/testenv"
	"tidings/internal/testenv/browser"
	"tidings/model"
	forumservice "tidings/service/forum"
)

const (
	lin = 111

	bell  = "tidings-inbox >>> .bell"
	badge = "tidings-inbox >>> .badge"
	items = "tidings-inbox >>> .item"
)

func TestTheForumHasTheCodeThatThePageShows(t *testing.T) {
	withoutLayout := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	for file, shown := range map[string][]string{
		"pom.xml": blocks(t, stepStarter, "xml"),
		"src/main/resources/application.properties": blocks(t, stepStarter, "properties"),
		"src/main/java/forum/ForumForTidings.java":  blocks(t, stepStarter, "java"),
		"src/main/resources/templates/page.html":    blocks(t, stepStarter, "html"),
		"src/main/java/forum/Extras.java":           blocks(t, aboutStarter, "java"),
	} {
		assert.Contains(t, withoutLayout(readFile(t, file)), withoutLayout(shown[0]), file)
	}
}

// describe gives each of lin's notifications as one line, newest first.
func describe(tidings apptest.Client) (lines []string) {
	for _, n := range tidings.Inbox(lin) {
		state := "unread"
		if n.Read {
			state = "read"
		}
		lines = append(lines, fmt.Sprintf("%s | %s | %s | %s | %s", n.UpdatedAt.Std().Format("2006-01-02"), state, n.Text, n.Excerpt, n.URL))
	}
	return lines
}

// history is lin's part of the message table. Her own like, the message that she deleted, the private one and the
// like of a post that was taken down are not shown.
var history = []string{
	"2024-03-09 | read | ada followed you |  | /community/user/profile/113",
	"2024-03-08 | unread | ada and 小明 liked your post “Tea & coffee” |  | /community/discuss/detail/237",
	"2024-03-06 | unread | ada replied to your comment on “秋招——面经” | Only the part about List<T> | /community/discuss/detail/238#comment-53",
	"2024-03-04 | read | 小明 commented on “Tea & coffee” | 我选“龙井” | /community/discuss/detail/237#comment-51",
}

func TestThePageLeadsToAWorkingBell(t *testing.T) {
	onEachBoot(t, func(t *testing.T, boot string) {
		f := newForum(t)
		r := newReader(t, f)
		r.run(blocks(t, stepSettings, "sh")...)
		r.run(blocks(t, stepHistory, "sh")...)
		r.run(blocks(t, stepHistory, "sh")...) // A second import must add nothing.
		tidings := r.startTidings()
		f.start(boot, r.cfg, r.tidingsURL, r.settings()...)

		// The lookups fail until the forum is up, and then come after a pause.
		assert.EventuallyWithT(t, func(c *assert.CollectT) { assert.Equal(c, history, describe(tidings)) }, patience, pollInterval)

		page := browser.Start(t).Open(f.url + "/login")
		page.Type("#username", "lin")
		page.Type("#password", "secret")
		page.Click("button")
		page.WaitExactText(badge, "2")
		page.Click(bell)
		page.WaitCount(items, len(history))
		page.WaitCount(items+".unread", 2)

		bob := f.signIn("bob")
		bob.post("/like", "entityType=2&entityId=52&postId=238")
		page.WaitText(items+":first-child", "bob liked your comment on “秋招——面经”")
		page.WaitText(items+":first-child .excerpt", `Was it "hard"?`)
		bob.post("/comment/add/237", "entityType=1&entityId=237&content=Coffee")
		page.WaitText(items+":first-child", "bob commented on “Tea & coffee”")
		bob.post("/follow", "entityId=111")
		page.WaitText(items+":first-child", "bob followed you")
		page.WaitCount(items, len(history)+3)
		page.Screenshot("bell")

		page.Click(items + ":first-child .link")
		page.WaitExactText("h1", "bob")
		page.Click(bell)
		page.Click(items + ":last-child .link")
		page.WaitExactText("h1", "Tea & coffee")
		page.WaitExactText(":target", "我选“龙井”")

		// The bell's token is enough to mute a post.
		page.Click(bell)
		page.Click(items + ":last-child .more")
		page.Click(items + ":last-child [name=mute-post]")
		testenv.Await(t, "the post to be muted", func() bool {
			return apptest.Get[forumservice.Post](tidings.As(lin), "/posts/237").Subscription == model.LevelMute
		})

		bob.post("/discuss/delete", "id=238")
		assert.Contains(t, strings.Join(describe(tidings), "\n"), "秋招", "the forum's own delete topic is not read")
		assert.NotContains(t, r.run("tidings dead list --json"), "reason", "there are no dead letters")
	})
}

func TestThePageHandsOverCommentsLikesAndFollows(t *testing.T) {
	r := newReader(t, newForum(t))
	r.run(blocks(t, stepSettings, "sh")...)
	r.run(blocks(t, stepHistory, "sh")[0])
	r.run(blocks(t, handOver, "sh")...)
	tidings := r.startTidings()

	assert.Equal(t, history, describe(tidings))
	post := apptest.Get[forumservice.Post](tidings, "/posts/237")
	assert.Equal(t, "Tea & coffee", post.Title)
	assert.EqualValues(t, 3, post.LikeCount)
	assert.EqualValues(t, 1, apptest.Get[forumservice.Comment](tidings, "/comments/51").LikeCount)
	assert.EqualValues(t, 3, apptest.Get[forumservice.Post](tidings, "/posts/238").CommentCount, "the deleted comment is not counted")

	replies := apptest.All[forumservice.Comment](tidings, "/comments/52/replies?")
	require.Len(t, replies, 2)
	assert.Equal(t, "Only the part\nabout List<T>", replies[0].Content)
	require.NotNil(t, replies[1].ReplyTo)
	assert.EqualValues(t, "ada", replies[1].ReplyTo.Username)

	var followed []string
	for _, user := range apptest.All[map[string]any](tidings, "/users/113/following?") {
		followed = append(followed, fmt.Sprintf("%s %.19s", user["username"], user["followedAt"]))
	}
	assert.Equal(t, []string{"小明 2024-03-09T10:00:00", "lin 2024-03-09T09:00:00"}, followed)
	r.run("tidings check")
}
