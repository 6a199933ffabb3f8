//go:build integration

package operate_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"tidings/configs"
	"tidings/internal/apptest"
	"tidings/internal/testenv/browser"
	"tidings/model"
	"tidings/service/forum"
)

func TestConsoleModeration(t *testing.T) {
	const markup = `<img src=x onerror="document.title='run'"> **Cheap** watches`
	s := startSite(t, func(cfg *configs.Config) { cfg.CommentReview = configs.ReviewAll })
	s.Do(http.MethodPut, "/users/2", apptest.Body{"username": "<b>bob</b>"})
	s.Do(http.MethodPut, "/posts/1", apptest.Body{"authorId": 1, "title": "Tuning <i>Kafka</i>", "url": "/posts/1#{commentId}"})
	s.As(2).Comment(1, 0, "Thanks, that helped.\nWhich version do you run?")
	s.As(3).Comment(1, 0, "谢谢分享")
	s.As(2).Comment(1, 0, markup)

	page := browser.Start(t).Open(s.URL + "/admin")
	s.unlock(page)
	row := func(id model.ID) string { return fmt.Sprintf(".comment[data-key='%d']", id) }
	press := func(id model.ID, label string) { page.Click(fmt.Sprintf("%s [name='%s']", row(id), label)) }
	awaitState := func(id model.ID, state string) { page.WaitCount(row(id)+"[data-state="+state+"]", 1) }
	stored := func(id model.ID) model.CommentState {
		return apptest.Get[forum.Comment](s.Client, "/comments/%d", id).State
	}

	page.WaitExactText(row(3)+" blockquote", markup)
	page.WaitText(row(3), "<b>bob</b>")
	page.WaitCount("#moderation img, #moderation i", 0)
	press(2, "Suspend author") // The forum has not registered them.
	page.WaitText(row(2), "Unsuspend author")
	press(2, "Unsuspend author")
	page.WaitText(row(2), "Suspend author")

	// The second click of a double click lands on the button that has taken the place of the first.
	press(3, "Hide")
	awaitState(3, "hidden")
	restore := fmt.Sprintf(`document.querySelector(%q)`, row(3)+" [name=Restore]")
	page.Run(restore + `.dispatchEvent(new MouseEvent("click", {detail: 2}))`)
	assert.False(t, browser.Eval[bool](page, restore+".ariaDisabled !== null"), "it must not be at work")
	assert.Equal(t, model.CommentHidden, stored(3))

	// A poll points out a change, and leaves the rows, the focus and the scroll position alone.
	page.Run(restore + ".focus(); window.before = {button: document.activeElement, top: scrollY}")
	s.As(2).Do(http.MethodPatch, "/comments/1", apptest.Body{"content": "Visit my shop"})
	s.As(3).Comment(1, 0, "Another one")
	page.WaitExactText("[name=Refresh]", "Show changes")
	assert.True(t, browser.Eval[bool](page, "document.activeElement === before.button && scrollY === before.top"))
	page.WaitCount(".comment", 3)

	press(1, "Approve")
	page.WaitText("dialog", "has been edited")
	page.Click("dialog .cancel")
	page.WaitExactText(row(1)+" blockquote", "Visit my shop")
	assert.Equal(t, model.CommentPending, stored(1))
	press(1, "Approve")
	awaitState(1, "visible")

	press(3, "Suspend author")
	page.WaitText(row(1), "Unsuspend author")
	assert.True(t, apptest.Get[forum.User](s.Client, "/users/2").Suspended)
	page.Resize(1200, 1100)
	page.Run("scrollTo(0, 0)")
	page.Screenshot("moderation")
	page.CheckAccessibility()
	press(1, "Unsuspend author")
	page.WaitText(row(3), "Suspend author")

	press(2, "Delete")
	confirm(page)
	awaitState(2, "deleted")
	assert.Equal(t, http.StatusNotFound, s.Try(http.MethodGet, "/comments/2", nil).Status)
	page.Click("[name=Refresh]")
	page.WaitCount(".comment", 1)
	page.WaitText(row(4), "Another one")

	page.Click("[name=Hidden]")
	press(3, "Restore")
	awaitState(3, "visible")
	for reporter := range model.ID(4) {
		s.As(reporter+10).Do(http.MethodPost, "/comments/3/reports", apptest.Body{"reason": "<i>Spam</i>"})
	}
	page.Click("[name=Reported]")
	page.WaitText(row(3), "Reported by User 10: <i>Spam</i>")
	page.WaitText(row(3), "and 1 more")
	page.SetColorScheme("dark")
	page.Resize(390, 800)
	page.Wait(`document.documentElement.scrollWidth <= innerWidth`)
	page.Run(`document.querySelector("#moderation").scrollIntoView()`)
	page.Screenshot("moderation-phone")
	page.CheckAccessibility()
	press(3, "Clear reports")
	page.WaitCount(".cleared", 1)
	page.Click("[name=Refresh]")
	page.WaitText("#moderation", "No comment has reports")

	for range 10 {
		s.As(3).Comment(1, 0, "More of the same")
	}
	page.Click("[name=Pending]")
	page.WaitCount(".comment", 10)
	page.Click("[name=More]")
	page.WaitCount(".comment", 11)
}
