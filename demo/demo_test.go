package demo

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/internal/apptest"
	"tidings/internal/testenv"
	"tidings/internal/wiring"
	"tidings/model"
)

type writerFunc func([]byte)

func (w writerFunc) Write(p []byte) (int, error) { w(p); return len(p), nil }

// runDemo starts the demo as its command does, and returns what it printed.
func runDemo(t *testing.T) (url, serviceKey string, stop func()) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	printed, ended := make(chan string, 1), make(chan error, 1)
	go func() {
		defer close(printed)
		out := writerFunc(func(text []byte) { printed <- string(text) })
		ended <- Run(ctx, Options{Addr: "127.0.0.1:0", Out: out, Logger: slog.New(slog.DiscardHandler)})
	}()
	stop = sync.OnceFunc(func() {
		cancel()
		assert.NoError(t, <-ended)
	})
	t.Cleanup(stop)
	found := regexp.MustCompile(`(?s)(http://\S+).*Service key +(\S+)`).FindStringSubmatch(<-printed)
	require.NotNil(t, found, "the demo prints its address and key")
	return found[1], found[2], stop
}

// startForum starts a seeded forum with no background activity, on the servers that the tests have.
func startForum(t *testing.T) (*forum, *apptest.Server) {
	t.Helper()
	f := newForum(testenv.Config(t))
	require.NoError(t, f.writeReviewWords())
	server := apptest.StartWith(t, f.cfg, wiring.With(wiring.Extensions{Wrap: f.wrap, Channels: f.mailbox.channels()}))
	require.NoError(t, f.seed(t.Context(), server.URL))
	return f, server
}

func TestRunIgnoresSettingsAndLeavesNothingBehind(t *testing.T) {
	temp, data := t.TempDir(), t.TempDir()
	t.Setenv("TMPDIR", temp)
	t.Setenv("TIDINGS_DATA_DIR", data)
	for _, name := range []string{"TIDINGS_MYSQL_DSN", "TIDINGS_KAFKA_BROKERS", "TIDINGS_REDIS_URL"} {
		t.Setenv(name, "not a valid value")
	}
	count := func(dir string) int {
		entries, err := os.ReadDir(dir)
		require.NoError(t, err)
		return len(entries)
	}

	url, key, stop := runDemo(t)
	backend := apptest.NewClient(t, url, configs.Config{ServiceKey: []string{key}})
	backend.Settle()
	assert.NotEmpty(t, apptest.All[any](backend.With("X-User-Id", "1"), "/notifications?"))
	assert.Equal(t, 1, count(temp))

	stop()
	assert.Zero(t, count(temp))
	assert.Zero(t, count(data))
}

func TestOnlyLoopbackAddressesPass(t *testing.T) {
	for _, addr := range []string{"127.0.0.1:8080", "localhost:0", "[::1]:8080"} {
		assert.NoError(t, checkAddr(addr))
	}
	for _, addr := range []string{":8080", "0.0.0.0:8080", "[::]:8080", "192.0.2.1:8080", "localhost.example:8080"} {
		assert.ErrorContains(t, checkAddr(addr), "not a loopback address")
	}
	err := Run(t.Context(), Options{Addr: "8080", Out: io.Discard})
	assert.ErrorContains(t, err, "write it like 127.0.0.1:8080")
}

func TestOnlyLoopbackNamesAreAnswered(t *testing.T) {
	handler := newForum(testenv.Config(t)).wrap(http.NotFoundHandler())
	for url, want := range map[string]int{
		"http://127.0.0.1:8080/demo/tokens/1":         http.StatusOK,
		"http://LOCALHOST/demo/tokens/1":              http.StatusOK,
		"http://[::1]:8080/":                          http.StatusOK,
		"http://localhost/demo/tokens/99":             http.StatusNotFound,
		"http://rebound.example:8080/demo/tokens/1":   http.StatusMisdirectedRequest,
		"http://127.0.0.1.example/demo/tokens/1":      http.StatusMisdirectedRequest,
		"http://rebound.example/api/v1/notifications": http.StatusMisdirectedRequest,
	} {
		response := httptest.NewRecorder()
		handler.ServeHTTP(response, httptest.NewRequest(http.MethodGet, url, nil))
		assert.Equal(t, want, response.Code, url)
	}
}

func TestServeHasNoSignIn(t *testing.T) {
	response := httptest.NewRecorder()
	apptest.Start(t).App.Handler().ServeHTTP(response, httptest.NewRequest(http.MethodGet, "http://localhost/demo/tokens/1", nil))
	assert.Equal(t, http.StatusNotFound, response.Code)
}

func TestEveryCharacterHearsOfEachKindOfAction(t *testing.T) {
	f, server := startForum(t)
	for _, p := range people {
		before := server.Inbox(model.ID(p.ID))[0].Seq
		for turn := range 14 {
			require.NoError(t, f.act(t.Context(), p.ID, turn))
		}
		heard := map[string]bool{}
		for _, item := range server.Inbox(model.ID(p.ID)) {
			if item.Seq > before {
				heard[item.Type.String()] = true
			}
		}
		assert.Equal(t, map[string]bool{"reply": true, "like": true, "mention": true, "follow": true, "comment": true}, heard, p.Username)
	}
}

func TestACharacterThatSomebodyHasPlayedNeverActsByItself(t *testing.T) {
	f, server := startForum(t)
	signIn := func(id int64) {
		f.wrap(http.NotFoundHandler()).ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, fmt.Sprint("http://localhost/demo/tokens/", id), nil))
	}
	written := func() int { return len(apptest.All[any](server.Client, fmt.Sprintf("/users/%d/comments?", otter))) }
	before := written()

	signIn(otter)
	signIn(owl)
	for turn := range 35 {
		require.NoError(t, f.act(t.Context(), owl, turn))
	}
	assert.Equal(t, before, written())

	for _, p := range people {
		signIn(p.ID)
	}
	assert.NoError(t, f.act(t.Context(), owl, 0), "with nobody left to act")
}

func TestOnlyModeratorsGetThePrivatePostAndTheReviewQueue(t *testing.T) {
	f, _ := startForum(t)
	send := func(method, path string) *httptest.ResponseRecorder {
		response := httptest.NewRecorder()
		f.wrap(http.NotFoundHandler()).ServeHTTP(response, httptest.NewRequest(method, "http://localhost/demo"+path, nil))
		return response
	}

	assert.Contains(t, send(http.MethodGet, "/as/1/posts").Body.String(), "picnic")
	assert.Contains(t, send(http.MethodGet, "/as/2/posts").Body.String(), "canoe")
	assert.NotContains(t, send(http.MethodGet, "/as/2/posts").Body.String(), "picnic")
	assert.Contains(t, send(http.MethodGet, "/as/1/review").Body.String(), "casino")
	assert.Equal(t, http.StatusForbidden, send(http.MethodGet, "/as/2/review").Code)
	assert.Equal(t, http.StatusForbidden, send(http.MethodPost, "/as/2/review/1").Code)
}
