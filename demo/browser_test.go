//go:build integration

package demo

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/internal/apptest"
	"tidings/internal/testenv/browser"
	"tidings/internal/wiring"
	"tidings/model"
)

const (
	inbox = "tidings-inbox >>> "
	bell  = inbox + ".bell"
	badge = inbox + ".badge"
	first = inbox + ".item:first-child"
)

// visit opens the forum in a new tab, and switches to the character.
func visit(b *browser.Browser, url string, character int64) *browser.Page {
	page := b.Open(url)
	page.WaitCount("#user option", len(people))
	switchTo(page, "user", fmt.Sprint(character))
	page.WaitText("#people", people[character-1].DisplayName+"you")
	return page
}

func switchTo(page *browser.Page, id, value string) {
	page.Run(fmt.Sprintf(`window.stale = true; const select = document.getElementById(%q);
		select.value = %q; select.dispatchEvent(new Event("change"))`, id, value))
	page.Wait(`!window.stale && document.querySelector("main > *")`)
}

func TestALikeReachesAnotherUserAcrossARestart(t *testing.T) {
	f, server := startForum(t)
	server.Settle()
	server.As(model.ID(otter)).Do(http.MethodPost, "/notifications/read", apptest.Body{"through": server.Inbox(model.ID(otter))[0].Seq})
	b := browser.Start(t)
	otters, owls := visit(b, server.URL, otter), visit(b, server.URL, owl)

	owls.Click("#post-1 .like")
	otters.WaitExactText(badge, "1")
	otters.Click(bell)
	otters.WaitText(first+".unread", "Owl liked")
	otters.WaitExactText(badge, "")
	owls.Click(bell)

	server.Stop()
	otters.WaitText(inbox+".offline", "Reconnecting")
	owls.WaitText(inbox+".offline", "Reconnecting")
	// This happens while both browsers are cut off: the same data is served on another port.
	meanwhile := apptest.StartWith(t, f.cfg)
	meanwhile.As(model.ID(fox)).Comment(model.ID(otter), 0, "said during the outage")
	meanwhile.Stop()
	cfg := f.cfg
	cfg.HTTPAddr = strings.TrimPrefix(server.URL, "http://")
	apptest.StartWith(t, cfg, wiring.With(wiring.Extensions{Wrap: f.wrap}))

	otters.WaitText(first, "said during the outage")
	otters.WaitExactText(inbox+".offline", "")
	otters.Click("#post-2 .like")
	owls.WaitText(first, "Otter")
	owls.WaitText(first, "liked")
	owls.WaitExactText(inbox+".offline", "")
}

func TestThreadAndProfile(t *testing.T) {
	const markup = `<img src=x onerror=alert(1)>`
	_, server := startForum(t)
	server.Do(http.MethodPut, "/users/4", apptest.Body{"displayName": markup})
	b := browser.Start(t)
	otters, owls := visit(b, server.URL, otter), visit(b, server.URL, owl)

	otters.Click("#post-1 h2 a")
	otters.WaitText(".comment .user", markup)
	otters.Type(".thread > form textarea", "@owl "+markup)
	otters.Click(".thread > form .primary")
	otters.WaitExactText(".target .content", "@owl "+markup)
	otters.WaitCount(`img[src="x"]`, 0)

	owls.Click(bell)
	owls.Click(first + "[data-type=mention] .link")
	owls.WaitText(".target", markup)
	owls.Click(".target [name=reply]")
	owls.Press("Thanks")
	owls.Click(".target .primary")
	owls.WaitExactText(".replies .target .content", "Thanks")
	owls.Click(".target [name=edit]")
	owls.Press("Many ")
	owls.Click(".target .primary")
	owls.WaitText(".target .byline", "edited")

	otters.Click(bell)
	otters.WaitText(first+"[data-type=reply]", "Many")
	owls.Click(".target [name=delete]")
	owls.WaitCount(".target", 0)
	otters.WaitCount(first+"[data-type=reply]", 0)

	owls.Click(`#people a[href="#/users/6"]`)
	owls.WaitExactText(".profile h2", "Badger")
	owls.WaitExactText("[name=follow]", "Follow")
	owls.Screenshot("profile")
	owls.Click("[name=follow]")
	owls.WaitExactText("[name=follow]", "Unfollow")
	assert.Regexp(t, "^Owl .*followed you", server.Inbox(model.ID(badger))[0].Text)
}

func TestALinkOpensALongThreadAtItsReply(t *testing.T) {
	f, server := startForum(t)
	var id string
	say := func(parent, content string) {
		var err error
		id, err = f.comment(t.Context(), fox, badger, parent, content)
		require.NoError(t, err)
	}
	for range 25 {
		say("", "filler")
	}
	for root, i := id, 0; i < 25; i++ {
		say(root, fmt.Sprint("reply ", i))
	}

	page := browser.Start(t).Open(server.URL + "/#/posts/6/" + id)
	page.WaitExactText(".target .content", "reply 24")
	for browser.Eval[bool](page, `Boolean(document.querySelector(".paged > button"))`) {
		shown := browser.Eval[int](page, `document.querySelectorAll(".comment").length`)
		page.Run(`document.querySelector(".paged > button").click()`)
		page.Wait(fmt.Sprintf(`document.querySelectorAll(".comment").length > %d`, shown))
	}
	page.WaitCount(".comment", 1+25+25)
}

func TestABadgeLeadsToItsOwnersProfile(t *testing.T) {
	_, server := startForum(t)
	server.Settle()
	page := visit(browser.Start(t), server.URL, owl)

	page.Click(bell)
	page.Click(inbox + `[name="type:badge"]`)
	page.WaitCount(inbox+".item", 1)
	page.WaitExactText(first+" .text", "You earned the First Post badge")
	page.Click(first + " .link")
	page.WaitExactText(".profile h2", "Owl")
}

func TestTheBellMovesByItself(t *testing.T) {
	url, _, _ := runDemo(t)
	page := browser.Start(t).Open(url)
	page.Click(bell)
	page.WaitText(inbox+".item", english.replies[0])
}

func TestPagesFitEachScreen(t *testing.T) {
	f, server := startForum(t)
	for turn := range 5 {
		require.NoError(t, f.act(t.Context(), otter, turn))
	}
	server.Settle()
	page := browser.Start(t).Open(server.URL + "/#/posts/1")
	const (
		panel      = `document.querySelector("tidings-inbox").shadowRoot.querySelector(".panel")`
		background = "getComputedStyle(" + panel + ").backgroundColor"
	)
	look := func(name string) {
		t.Helper()
		page.Wait(panel + ".getAnimations().length === 0 && [..." + panel + `.querySelectorAll(".item:nth-child(-n+5) img"), ...document.querySelectorAll(".post img")].every((i) => i.complete)`)
		assert.True(t, browser.Eval[bool](page, "document.documentElement.scrollWidth <= innerWidth && "+panel+".getBoundingClientRect().right <= innerWidth"), name)
		page.Screenshot(name)
	}

	page.WaitText(".thread", "clamps")
	page.Click(bell)
	page.WaitCount(first, 1)
	look("light")
	light := browser.Eval[string](page, background)
	page.SetColorScheme("dark")
	look("dark")
	assert.NotEqual(t, light, browser.Eval[string](page, background))
	page.Run(`document.querySelector("tidings-inbox").setAttribute("theme", "light")`)
	assert.Equal(t, light, browser.Eval[string](page, background))

	page.SetColorScheme("light")
	page.Resize(375, 720)
	switchTo(page, "language", "zh-CN")
	look("phone-thread")
	page.Click(bell)
	page.WaitCount(first, 1)
	look("phone-inbox")
}
