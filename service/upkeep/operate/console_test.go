//go:build integration

package operate_test

import (
	"net/http"
	"strconv"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/internal/apptest"
	"tidings/internal/testenv"
	"tidings/internal/testenv/browser"
	"tidings/model"
)

func (s *site) unlock(page *browser.Page) {
	page.Type("#key", s.App.Config.ServiceKey[0]+kb.Enter)
	page.WaitCount(".tile", 5)
}

func confirm(page *browser.Page) {
	page.Click("dialog .primary")
	page.WaitCount("dialog", 0)
}

func TestConsole(t *testing.T) {
	s := startSite(t, func(cfg *configs.Config) { cfg.FanoutRate = 200 })
	s.follow(3)
	page := browser.Start(t).Open(s.URL + "/admin")

	page.Type("#key", "wrong"+kb.Enter)
	page.WaitText("[role=alert]", "not the service key")
	page.WaitCount("main", 0)
	page.Screenshot("locked")
	page.Go(s.URL + "/admin")
	s.unlock(page)
	assert.Empty(t, browser.Eval[string](page, `[...Object.keys(localStorage), ...Object.keys(sessionStorage)].join() + document.cookie + location.search`))

	page.WaitExactText("#dead-count strong", "3")
	page.WaitText("#queues", "503")
	page.WaitText("#webhooks", "The oldest has waited")
	page.WaitText("#groups", "mail")
	page.Click("#topics [data-name=follow] summary")

	const title = "<b>维护</b> on Sunday"
	page.Type("#title", title)
	page.Type("#users", "2, x")
	page.Click("#compose .primary")
	confirm(page)
	page.WaitText("#compose [role=alert]", `"x" is not an id`)
	page.Type("#users", kb.End+kb.Backspace+"3")
	page.Click("#compose .primary")
	page.WaitText("dialog", "goes to 2 users")
	confirm(page)
	page.WaitText("#announcements", "Sent to 2 of 2")
	page.WaitText("#announcements", title)
	require.Len(t, s.Inbox(3), 1)
	page.Click("[data-action=Withdraw]")
	confirm(page)
	page.WaitText("#announcements", "There are none")
	assert.Empty(t, s.Inbox(3))

	page.Click("#dead [data-action=Show]")
	page.WaitText("dialog", mailFailure)
	page.WaitText("dialog", `"topic":"follow"`)
	page.WaitCount("main h1, dialog h1", 0)
	page.Screenshot("dead-letter")
	page.Click("dialog .cancel")

	s.showTraffic(page)
	page.WaitCount("#topics [data-name=follow][open]", 1)

	s.fixed.Store(true)
	page.Click("#dead [data-action=Drop]")
	page.Click("dialog .cancel")
	page.Click("#dead [data-action=Drop]")
	confirm(page)
	page.WaitCount("#dead tbody tr", 2)
	page.Click("#dead [data-action=Replay]")
	page.WaitCount("#dead tbody tr", 1)
	// The cards above move the button until they show that this replay is done.
	testenv.Await(t, "the first replay", func() bool { return s.mailed.Load() == 1 })
	page.WaitExactText("#dead-count strong", "1")
	page.Click("[data-action='Replay all']")
	confirm(page)
	page.WaitText("#dead", "There are none")
	testenv.Await(t, "both replays", func() bool { return s.mailed.Load() == 2 })

	s.Stop()
	page.WaitText("#banner", "out of date")
	page.Click("#lock")
	page.WaitCount("main", 0)
}

// showTraffic checks that the charts and a fan-out's progress move, and takes the pictures.
func (s *site) showTraffic(page *browser.Page) {
	users := make([]model.ID, 20_000)
	for i := range users {
		users[i] = model.ID(i + 1)
	}
	s.Do(http.MethodPost, "/announcements", apptest.Body{"title": "New posting rules", "userIds": users[:40]})
	s.Do(http.MethodPost, "/announcements", apptest.Body{"title": "Maintenance on Sunday", "userIds": users})
	for round, size := range []int{120, 420, 300, 760, 560, 640} {
		likes := make([]apptest.Body, size)
		for i := range likes {
			likes[i] = apptest.Body{"topic": "like", "userId": i + 2, "entityType": 1, "entityId": round + 1, "entityUserId": 1}
		}
		drawn := browser.Eval[string](page, `document.querySelector("#throughput svg").innerHTML`)
		s.Do(http.MethodPost, "/events", likes)
		page.Wait(`document.querySelector("#throughput svg").innerHTML !== ` + strconv.Quote(drawn))
	}
	page.Wait(`[...document.querySelector("#throughput polyline").points].some((point) => point.y < 90)`)
	page.WaitText("#lag .legend", "inbox")
	page.WaitText("#announcements", "of 20,000")
	page.Wait(`document.querySelector("progress:not(.done)").value > 0`)

	page.Resize(1200, 1250)
	page.Run("scrollTo(0, 0)")
	page.SetColorScheme("light")
	page.Screenshot("light")
	page.SetColorScheme("dark")
	page.Screenshot("dark")
	page.Resize(390, 1720)
	page.Wait(`document.documentElement.scrollWidth <= innerWidth`)
	page.Screenshot("phone")
	page.Resize(1200, 800)
}

func TestConsoleWithTheBrokerDown(t *testing.T) {
	s := startSite(t, hungBroker(t))
	s.follow(2)
	for range 11 {
		s.Do(http.MethodPost, "/announcements", apptest.Body{"title": "Earlier", "all": true})
	}
	page := browser.Start(t).Open(s.URL + "/admin")
	s.unlock(page)
	page.WaitExactText("#state", "Kafka is down")
	page.WaitExactText("#backlog strong", "2")
	page.WaitExactText("#behind strong", "–")
	page.WaitText("#groups", "relay")
	page.Screenshot("broker-down")

	page.Type("#title", "Notifications are late")
	page.Click("#everyone")
	page.Click("#compose .primary")
	confirm(page)
	page.WaitText("#announcements li:first-child", "Notifications are late")
	page.WaitText("#announcements li:first-child", "Sent to 1 of 1")
	page.Click("[data-action=Next]")
	page.WaitCount("#announcements li", 2)
	page.Click("[data-action=Previous]")
	page.WaitCount("#announcements li", 10)
}
