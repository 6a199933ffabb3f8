//go:build integration

package web_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"

	"tidings/internal/testenv/browser"
)

const openPanel = inbox + ":popover-open"

func TestADoubleClickOnDismissDismissesOneAndOpensNone(t *testing.T) {
	f := newForum(t)
	for i := range 3 {
		f.comment(bob, fmt.Sprint("number ", i))
	}
	page := f.open(browser.Start(t))
	page.Click(bell)
	page.Click(items + " .more")
	page.DoubleClick(items + " [name=dismiss]")

	page.WaitCount(items, 2)
	page.WaitCount(items+".unread", 2)
	page.WaitCount(openPanel, 1)
	assert.Empty(t, browser.Eval[string](page, "location.hash"))
}

func TestAMutedPostCanBeUnmuted(t *testing.T) {
	f := newForum(t)
	f.like(bob)
	f.send(object{"topic": "follow", "userId": cat, "entityType": 3, "entityId": ann})
	// Only this event names post 9.
	f.send(object{"topic": "comment", "userId": cat, "entityType": 1, "entityId": 9, "data": object{"postId": 9, "commentId": 90}})
	page := f.open(browser.Start(t))
	page.Click(bell)

	for _, post := range []struct{ row, path, level string }{
		{items + "[data-type=like] ", "/posts/1/subscription", "watch"},
		{items + "[data-type=comment] ", "/posts/9/subscription", "normal"},
	} {
		waitForLevel := func(want string) { f.waitFor(post.path, func(got object) bool { return got["level"] == want }) }
		page.Click(post.row + ".more")
		page.Click(post.row + "[name=mute-post]")
		page.WaitText(inbox+".toast", "This post is muted")
		page.WaitCount(inbox+"[name=undo]:focus", 1)
		page.Press(kb.Enter)
		waitForLevel(post.level)
		page.WaitCount(post.row+".more:focus", 1)

		f.do(ann, http.MethodPut, post.path, object{"level": "mute"})
		page.Press(kb.Enter)
		page.WaitCount(post.row+"[name=unmute-post]", 1)
		page.WaitCount(post.row+"[name=mute-post]", 0)
		page.Click(post.row + "[name=unmute-post]")
		page.WaitText(inbox+".toast", "no longer muted")
		waitForLevel(post.level)
	}
	page.CheckAccessibility()
}

func TestAFilterNeverHidesWhatTheBadgeAnnounces(t *testing.T) {
	f := newForum(t)
	f.like(bob)
	page := f.open(browser.Start(t))
	page.Click(bell)
	page.WaitExactText(badge, "")
	page.Click(inbox + "[name=mention]")
	page.WaitText(inbox+".status", "Nothing here yet")

	f.comment(cat, "not a mention")
	page.WaitExactText(badge, "1")
	page.Press(kb.Escape)
	page.Click(bell)
	page.WaitText(items+":first-child", "not a mention")
	page.WaitExactText(badge, "")
}

func TestOnAPhoneThePanelKeepsTheFocusAndBackClosesIt(t *testing.T) {
	f := newForum(t)
	f.like(bob)
	page := f.open(browser.Start(t))
	page.Resize(375, 720)
	page.Click("nav a")
	page.Wait(`location.hash === "#about"`)
	open := func() {
		t.Helper()
		page.Click(bell)
		page.WaitCount(items, 1)
		page.Wait("history.length > entries")
	}
	page.Run("window.entries = history.length")

	open()
	for range 15 {
		page.Press(kb.Tab)
		assert.True(t, browser.Eval[bool](page, `root().querySelector(".panel").matches(":focus-within")`))
	}
	page.CheckAccessibility()
	page.Back()
	page.WaitCount(openPanel, 0)
	assert.Equal(t, "#about", browser.Eval[string](page, "location.hash"))

	// Closing it in another way, or following an item, leaves no extra step in the history.
	page.Run(`window.moves = 0; addEventListener("popstate", () => moves++)`)
	open()
	page.Press(kb.Escape)
	page.Wait("moves === 1")
	open()
	page.Click(items + " .link")
	page.Wait(`location.hash === "#post"`)
	page.Back()
	page.Wait(`location.hash === "#about"`)
	page.Back()
	page.Wait(`location.hash === ""`)
}

func TestTheBellsErrorsAreInItsLanguage(t *testing.T) {
	f := newForum(t)
	f.like(bob)
	f.failing.Store("/notifications/read", true)
	page := f.open(browser.Start(t))
	setLanguage(page, "zh-CN", "zh-CN")
	page.Click(bell)
	page.WaitCount(items, 1)
	page.Click(inbox + "[name=read-all]")
	page.WaitExactText(inbox+".toast", "操作失败：无法连接服务器，请检查网络。")
}

func TestTheBellShowsOnADarkBarAndUnderALargeCount(t *testing.T) {
	f := newForum(t)
	events := strings.Repeat(`{"topic": "comment", "userId": 2, "entityType": 1, "entityId": 1, "entityUserId": 1},`, 999)
	f.do(backend, http.MethodPost, "/events", "["+strings.TrimSuffix(events, ",")+"]")
	f.like(bob)
	page := f.open(browser.Start(t))
	page.WaitExactText(badge, "1k+")
	page.Wait(`root().querySelector(".bell").ariaLabel === "Notifications, 1000 new"`)

	// Bootstrap's dark navbar has the page's text colour as its background.
	const color = `getComputedStyle(root().querySelector(".bell")).color`
	page.Run(`document.querySelector("nav").style.cssText = "background: #212529; padding: 8px"; document.body.style.color = "#212529"`)
	page.Wait(color + ` === "rgb(255, 255, 255)"`)
	page.Screenshot("dark-bar")
	page.Run(`document.body.style.color = "gold"`)
	page.Wait(color + ` === "rgb(255, 215, 0)"`)
}
