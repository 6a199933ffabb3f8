//go:build integration

package operate_test

import (
	"net/http"
	"strconv"
	"strings"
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
	s := startSite(t, func(cfg *configs.Config) {
		cfg.FanoutRate, cfg.CommentReview = 200, configs.ReviewAll
		cfg.ServiceKey = []string{strings.Repeat("密钥", 6)}
	})
	s.follow(3)
	s.Do(http.MethodPut, "/users/2", apptest.Body{"username": "bob"})
	s.Do(http.MethodPut, "/posts/237", apptest.Body{"authorId": 1, "title": "Tuning Kafka", "url": "/posts/237"})
	s.As(2).Comment(237, 0, "Thanks, that helped. Which version do you run?")
	page := browser.Start(t).Open(s.URL + "/admin/")

	page.Type("#key", "错误"+kb.Enter)
	page.WaitText("[role=alert]", "not the service key")
	page.WaitCount(".tile", 0)
	page.Screenshot("locked")
	page.CheckAccessibility()
	page.Go(s.URL + "/admin")
	s.unlock(page)
	assert.Empty(t, browser.Eval[string](page, `[...Object.keys(localStorage), ...Object.keys(sessionStorage)].join() + document.cookie + location.search`))

	page.WaitExactText("#dead-count strong", "3")
	page.WaitText("#channels [data-key=webhook]", "Failing")
	page.WaitText("#channels [data-key=webhook]", "503")
	page.WaitText("#messages", "The oldest has waited")
	page.WaitText("#groups", "mail")
	page.Click("#topics [data-key=follow] summary")

	const title = "<b>维护</b> on Sunday"
	page.Type("#title", title)
	page.Type("#body", "Back by <i>noon</i>")
	page.Type("#url", "notices")
	page.Type("#users", "2, x"+kb.Enter)
	page.WaitText("#compose [role=alert]", "User ids must be whole numbers, such as 111. “x” is not one.")
	page.Press(kb.End + kb.Backspace + "3" + kb.Enter)
	confirm(page)
	page.WaitText("#compose [role=alert]", "Link must be an http")
	page.Press(kb.Home + "/" + kb.Enter)
	page.WaitText("dialog", "goes to 2 users")
	page.WaitText("dialog", "Registered: bob")
	page.WaitText("dialog", "perhaps mistyped: 3")
	page.CheckAccessibility()
	confirm(page)
	for _, text := range []string{"Finished, but 1 id matched no registered user", "Back by <i>noon</i>", "/notices", "To 2 listed ids"} {
		page.WaitText("#announcements", text)
	}
	page.WaitText("#announcements", title)
	require.Len(t, s.Inbox(3), 1)
	page.Click("[name=Withdraw]")
	confirm(page)
	page.WaitText("#announcements", "There are none")
	assert.Empty(t, s.Inbox(3))

	page.Click("#dead [name=Show]")
	page.WaitText("dialog", mailFailure)
	page.WaitText("dialog", `"topic":"follow"`)
	page.WaitCount("main h1, dialog h1", 0)
	page.Screenshot("dead-letter")
	page.CheckAccessibility()
	page.Click("dialog .cancel")

	s.showTraffic(page)
	page.WaitCount("#topics [data-key=follow][open]", 1)

	s.fixed.Store(true)
	page.Click("#dead [name=Drop]")
	page.Click("dialog .cancel")
	page.Click("#dead [name=Drop]")
	confirm(page)
	page.WaitCount("#dead tbody", 2)
	page.DoubleClick("#dead [name=Replay]")
	page.WaitText("#confirmation", "is back in the queue mail")
	page.WaitCount("#dead tbody", 1)
	// The cards above move the button until they show that this replay is done.
	testenv.Await(t, "the first replay", func() bool { return s.mailed.Load() == 1 })
	page.WaitExactText("#dead-count strong", "1")
	page.Click("[name='Replay all']")
	confirm(page)
	page.WaitExactText("#confirmation", "Replayed 1 dead letter of mail.")
	page.WaitText("#dead", "There are none")
	testenv.Await(t, "both replays", func() bool { return s.mailed.Load() == 2 })

	s.Stop()
	page.WaitExactText("#banner", "These figures are out of date. The server can't be reached. Check your connection.")
	page.CheckAccessibility()
	page.Click("#lock")
	page.WaitCount(".tile", 0)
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
	page.Wait(`document.querySelector("progress:not([data-done])").value > 0`)

	page.Resize(1200, 1530)
	page.Run("scrollTo(0, 0)")
	page.SetColorScheme("light")
	page.Screenshot("light")
	page.CheckAccessibility()
	page.SetColorScheme("dark")
	page.Screenshot("dark")
	page.CheckAccessibility()
	page.Resize(390, 1400)
	page.Wait(`document.documentElement.scrollWidth <= innerWidth`)
	page.Run(`document.querySelector("#channels").scrollIntoView()`)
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
	page.Click("[name=Next]")
	page.WaitCount("#announcements li", 2)
	page.Click("[name=Previous]")
	page.WaitCount("#announcements li", 10)
}

func TestConsoleInFirefox(t *testing.T) {
	s := startSite(t, func(cfg *configs.Config) { cfg.CommentReview = configs.ReviewAll })
	s.follow(2)
	s.Publish(1, 1)
	s.As(2).Comment(1, 0, "Hello")
	page := browser.StartFirefox(t).Open(s.URL + "/admin")
	page.Type("#key", "错误"+kb.Enter)
	page.WaitText("[role=alert]", "not the service key")
	page.Reload()
	s.unlock(page)
	page.WaitText("#channels", "the receiver answered 503")

	page.Click("#moderation [name=Approve]")
	page.WaitCount(".comment[data-state=visible]", 1)

	page.WaitCount("#dead tbody", 2)
	s.fixed.Store(true)
	page.DoubleClick("#dead [name=Replay]")
	page.WaitText("#confirmation", "is back in the queue mail")

	page.Type("#title", "Maintenance")
	page.Type("#users", "1"+kb.Enter)
	confirm(page)
	page.WaitText("#announcements", "Sent to 1 of 1")
	page.Screenshot("firefox")
	page.Click("[name=Withdraw]")
	confirm(page)
	page.WaitText("#announcements", "There are none")
	page.WaitCount("#dead tbody", 1)
	assert.EqualValues(t, 1, s.mailed.Load())

	page.Go(s.URL + "/docs")
	page.WaitCount(".opblock", len(s.App.Handler().Routes()))
}
