//go:build integration

package web_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/handler"
	"tidings/handler/token"
	"tidings/internal/apptest"
	"tidings/internal/store"
	"tidings/internal/testenv/browser"
	"tidings/model"
)

// pushServiceScript takes the place of the browser's push service, which is on the internet. The worker, its
// notifications and the permission are real.
const pushServiceScript = `
const json = %s;
const subscription = { endpoint: json.endpoint, toJSON: () => json, unsubscribe: async () => localStorage.removeItem("subscribed") };
PushManager.prototype.getSubscription = async () => (localStorage.subscribed ? subscription : null);
PushManager.prototype.subscribe = async (options) => ((localStorage.subscribed = options.applicationServerKey), subscription);
var registration = () => navigator.serviceWorker.getRegistration("/tidings-push/");
var tellWorker = async (message) => (await registration()).active.postMessage(message);
var shown = async () => (await (await registration()).getNotifications()).map((n) => n.title).join();
var opened;
navigator.serviceWorker.onmessage = ({ data }) => (opened = data);
`

// forumWorker is the one line that a forum serves, and a way for the test to fire the worker's events.
const forumWorker = `importScripts("%s/push-worker.js");
onmessage = async ({ data, source }) => {
	clients.openWindow = async (address) => source.postMessage(address);
	const [notification] = await registration.getNotifications();
	const event = data === "click" ? new NotificationEvent("notificationclick", { notification }) : new PushEvent("push", { data: JSON.stringify(data) });
	event.waitUntil = (work) => work.then(() => data === "click" || source.postMessage("handled " + data.seq));
	dispatchEvent(event);
};`

func allowNotifications(page *browser.Page, origin string, setting cdpbrowser.PermissionSetting) {
	page.Do(chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		permission := &cdpbrowser.PermissionDescriptor{Name: "notifications"}
		_, err := chromedp.Call(ctx, cdpbrowser.SetPermission, cdpbrowser.SetPermissionParams{Permission: permission, Setting: setting, Origin: origin})
		return err
	}))
}

func TestPushFromTheSwitchToAClickAndAnotherUser(t *testing.T) {
	// Push needs a secure page, and loopback counts as one. This site is also where pushes are sent.
	mux := http.NewServeMux()
	site := httptest.NewServer(mux)
	t.Cleanup(site.Close)
	f := newForum(t, apptest.WithPush(t, site.URL), func(cfg *configs.Config) { cfg.CORSOrigins = []string{site.URL} })
	subscription, err := json.Marshal(apptest.NewBrowser(t, site.URL+"/endpoint").Subscription)
	require.NoError(t, err)
	mux.HandleFunc("/", f.serveSite)
	mux.HandleFunc("/page.js", func(w http.ResponseWriter, r *http.Request) {
		f.serveSite(w, r)
		fmt.Fprintf(w, pushServiceScript, subscription)
	})
	mux.HandleFunc("/tidings-push-worker.js", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/javascript")
		fmt.Fprintf(w, forumWorker, f.tidings.URL)
	})
	subscriber := func() (user model.ID) {
		require.NoError(t, f.tidings.App.Store.Read(t.Context(), func(tx *store.Tx) error {
			user = tx.PushSubscriber(model.PushSubscriptionID(site.URL + "/endpoint"))
			return nil
		}))
		return user
	}

	page := browser.Start(t).Open(site.URL)
	allowNotifications(page, site.URL, cdpbrowser.PermissionSettingDenied)
	openSettings(page)
	page.Click(inbox + "input[name=push-here]")
	page.WaitText(inbox+".refusal", "This browser blocks notifications")
	waitChecked(page, "push-here", false)
	page.Screenshot("push-settings")

	allowNotifications(page, site.URL, cdpbrowser.PermissionSettingGranted)
	page.Click(inbox + "input[name=push-here]")
	f.eventually(func() bool { return subscriber() == ann }, "the subscription")
	assert.Equal(t, f.do(ann, http.MethodGet, "/channels", nil)["pushKey"], browser.Eval[string](page, "localStorage.subscribed"))
	page.Reload()
	openSettings(page)
	waitChecked(page, "push-here", true)
	page.Reload()

	f.like(bob)
	page.Wait("summary?.unseen === 1")
	item := f.tidings.Inbox(ann)[0]
	links := handler.Links{PublicURL: f.tidings.URL, Keys: token.NewKeys(f.tidings.App.Config.JWTSecret)}
	readURL, err := links.MarkRead(model.NotificationKey{UserID: ann, ID: item.ID})
	require.NoError(t, err)
	for _, step := range [][2]int{{1, 1}, {3, 3}, {2, 3}} { // The last one comes late.
		page.Run(fmt.Sprintf(`tellWorker({id: "%d", seq: %d, title: "%[2]d likes", body: "", url: "/#post", readUrl: %q, time: "2027-01-04T00:00:00Z"})`, item.ID, step[0], readURL))
		page.Wait(fmt.Sprintf(`opened === "handled %d"`, step[0]))
		page.Wait(fmt.Sprintf(`shown().then((titles) => titles === "%d likes")`, step[1]))
	}
	page.Run(`tellWorker("click")`)
	page.Wait(fmt.Sprintf("opened === %q", site.URL+"/#post"))
	page.Wait("summary.unread === 0")

	f.signedIn.Store(bob)
	page.Reload()
	f.eventually(func() bool { return subscriber() == 0 }, "the first user's subscription to end")
	page.Wait("!localStorage.subscribed")
}
