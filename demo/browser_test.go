//go:build integration

package demo

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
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

	thread     = "tidings-comments >>> "
	target     = thread + ".target "
	newComment = thread + "[data-kind=comment] "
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

// Otter and Owl each have an instance of their own, on MySQL, Kafka and Redis if the tests have them.
func TestAConversationAcrossTwoInstances(t *testing.T) {
	for name, start := range map[string]func(*testing.T) *browser.Browser{"Chromium": browser.Start, "Firefox": browser.StartFirefox} {
		t.Run(name, func(t *testing.T) {
			f, server := startForum(t)
			other := server
			if f.cfg.MySQLDSN != "" {
				other = apptest.StartWith(t, f.cfg, wiring.With(wiring.Extensions{Wrap: f.wrap}))
			}
			b := start(t)
			converse(t, visit(b, server.URL, otter), visit(b, other.URL, owl))
		})
	}
}

func converse(t *testing.T, otters, owls *browser.Page) {
	t.Helper()
	const markup = `<img src=x onerror=alert(1)>`
	otters.Click("#post-1 h2 a")
	otters.Type(newComment+"textarea", "@ow"+kb.Enter+markup)
	otters.Reload()
	otters.WaitValue(newComment+"textarea", "@owl "+markup)
	otters.DoubleClick(newComment + "[name=send]")
	otters.WaitExactText("#post-1 .count", "7")
	otters.WaitCount(thread+`img[src="x"]`, 0)

	owls.Click(bell)
	owls.WaitText(first, "Otter mentioned you")
	owls.Click(first + " .more")
	owls.Press(kb.Escape)
	owls.WaitCount(inbox+".tray", 0)
	owls.Click(first + " .link")
	owls.WaitExactText(target+".content", "@owl "+markup)
	owls.Click(target + "[name=like]")
	owls.Click(target + "[name=reply]")
	owls.Press("Thanks" + kb.Tab + kb.Tab + kb.Enter)
	const reply = thread + ".top-level > :last-child .replies "
	owls.Click(reply + "[name=edit]")
	owls.Press(" a lot")
	owls.Click(reply + "[name=send]")
	owls.WaitText(reply+".byline", "edited")
	owls.WaitCount(reply+"[name=edit]:focus", 1)
	owls.Screenshot("thread")

	// The reply reaches the open thread, and its notification leads there however often it is clicked.
	otters.WaitText(reply+".content", "Thanks")
	for range 2 {
		otters.Run("scrollTo(0, 0)")
		otters.Click(bell)
		otters.WaitText(first+"[data-type=reply]", "Thanks a lot")
		otters.Click(first + " .link")
		otters.WaitText(target, "Thanks")
		otters.WaitInView(target)
	}

	otters.Click(bell)
	owls.DoubleClick(reply + "[name=delete]")
	owls.DoubleClick(reply + "[name=confirm]")
	owls.WaitExactText("#post-1 .count", "7")
	otters.WaitText(first, "liked your comment")
	otters.Screenshot("bell")
	otters.Click(first + " .more")
	otters.Click(first + " [name=dismiss]")
	otters.Press(kb.Escape)

	otters.Resize(375, 720)
	otters.Click(bell)
	otters.WaitCount(inbox+"[aria-modal=true]", 1)
	otters.CheckAccessibility()
	otters.Back()
	otters.WaitCount(inbox+":popover-open", 0)
	otters.WaitCount(target, 1)
}

func TestProfilesListFollowersAndGiveBadges(t *testing.T) {
	_, server := startForum(t)
	b := browser.Start(t)
	owls := visit(b, server.URL+"/#/users/6/followers", owl)
	owls.WaitExactText(".rows .user", "熊猫")

	owls.Run(`document.querySelector(".profile [name=follow]").focus()`)
	owls.Press(kb.Enter)
	owls.WaitExactText(".profile [name=follow]:focus", "Unfollow")
	owls.WaitExactText(".rows .user", "Owl\n熊猫")
	owls.Click(".profile [name=badge]")
	owls.WaitText("#notice", "badge")
	owls.Click(`.rows a[href="#/users/2"]`)
	owls.Click(`.tabs a[href="#/users/2/following"]`)
	owls.WaitText(".rows", "Badger")

	badgers := visit(b, server.URL, badger)
	badgers.Click(bell)
	badgers.WaitExactText(first+" .text", "You earned the "+giftedBadge+" badge")
	badgers.Click(first + " .link")
	badgers.WaitExactText(".profile h2", "Badger")
}

