//go:build integration

package web_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/handler"
	"tidings/internal/apptest"
	"tidings/internal/testenv"
	"tidings/internal/testenv/browser"
	"tidings/internal/wiring"
	"tidings/model"
)

// Ann wrote the one post, and is signed in at first.
const (
	backend = iota
	ann
	bob
	cat
)

const nobody = -1

type object = map[string]any

// forum is a page that embeds the components from another origin, over plain
// HTTP and under a strict Content-Security-Policy, with a real Tidings behind it.
type forum struct {
	t       *testing.T
	url     string
	tidings *apptest.Server

	signedIn, tokenLifetime atomic.Int64
	streamsOpened           atomic.Int64
	lists                   sync.RWMutex
	// failing holds the API paths that answer 503.
	failing sync.Map
	// answersToLose is how many of the next new comments are stored, but answered by a proxy's 502.
	answersToLose atomic.Int64
	// stream, while set, serves the stream in place of Tidings.
	stream atomic.Pointer[http.HandlerFunc]
}

func newForum(t *testing.T, changes ...func(*configs.Config)) *forum {
	t.Helper()
	f := &forum{t: t}
	f.signedIn.Store(ann)
	f.tokenLifetime.Store(int64(time.Hour))

	site := httptest.NewUnstartedServer(http.HandlerFunc(f.serveSite))
	t.Cleanup(site.Close)
	f.url = "http://" + strings.Replace(site.Listener.Addr().String(), "127.0.0.1", browser.InsecureHost, 1)
	cfg := testenv.Config(t)
	cfg.CORSOrigins = []string{f.url}
	for _, change := range changes {
		change(&cfg)
	}
	f.tidings = apptest.StartWith(t, cfg, wiring.With(wiring.Extensions{Wrap: f.observe}))
	site.Start()

	for id, name := range map[int]string{ann: "ann", bob: "bob", cat: "cat"} {
		f.do(backend, http.MethodPut, fmt.Sprint("/users/", id), object{"username": name})
	}
	f.do(backend, http.MethodPut, "/posts/1", object{"authorId": ann, "title": "A post", "url": "/#post"})
	return f
}

func (f *forum) serveSite(w http.ResponseWriter, r *http.Request) {
	switch server := f.tidings.URL; r.URL.Path {
	case "/token":
		if f.signedIn.Load() == nobody {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		token, err := wiring.Token(f.tidings.App.Config, fmt.Sprint(f.signedIn.Load()), time.Duration(f.tokenLifetime.Load()))
		assert.NoError(f.t, err)
		_ = json.NewEncoder(w).Encode(object{"token": token})
	case "/page.js":
		w.Header().Set("Content-Type", "text/javascript")
		fmt.Fprintf(w, `var server = %q, heard = [], summary = null;
			var root = () => document.querySelector("tidings-inbox").shadowRoot;
			var thread = () => document.querySelector("tidings-comments");
			addEventListener("tidings-notification", ({detail}) => heard.push(detail));
			addEventListener("tidings-summary", ({detail}) => summary = detail);`, server)
	default:
		w.Header().Set("Content-Security-Policy", "default-src 'self' "+server)
		comments := ""
		if r.URL.Path == "/thread" {
			comments = `<tidings-comments post="1" token-url="/token" user-url="/users/{userId}"></tidings-comments>`
		}
		fmt.Fprintf(w, `<!doctype html><html lang="en"><title>A forum</title><script src="/page.js"></script>
			<script type="module" src="%[1]s/inbox.js"></script><script type="module" src="%[1]s/comments.js"></script>
			<nav><tidings-inbox token-url="/token"></tidings-inbox> <a href="#about">About</a></nav><main><h1>A post</h1>%[2]s</main>`, server, comments)
	}
}

// observe counts streams, and lets a test hold back the list or make a route fail in some way.
func (f *forum) observe(api http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, fails := f.failing.Load(strings.TrimPrefix(r.URL.Path, handler.Prefix)); fails {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		switch r.URL.Path {
		case handler.Prefix + "/posts/1/comments":
			if r.Method == http.MethodPost && f.answersToLose.Load() > 0 {
				f.answersToLose.Add(-1)
				api.ServeHTTP(httptest.NewRecorder(), r)
				w.WriteHeader(http.StatusBadGateway)
				return
			}
		case handler.Prefix + "/notifications/stream":
			f.streamsOpened.Add(1)
			if serve := f.stream.Load(); serve != nil {
				w.Header().Set("Access-Control-Allow-Origin", f.url)
				(*serve)(w, r)
				return
			}
		case handler.Prefix + "/notifications":
			f.lists.RLock()
			defer f.lists.RUnlock()
		}
		api.ServeHTTP(w, r)
	})
}

func (f *forum) holdLists() (release func()) {
	f.lists.Lock()
	release = sync.OnceFunc(f.lists.Unlock)
	f.t.Cleanup(release)
	return release
}

// open returns a tab that has read its summary, after all that was done so far has been delivered.
func (f *forum) open(b *browser.Browser) *browser.Page {
	f.t.Helper()
	f.tidings.Settle()
	page := b.Open(f.url)
	page.Wait("summary")
	return page
}

func (f *forum) do(user model.ID, method, path string, body any) (reply object) {
	f.t.Helper()
	client := f.tidings.Client
	if user != backend {
		client = client.As(user)
	}
	client.Do(method, path, body).Into(&reply)
	return reply
}

func (f *forum) like(user model.ID) {
	f.t.Helper()
	f.do(user, http.MethodPut, "/posts/1/like", nil)
}

func (f *forum) comment(user model.ID, content string) {
	f.t.Helper()
	f.tidings.As(user).Comment(1, 0, content)
}

func (f *forum) eventually(condition func() bool, what string) {
	f.t.Helper()
	require.Eventually(f.t, condition, apptest.Patience, 20*time.Millisecond, what)
}

func (f *forum) waitFor(path string, condition func(reply object) bool) {
	f.t.Helper()
	f.eventually(func() bool { return condition(f.do(ann, http.MethodGet, path, nil)) }, path)
}

func (f *forum) waitForStreams(want int64) {
	f.t.Helper()
	f.eventually(func() bool { return int64(testutil.ToFloat64(f.tidings.App.Metrics.OpenStreams)) == want }, fmt.Sprint(want, " open streams"))
}
