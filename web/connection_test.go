//go:build integration

package web_test

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"

	"tidings/internal/testenv/browser"
	"tidings/internal/wait"
)

func TestTenTabsShareOneStream(t *testing.T) {
	f := newForum(t)
	b := browser.Start(t)
	tabs := make([]*browser.Page, 10)
	for i := range tabs {
		tabs[i] = f.open(b)
	}
	assert.False(t, browser.Eval[bool](tabs[0], "isSecureContext"), "sharing must work on plain HTTP")

	f.like(bob)
	for _, tab := range tabs {
		tab.WaitExactText(badge, "1")
	}
	f.waitForStreams(1)

	// Whichever tab holds the stream, it is among these.
	last := tabs[9]
	for _, tab := range tabs[:9] {
		tab.Close()
	}
	f.comment(cat, "after the others closed")
	last.WaitExactText(badge, "2")
	f.waitForStreams(1)

	last.Run(`document.querySelector("tidings-inbox").remove()`)
	f.waitForStreams(0)
}

func TestAFrozenTabLosesTheStream(t *testing.T) {
	f := newForum(t)
	b := browser.Start(t)
	frozen := f.open(b)
	f.waitForStreams(1)
	awake := f.open(b)
	setLifecycle := func(state page.SetWebLifecycleStateState) {
		frozen.Do(chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
			_, err := chromedp.Call(ctx, page.SetWebLifecycleState, page.SetWebLifecycleStateParams{State: state})
			return err
		}))
	}

	setLifecycle("frozen")
	f.like(bob)
	awake.WaitExactText(badge, "1")

	setLifecycle("active")
	f.waitForStreams(1)
	frozen.WaitExactText(badge, "1")
}

func TestTheBellWorksAfterTheBackButton(t *testing.T) {
	f := newForum(t)
	tab := f.open(browser.Start(t))
	f.waitForStreams(1)
	tab.Go(f.tidings.URL + "/healthz")
	f.waitForStreams(0)

	f.like(bob)
	tab.Back()
	tab.WaitExactText(badge, "1")
	f.comment(cat, "welcome back")
	tab.WaitExactText(badge, "2")
}

func TestTheStreamOutlivesItsTokens(t *testing.T) {
	f := newForum(t)
	f.tokenLifetime.Store(int64(3 * time.Second))
	tab := f.open(browser.Start(t))

	f.eventually(func() bool { return f.streamsOpened.Load() >= 2 }, "the first stream ends with its token")
	f.like(bob)
	tab.WaitExactText(badge, "1")
	tab.Wait(`heard.length === 1`)
}

func TestARefusedTokenIsReplaced(t *testing.T) {
	f := newForum(t)
	f.like(bob)
	tab := f.open(browser.Start(t))

	tab.Run(`window.asked = 0; window.errors = 0;
		addEventListener("tidings-error", () => errors++);
		document.querySelector("tidings-inbox").getToken = async () => {
			const {token} = await (await fetch("/token")).json();
			return ++asked === 1 ? token.replace(/[^.]+$/, "stale") : token;
		}`)
	tab.WaitExactText(badge, "1")
	assert.Equal(t, []int{2, 0}, browser.Eval[[]int](tab, "[asked, errors]"))
}

func TestAnotherUsersTokenShowsTheirInbox(t *testing.T) {
	f := newForum(t)
	f.tokenLifetime.Store(int64(3 * time.Second))
	f.like(cat)
	tab := f.open(browser.Start(t))
	tab.WaitExactText(badge, "1")

	f.signedIn.Store(bob)
	tab.Wait("summary.seq === 0")
	tab.WaitExactText(badge, "")
	f.comment(cat, "hello @bob")
	tab.Wait(`heard.some(({type}) => type === "mention")`)
}

func TestTabsOfDifferentUsersHearOnlyTheirOwn(t *testing.T) {
	f := newForum(t)
	b := browser.Start(t)
	anns := f.open(b)
	f.signedIn.Store(bob)
	bobs := f.open(b)
	f.waitForStreams(2)

	f.comment(cat, "hello @bob")
	anns.Wait(`heard.length > 0`)
	bobs.Wait(`heard.length > 0`)
	const types = `heard.map(({type}) => type)`
	assert.Equal(t, []string{"comment"}, browser.Eval[[]string](anns, types))
	assert.Equal(t, []string{"mention"}, browser.Eval[[]string](bobs, types))
}

func TestAStreamIsReplacedOnceItsHeartbeatsStop(t *testing.T) {
	f := newForum(t)
	var beating atomic.Bool
	beating.Store(true)
	var beats atomic.Int64
	f.stream.Store(new(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for wait.Pause(r.Context(), 100*time.Millisecond) {
			if beating.Load() {
				beats.Add(1)
				fmt.Fprint(w, ": heartbeat\n\n")
				_ = http.NewResponseController(w).Flush()
			}
		}
	})))
	tab := f.open(browser.Start(t))
	f.eventually(func() bool { return beats.Load() > 0 }, "the stream opens")
	// The page's 35 s of patience become 3.5 s.
	tab.Run(`{ const wait = setTimeout; setTimeout = (callback, ms) => wait(callback, ms === 35000 ? 3500 : ms) }`)
	f.stream.Store(nil)

	// Opening the panel reads the summary, whatever the stream does.
	f.like(bob)
	f.tidings.Settle()
	tab.Click(bell)
	tab.Wait("summary.unread === 1")
	tab.Press(kb.Escape)

	f.eventually(func() bool { return beats.Load() > 50 }, "heartbeats alone keep the stream")
	assert.EqualValues(t, 1, f.streamsOpened.Load())
	beating.Store(false)
	f.comment(cat, "while the stream is silent")
	tab.Wait("summary.unread === 2")
}

func TestSigningOutTakesTheInboxOffTheScreen(t *testing.T) {
	f := newForum(t)
	f.tokenLifetime.Store(int64(3 * time.Second))
	f.like(bob)
	tab := f.open(browser.Start(t))
	tab.Click(bell)
	tab.WaitCount(items, 1)

	f.signedIn.Store(nobody)
	tab.WaitCount(inbox+"*", 0)
	f.waitForStreams(0)

	f.signedIn.Store(ann)
	tab.Run(`document.dispatchEvent(new Event("visibilitychange"))`)
	tab.WaitCount(bell, 1)
}
