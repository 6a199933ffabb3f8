//go:build integration

package web_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"

	"tidings/internal/testenv/browser"
	"tidings/web"
)

// openSharedCode opens a page whose globals are the exports of the shared modules. It has a list
// that draw(...keys) redraws, in which a row's button records its key and removes the row.
func openSharedCode(t *testing.T) *browser.Page {
	t.Helper()
	mux := http.NewServeMux()
	mux.Handle("/common/", http.FileServerFS(web.Assets))
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte(`<!doctype html><ul tabindex="-1"></ul>`))
	})
	mux.HandleFunc("/hang", func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	mux.HandleFunc("/drop", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	mux.HandleFunc("/proxy", func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "<h1>Oops", http.StatusBadGateway) })
	mux.HandleFunc("/locked", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"code": "post_locked", "detail": "it is locked"}`, http.StatusForbidden)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)

	page := browser.Start(t).Open(server.URL)
	page.Run(`(async () => {
		for (const name of ["dom", "patch", "clicks", "request"]) Object.assign(window, await import("/common/" + name + ".js"));
		guardClicks(document);
		window.pressed = [];
		window.draw = (...keys) => patch(document.querySelector("ul"), keys.map((key) => {
			const onclick = () => {
				pressed.push(key);
				draw(...keys.filter((other) => other !== key));
			};
			return h("li", {"data-key": key}, h("button", {onclick}, "Remove"), h("input"), h("b", {}, key), h("i", {}, keys.length));
		}));
		draw("a", "b", "c", "d");
	})()`)
	return page
}

func TestARedrawKeepsTheFocusTheSelectionAndWhatWasTyped(t *testing.T) {
	page := openSharedCode(t)
	page.Type("[data-key=c] input", "a draft")
	page.Run(`draw("c", "new", "b", "d", "a")`)
	page.WaitExactText("b", "c\nnew\nb\nd\na")
	page.WaitExactText("[data-key=c] i", "5")
	assert.Equal(t, "a draft", browser.Eval[string](page, "document.activeElement.value"))

	page.Click("[data-key=b] b")
	page.Run(`getSelection().selectAllChildren(document.querySelector("[data-key=b] b")); draw("new", "b", "d", "c")`)
	assert.Equal(t, "b", browser.Eval[string](page, "getSelection().toString()"))

	page.Run(`document.querySelector("[data-key=b] button").focus()`)
	page.Press(kb.Enter)
	page.WaitCount("[data-key=d] button:focus", 1)
	page.Run(`draw()`)
	page.WaitCount("ul:focus", 1)
}

func TestClicksThatWereNotMeantAreIgnored(t *testing.T) {
	page := openSharedCode(t)
	// The next row arrives under the pointer between the two clicks.
	page.DoubleClick("[data-key=a] button")
	assert.Equal(t, []string{"a"}, browser.Eval[[]string](page, "pressed"))

	page.Click("[data-key=b] button")
	assert.Equal(t, []string{"a", "b"}, browser.Eval[[]string](page, "pressed"))

	// A new row pushes "c" to where the user aimed at "d". Timers are stopped, so that is still news.
	page.WaitCount("[data-moved]", 0)
	box := browser.Eval[map[string]float64](page, `document.querySelector("[data-key=d] button").getBoundingClientRect().toJSON()`)
	page.Run(`setTimeout = () => 0; draw("new", "c", "d")`)
	page.Do(chromedp.MouseClickXY(box["x"]+5, box["y"]+5))
	page.WaitCount("[data-key=c] button:focus", 1)
	assert.Equal(t, []string{"a", "b"}, browser.Eval[[]string](page, "pressed"))
}

func TestEveryFailedRequestIsPutInOurWords(t *testing.T) {
	page := openSharedCode(t)
	for call, want := range map[string]string{
		`"/hang", {timeoutMs: 300}`: "timeout true The server took too long to answer.",
		`"/drop"`:                   "unreachable true The server can't be reached. Check your connection.",
		`"/proxy"`:                  "serverError true The server has a problem. Try again shortly.",
		`"/"`:                       "serverError true The server has a problem. Try again shortly.",
		`"/locked", {method: "POST", body: "字".repeat(30000)}`: "refused false it is locked",
	} {
		got := browser.Eval[string](page, `request(`+call+`).catch((error) => [error.kind, error.mayHaveSucceeded, error.message].join(" "))`)
		assert.Equal(t, want, got, call)
	}
}