func TestAModeratorWorksThroughTheReviewQueue(t *testing.T) {
	_, server := startForum(t)
	page := visit(browser.Start(t), server.URL+"/#/review", otter)
	page.WaitText(".reported", "Too soon.")
	page.Click(".reported [name=hide]")
	page.WaitCount(".reported li", 0)
	page.Click(".pending [name=approve]")
	page.WaitCount(".pending li", 0)

	page.Go(server.URL + "/#/posts/4")
	page.WaitText(thread+".content", "casino")
	page.Click(`aside a[href="#/posts/7"]`)
	page.WaitText(thread+".content", "I will bring the canoe")
	switchTo(page, "user", fmt.Sprint(owl))
	page.WaitCount(".missing", 1)
}

func TestThePageShowsOnlyWhatIsTrue(t *testing.T) {
	f, server := startForum(t)
	page := visit(browser.Start(t), server.URL, otter)

	// The feed follows the inbox, also while a heart has the focus.
	page.Click("#post-2 .like")
	page.WaitCount("#post-2 .like[aria-pressed=true]", 1)
	_, err := f.comment(t.Context(), fox, otter, "", "one more")
	require.NoError(t, err)
	page.WaitExactText("#post-1 .count", "7")
	page.WaitCount("#post-2 .like:focus", 1)

	for _, missing := range []string{"/posts/99", "/users/99", "/users/x", "/nowhere"} {
		page.Run(`location.hash = "#/posts/1"`)
		page.WaitCount(newComment, 1)
		page.Run(`location.hash = "#` + missing + `"`)
		page.WaitCount(".missing", 1)
		page.WaitCount("tidings-comments", 0)
	}
	page.Run(`location.hash = "#/posts/2/999"`)
	page.WaitText(thread+".problem", "no longer here")
	page.WaitText(".post h2", "binoculars")

	server.Stop()
	page.Run(`{ const select = document.querySelector(".post select"); select.value = "mute"; select.dispatchEvent(new Event("change")) }`)
	page.WaitText("#notice", "can't be reached")
	page.WaitValue(".post select", "normal")
}

func TestTheBellMovesByItself(t *testing.T) {
	url, _, _ := runDemo(t)
	page := browser.Start(t).Open(url)
	page.Click(bell)
	page.WaitText(inbox+".item", english.replies[0])
}

func TestPagesFitEachScreenAndAreAccessible(t *testing.T) {
	f, server := startForum(t)
	for turn := range 5 {
		require.NoError(t, f.act(t.Context(), otter, turn))
	}
	server.Settle()
	page := browser.Start(t).Open(server.URL)
	page.WaitCount(".post", len(posts))

	for _, screen := range []struct {
		language, scheme, hint string
		width                  int64
	}{{"en", "light", "demo", 1200}, {"zh-CN", "dark", "演示", 1200}, {"zh-CN", "light", "演示", 320}, {"en", "dark", "demo", 375}} {
		page.Resize(screen.width, 800)
		page.SetColorScheme(screen.scheme)
		switchTo(page, "language", screen.language)
		page.WaitText(".hint", screen.hint)
		look := func(name string) {
			t.Helper()
			page.CheckAccessibility()
			assert.True(t, browser.Eval[bool](page, "document.documentElement.scrollWidth <= innerWidth"), name)
			page.Screenshot(fmt.Sprintf("%s-%s-%s-%d", name, screen.language, screen.scheme, screen.width))
		}
		for _, each := range []struct{ name, address, part string }{
			{"feed", "/", "#post-7"},
			{"profile", "/users/2/followers", ".tabs"},
			{"review", "/review", ".reported"},
			{"post", "/posts/1", newComment},
		} {
			page.Run(`location.hash = "#` + each.address + `"`)
			page.WaitCount(each.part, 1)
			page.WaitInView(".hint")
			look(each.name)
		}
		page.Click(thread + "[name=delete]")
		page.Click(thread + ".replies [name=reply]")
		page.Press("@")
		look("reply")
		page.Press(kb.Escape)
		page.Click(thread + "[name=cancel]")
		page.Run("scrollTo(0, 0)")
		page.Click(bell)
		page.Click(first + " .more")
		page.WaitCount(first+" [name=mute-post]", 1)
		look("bell")
		page.Click(inbox + "header [popovertarget]")
	}
}

func TestTheThemeAttributeOverridesTheSystem(t *testing.T) {
	_, server := startForum(t)
	page := browser.Start(t).Open(server.URL + "/#/posts/1")
	page.WaitCount(newComment, 1)
	page.WaitCount(bell, 1)
	const (
		components = `[...document.querySelectorAll("tidings-inbox, tidings-comments")]`
		schemes    = components + `.map(({shadowRoot}) => getComputedStyle(shadowRoot.querySelector(".themed")).colorScheme)`
	)

	page.SetColorScheme("dark")
	assert.Equal(t, []string{"dark", "dark"}, browser.Eval[[]string](page, schemes))
	page.Run(components + `.forEach((component) => component.setAttribute("theme", "light"))`)
	assert.Equal(t, []string{"light", "light"}, browser.Eval[[]string](page, schemes))
}
