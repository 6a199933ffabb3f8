//go:build integration

package web_test

import (
	"fmt"
	"html"
	"net/http"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"

	"tidings/internal/testenv/browser"
)

const (
	inbox = "tidings-inbox >>> "
	bell  = inbox + ".bell"
	badge = inbox + ".badge"
	items = inbox + ".item"
	texts = inbox + ".item .text"
)

func TestLikesGroupIntoOneLiveItem(t *testing.T) {
	f := newForum(t)
	page := f.open(browser.Start(t))

	f.like(bob)
	page.WaitExactText(badge, "1")
	page.Click(bell)
	page.WaitText(texts, "bob")
	page.WaitExactText(badge, "")

	f.like(cat)
	page.WaitText(texts, "cat")
	page.WaitCount(items+".unread", 1)
	page.WaitCount(items+" .avatars .avatar", 2)
	page.WaitExactText(items+" time", "just now")

	page.Click(items + " .link")
	page.Wait(`location.hash === "#post"`)
	page.Wait(`summary.unread === 0`)
}

func TestBadgeIsExactAndTheListScrollsToItsEnd(t *testing.T) {
	const total = 105
	f := newForum(t)
	for i := range total {
		f.comment(bob, fmt.Sprintf("number %d.", i))
	}
	page := f.open(browser.Start(t))
	page.WaitExactText(badge, fmt.Sprint(total))

	page.Click(bell)
	for shown := 20; shown < total; shown += 20 {
		page.WaitCount(items, shown)
		page.Run(`root().querySelector(".list").scrollTop = 1e6`)
	}
	page.WaitCount(items, total)
	page.WaitText(items+":last-child", "number 0.")

	f.comment(cat, "the newest")
	page.WaitText(items+":first-child", "the newest")
	page.WaitText(items+":nth-child(105)", "number 1.")
}

func TestMarkAllReadSparesWhatWasNotListed(t *testing.T) {
	f := newForum(t)
	f.like(bob)
	f.comment(bob, "first")
	page := f.open(browser.Start(t))
	page.Click(bell)
	page.WaitCount(items+".unread", 2)

	release := f.holdLists()
	f.like(cat)
	page.Wait(`heard.length === 1`)
	page.Click(inbox + "[name=read-all]")
	page.Wait(`summary.unread === 1`)
	release()

	page.WaitCount(items+".unread", 1)
	page.WaitText(items+".unread", "cat")
}

func TestFiltersDismissalAndMutes(t *testing.T) {
	f := newForum(t)
	f.like(bob)
	f.comment(cat, "a comment")
	f.do(bob, http.MethodPut, "/users/1/follow", nil)
	page := f.open(browser.Start(t))
	page.Click(bell)
	page.WaitCount(items, 3)
	choose := func(kind, action string) {
		t.Helper()
		row := fmt.Sprintf("%s[data-type=%s] ", items, kind)
		page.Click(row + ".more")
		page.Click(row + "[name=" + action + "]")
	}

	page.Click(inbox + "[name=replies]")
	page.WaitExactText(items+" .excerpt", "a comment")
	page.WaitCount(items, 1)
	page.Click(inbox + "[name=read-all]")
	page.Click(inbox + "[name=unread]")
	page.WaitCount(items, 2)
	choose("follow", "read")
	page.WaitCount(items, 1)
	page.Click(inbox + "[name=all]")
	page.WaitCount(items, 3)

	choose("comment", "mute-post")
	page.WaitText(inbox+".toast", "muted")
	assert.Equal(t, "mute", f.do(ann, http.MethodGet, "/posts/1", nil)["subscription"])
	page.Click(inbox + "[name=undo]")
	f.waitFor("/posts/1", func(post object) bool { return post["subscription"] == "watch" })

	choose("comment", "dismiss")
	page.WaitCount(items, 2)
	choose("like", "mute-user")
	page.WaitText(inbox+".status", "Nothing here yet")

	page.Click(inbox + "[name=settings]")
	page.WaitText(inbox+".muted", "bob")
	page.Screenshot("settings")
	page.Click(inbox + ".muted button")
	page.WaitCount(inbox+".muted li", 0)
	assert.Empty(t, f.do(ann, http.MethodGet, "/mutes", nil)["items"])
	page.Click(inbox + "input[name=like]")
	f.waitFor("/preferences", func(got object) bool { return got["types"].(object)["like"].(object)["inbox"] == false })
}

func TestUsersTextStaysText(t *testing.T) {
	const markup = `<img src=x onerror=alert(1)>`
	f := newForum(t)
	f.do(backend, http.MethodPut, "/users/2", object{"displayName": "name" + markup})
	f.do(backend, http.MethodPut, "/posts/1", object{"title": "title" + markup})
	f.comment(bob, "comment"+html.EscapeString(markup)) // An excerpt drops real tags, and shows these.
	page := f.open(browser.Start(t))

	page.Click(bell)
	page.WaitText(texts, "name"+markup)
	page.WaitText(texts, "title"+markup)
	page.WaitText(items+" .excerpt", "comment"+markup)
	page.Click(items + " .more")
	page.WaitText(items+" .tray", "name"+markup)
	page.WaitCount(inbox+"img", 0)

	// The API refuses such addresses, so the component's own guard is tried directly.
	followed := browser.Eval[[]any](page, `import(server + "/assets/common/dom.js").then(({webUrl}) =>
		["javascript:void 0", " JavaScript:void 0", "java\nscript:void 0", "data:text/html,x", "http://", "/a"].map(webUrl))`)
	assert.Equal(t, []any{nil, nil, nil, nil, nil, f.url + "/a"}, followed)
}

func TestKeyboardAloneWorksTheInbox(t *testing.T) {
	f := newForum(t)
	f.comment(bob, "older")
	f.comment(cat, "newer")
	page := f.open(browser.Start(t))
	focusOn := func(selector, text string) {
		t.Helper()
		page.WaitCount(inbox+selector+":focus", 1)
		page.WaitText(inbox+selector+":focus", text)
	}
	page.Wait(`root().querySelector(".bell").ariaLabel === "Notifications, 2 new"`)

	page.Press(kb.Tab + kb.Enter)
	page.WaitCount(items, 2)
	page.Press(kb.ArrowDown)
	focusOn(".link", "newer")
	page.Press(kb.End)
	focusOn(".link", "older")

	f.like(bob)
	page.WaitCount(items, 3)
	page.WaitText(inbox+".spoken[role=status]", "bob")
	focusOn(".link", "older")

	page.Press(kb.Tab + kb.Enter + kb.Tab + kb.Escape)
	page.WaitCount(inbox+".tray", 0)
	focusOn(":popover-open .more", "")

	page.Press(kb.Enter + kb.Tab + kb.Tab)
	focusOn("button", "Dismiss")
	page.Press(kb.Enter)
	page.WaitCount(items, 2)
	focusOn(".link", "newer")

	page.Press(kb.Escape)
	focusOn(".bell", "")
	page.WaitCount(inbox+":popover-open", 0)
}
