//go:build integration

package web_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"

	"tidings/internal/apptest"
	"tidings/internal/testenv/browser"
)

// The test browser resolves no outside name, so this also shows that the page works offline.
func TestTheReferenceLeadsToAFirstRequest(t *testing.T) {
	server := apptest.Start(t)
	server.Publish(7, 1)
	server.As(2).Do(http.MethodPut, "/posts/7/like", nil)
	server.Settle()
	underPrefix := httptest.NewServer(http.StripPrefix("/tidings", server.App.Handler()))
	t.Cleanup(underPrefix.Close)

	page := browser.Start(t).Open(underPrefix.URL + "/tidings/docs/")
	operations := len(server.App.Handler().Routes())
	page.WaitCount(".opblock", operations)
	page.WaitText(".info", "Authorization: Bearer")
	page.Screenshot("docs")
	page.CheckAccessibility()

	token := strings.TrimPrefix(server.As(1).Header.Get("Authorization"), "Bearer ")
	page.Click(".btn.authorize")
	for scheme, credential := range map[string]string{"serviceKey": server.App.Config.ServiceKey[0], "userToken": token} {
		page.Run(`[...document.querySelectorAll(".auth-container")].find((form) => form.querySelector("code").textContent === "` + scheme + `").id = "` + scheme + `"`)
		page.Type("#"+scheme+" input", credential+kb.Enter)
		page.WaitText("#"+scheme, "Authorized")
	}
	page.CheckAccessibility()
	page.Click(".close-modal")

	page.Type(".operation-filter-input", "Unread")
	page.WaitCount("#operations-Users-getUser", 0)
	page.WaitCount("#operations-Notifications-getSummary, #operations-Notifications-markRead", 2)
	const list = "#operations-Notifications-listNotifications "
	page.Click(list + ".opblock-summary-control")
	page.WaitText(list+".example", "Bob liked your post")
	page.Click(list + ".try-out__btn")
	page.Click(list + ".execute")
	page.WaitText(list+".live-responses-table", "User 2 liked your post")
	page.Resize(1200, 2400)
	page.Run(`document.querySelector(".filter").scrollIntoView()`)
	page.Screenshot("docs-operation")
	page.CheckAccessibility()

	page.Resize(375, 2400)
	page.Run("scrollTo(0, 0)")
	page.Screenshot("docs-phone")
	assert.LessOrEqual(t, browser.Eval[int](page, "document.documentElement.scrollWidth"), 375)
}
