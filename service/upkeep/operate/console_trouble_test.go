//go:build integration

package operate_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/consumer"
	"tidings/internal/apptest"
	"tidings/internal/store"
	"tidings/internal/testenv/browser"
	"tidings/model"
)

func TestConsoleShowsAnyChannelsTrouble(t *testing.T) {
	s, results := startWithSMS(t, consumer.Retry{Attempts: 2, First: 1})
	s.Do(http.MethodPut, "/users/1", apptest.Body{"username": "ann"})
	page := browser.Start(t).Open(s.URL + "/admin")
	s.unlock(page)
	const row = "#channels [data-key=sms]"
	page.WaitText(row, "Healthy")

	// The second attempt hangs, so the job counts as running.
	s.Do(http.MethodPost, "/announcements", apptest.Body{"title": "Hello", "all": true})
	failure := errors.New(strings.Repeat("the gateway did not answer, ", 12) + "and that is all")
	results <- failure
	page.WaitText(row, "Failing")
	page.WaitCount(row+" time", 1)
	page.WaitExactText(row+" .long", failure.Error())
	page.Wait(`[...document.querySelectorAll(".long")].every((text) => text.scrollWidth <= text.clientWidth)`)

	results <- failure
	page.WaitText(row, "Has dead letters")
	page.WaitText("#dead .message", "To ann (user 1): Hello")

	s.failAnnouncement(1)
	page.WaitText("#announcements", "Failed at 1 of 1")
	page.WaitText("#announcements", "To everyone")

	require.NoError(t, s.App.Store.Write(t.Context(), func(tx *store.Tx) error {
		for i := range store.CountLimit + 1 {
			tx.Enqueue(model.Job{Queue: "retired", Origin: fmt.Sprint(i)})
		}
		return nil
	}))
	page.WaitText("#queues [data-key=retired]", "1,000+")
	page.Resize(1200, 1700)
	page.Screenshot("trouble")
}

func TestConsolePollsDisturbNothing(t *testing.T) {
	s := startSite(t, func(cfg *configs.Config) { cfg.FanoutRate = 10 })
	s.follow(1)
	users := make([]model.ID, 5000)
	for i := range users {
		users[i] = model.ID(i + 1)
	}
	s.Do(http.MethodPost, "/announcements", apptest.Body{"title": "Slow", "userIds": users})
	page := browser.Start(t).Open(s.URL + "/admin")
	s.unlock(page)
	page.WaitText("#channels", "503")
	page.WaitCount("#dead tbody", 1)
	awaitPoll := func() {
		before := browser.Eval[int](page, `document.querySelector("progress").value`)
		page.Wait(fmt.Sprintf(`document.querySelector("progress").value > %d`, before))
	}

	page.Resize(390, 800)
	page.Run(`document.querySelector("#channels .scroll").scrollLeft = 80;
		document.querySelector("[name=Withdraw]").focus();
		getSelection().selectAllChildren(document.querySelector("#channels .long"));
		window.state = () => JSON.stringify([document.querySelector("#channels .scroll").scrollLeft, document.activeElement.name, String(getSelection())])`)
	awaitPoll()
	awaitPoll()
	assert.JSONEq(t, `[80, "Withdraw", "the receiver answered 503"]`, browser.Eval[string](page, "state()"))

	// A poll changes the row between the press and the release.
	at := browser.Eval[[]float64](page, `(({x, y}) => [x + 9, y + 9])(document.querySelector("[name=Withdraw]").getBoundingClientRect())`)
	page.Do(chromedp.MouseEvent("mousePressed", at[0], at[1], chromedp.ButtonLeft, chromedp.ClickCount(1)))
	awaitPoll()
	page.Do(chromedp.MouseEvent("mouseReleased", at[0], at[1], chromedp.ButtonLeft, chromedp.ClickCount(1)))
	page.WaitText("dialog", "Withdraw this announcement?")
}

func TestConsoleWhenAnswersAreLost(t *testing.T) {
	s := startSite(t)
	s.Register(1)
	var loseAnswers, hang atomic.Bool
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case hang.Load():
			<-r.Context().Done()
		case loseAnswers.Load() && r.Method == http.MethodPost:
			s.App.Handler().ServeHTTP(httptest.NewRecorder(), r)
			w.WriteHeader(http.StatusBadGateway)
		default:
			s.App.Handler().ServeHTTP(w, r)
		}
	}))
	t.Cleanup(proxy.Close)
	page := browser.Start(t).Open(proxy.URL + "/admin")
	s.unlock(page)

	loseAnswers.Store(true)
	page.Click("#everyone")
	page.Type("#title", "Once"+kb.Enter)
	confirm(page)
	page.WaitText("#compose [role=alert]", "It may have gone out")
	loseAnswers.Store(false)
	page.Click("#compose .primary")
	confirm(page)
	page.WaitText("#confirmation", "on its way")
	assert.Len(t, s.Inbox(1), 1)

	// The page's own timeout is cut short, so that the test need not wait for it.
	page.Run(`const timeout = AbortSignal.timeout.bind(AbortSignal); AbortSignal.timeout = () => timeout(200)`)
	hang.Store(true)
	page.WaitText("#banner", "The server took too long to answer.")
	page.Click("#lock")
	page.Type("#key", "any"+kb.Enter)
	page.WaitExactText("[role=alert]", "The server took too long to answer.")
}
