package push_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/internal/apptest"
	"tidings/internal/store"
	"tidings/internal/testenv"
	"tidings/model"
	"tidings/service/inbox"
	"tidings/service/transfer"
)

type body = apptest.Body

type received struct {
	Path    string
	Header  http.Header
	Content []byte
}

// site is a Tidings whose only push service is a receiver on loopback. User 1 wrote post 10.
type site struct {
	*apptest.Server
	t        *testing.T
	receiver string
	pushes   chan received
}

func start(t *testing.T, answer http.HandlerFunc) site {
	t.Parallel()
	f := site{t: t, pushes: make(chan received, 100)}
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		content, err := io.ReadAll(r.Body)
		assert.NoError(t, err)
		f.pushes <- received{r.URL.Path, r.Header, content}
		answer(w, r)
	}))
	t.Cleanup(receiver.Close)
	f.receiver, f.Server = receiver.URL, apptest.Start(t, apptest.WithPush(t, receiver.URL))
	f.Register(1, 2, 3)
	f.Do("PUT", "/posts/10", body{"authorId": 1, "title": "Post 10", "url": "/posts/10"})
	return f
}

func accept(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusCreated) }

func (f site) subscribe(user model.ID, path string) apptest.Browser {
	browser := apptest.NewBrowser(f.t, f.receiver+path)
	f.As(user).Do("POST", "/push/subscribe", browser.Subscription)
	return browser
}

func (f site) view(read func(tx *store.Tx)) {
	require.NoError(f.t, f.App.Store.View(f.t.Context(), func(tx *store.Tx) error {
		read(tx)
		return nil
	}))
}

// browsers returns the paths of a user's subscriptions.
func (f site) browsers(user model.ID) (paths []string) {
	f.view(func(tx *store.Tx) {
		for _, s := range tx.PushSubscriptionsOf(user)[user] {
			paths = append(paths, strings.TrimPrefix(s.Endpoint, f.receiver))
		}
	})
	return paths
}

// jobs returns the channel's jobs, in whatever state.
func (f site) jobs() (jobs []model.Job) {
	var ids []model.ID
	for id := range model.ID(200) {
		ids = append(ids, id)
	}
	f.view(func(tx *store.Tx) { jobs = tx.Jobs(ids) })
	return slices.DeleteFunc(jobs, func(job model.Job) bool { return job.Queue != model.ChannelPush })
}

// drained waits until only dead letters are left, and returns the paths of the pushes not yet taken.
func (f site) drained() (paths []string) {
	f.Settle()
	testenv.Await(f.t, "the pushes to be sent", func() bool {
		return !slices.ContainsFunc(f.jobs(), func(job model.Job) bool { return job.State != model.JobDead })
	})
	for len(f.pushes) > 0 {
		paths = append(paths, (<-f.pushes).Path)
	}
	return paths
}

func TestEachBrowserGetsWhatTheUserTakes(t *testing.T) {
	f := start(t, accept)
	f.subscribe(1, "/phone")
	f.subscribe(1, "/laptop")
	f.subscribe(3, "/other")
	f.As(2).Do("PUT", "/posts/10/like", nil)
	f.As(2).Comment(10, 0, "hello")
	assert.ElementsMatch(t, []string{"/phone", "/laptop"}, f.drained())
}

func TestQuietHoursHoldAPushAndWhatIsSeenMeanwhileIsNotSent(t *testing.T) {
	f := start(t, accept)
	f.subscribe(1, "/phone")
	f.Do("PUT", "/users/1", body{"timeZone": "Asia/Shanghai"})
	shanghai, err := time.LoadLocation("Asia/Shanghai")
	require.NoError(t, err)
	end := time.Now().In(shanghai).Add(time.Hour).Truncate(time.Minute)
	f.As(1).Do("PATCH", "/preferences", body{"quietHours": body{"from": end.Add(-2 * time.Hour).Format("15:04"), "to": end.Format("15:04")}})
	for _, content := range []string{"seen", "read", "unseen"} {
		f.As(2).Comment(10, 0, content)
	}
	items := f.Inbox(1)
	testenv.Await(t, "the pushes to be put off", func() bool {
		return !slices.ContainsFunc(f.jobs(), func(job model.Job) bool { return job.RunAt != model.TimeOf(end) })
	})
	require.Len(t, f.jobs(), 3)
	assert.Empty(t, f.pushes)

	f.As(1).Do("POST", "/notifications/seen", body{"through": items[2].Seq})
	f.As(1).Do("POST", "/notifications/read", body{"ids": []model.ID{items[1].ID}})
	f.As(1).Do("PATCH", "/preferences", body{"quietHours": nil})
	held := f.jobs()
	require.NoError(t, f.App.Store.Write(t.Context(), func(tx *store.Tx) error {
		for _, job := range held {
			tx.Reschedule(job.Queue, job.Origin, model.Now()) // An hour has passed.
		}
		return nil
	}))
	assert.Len(t, f.drained(), 1)
}

func TestEachAnswerOfAPushServiceConcernsOnlyItsBrowser(t *testing.T) {
	var busy atomic.Int32
	f := start(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/gone":
			w.WriteHeader(http.StatusGone)
		case r.URL.Path == "/unknown":
			w.WriteHeader(http.StatusNotFound)
		case r.URL.Path == "/moved":
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
		case r.URL.Path == "/busy" && busy.Add(1) == 1:
			w.WriteHeader(http.StatusTooManyRequests)
		}
	})
	paths := []string{"/fine", "/gone", "/unknown", "/moved", "/busy"}
	for _, path := range paths {
		f.subscribe(1, path)
	}
	f.As(2).Comment(10, 0, "hello")

	assert.ElementsMatch(t, append(paths, "/busy"), f.drained())
	assert.ElementsMatch(t, []string{"/fine", "/moved", "/busy"}, f.browsers(1))
	dead := f.jobs()
	require.Len(t, dead, 1)
	assert.Contains(t, dead[0].LastError, "answered 307")
	assert.NotContains(t, dead[0].LastError, "/moved")
	assert.Contains(t, string(f.Send("GET", "/metrics", nil).Body), `{channel="push",outcome="refused"} 2`)
}

func TestABrowserBelongsToWhoeverSubscribedLast(t *testing.T) {
	f := start(t, accept)
	f.subscribe(1, "/shared")
	f.subscribe(3, "/shared")
	f.As(2).Comment(10, 0, "for the first user")
	assert.Empty(t, f.drained())
	assert.Equal(t, []string{"/shared"}, f.browsers(3))

	f.As(2).Do("POST", "/push/unsubscribe", body{"endpoint": f.receiver + "/shared"})
	assert.Empty(t, f.browsers(3))
}

func TestSubscriptionsAreCheckedBoundedAndErased(t *testing.T) {
	f := start(t, accept)
	refusal := func(change func(in *inbox.PushSubscriptionInput)) string {
		in := apptest.NewBrowser(t, f.receiver+"/refused").Subscription
		change(&in)
		return f.As(1).Try("POST", "/push/subscribe", in).Code()
	}
	assert.Equal(t, "push_host_not_allowed", refusal(func(in *inbox.PushSubscriptionInput) { in.Endpoint = "/no-host" }))
	assert.Equal(t, "invalid_field", refusal(func(in *inbox.PushSubscriptionInput) { in.Keys.P256dh = strings.Repeat("B", 87) }))
	assert.Equal(t, "invalid_field", refusal(func(in *inbox.PushSubscriptionInput) { in.Keys.Auth = "" }))

	for i := range inbox.MaxPushSubscriptions {
		f.subscribe(1, fmt.Sprint("/", i))
	}
	f.subscribe(1, "/0")
	assert.Len(t, f.browsers(1), inbox.MaxPushSubscriptions)
	f.subscribe(1, "/new")
	assert.Len(t, f.browsers(1), inbox.MaxPushSubscriptions)
	assert.NotContains(t, f.browsers(1), "/1", "it was renewed longest ago")

	f.Do("DELETE", "/users/1", nil)
	f.Settle()
	assert.Empty(t, f.browsers(1))
}

func TestCheckFindsASubscriptionThatOutlivedItsUser(t *testing.T) {
	f := start(t, accept)
	f.subscribe(1, "/kept")
	f.subscribe(2, "/left")
	require.NoError(t, f.App.Store.Write(t.Context(), func(tx *store.Tx) error {
		tx.Inboxes.Delete(2)
		return nil
	}))
	result, err := f.App.Upkeep.Check(t.Context(), true)
	require.NoError(t, err)
	assert.Equal(t, [2]int64{2, 1}, [2]int64{result.Checked["push"], result.Drifted})
	assert.Len(t, f.browsers(1), 1)
	assert.Empty(t, f.browsers(2))
}

func TestAMovedSiteKeepsHowToReachItsUsers(t *testing.T) {
	f := start(t, accept)
	f.subscribe(1, "/phone")
	f.Do("PUT", "/users/1", body{"email": "ann@example.com", "timeZone": "Asia/Shanghai"})
	f.As(1).Do("PATCH", "/preferences", `{"digest":"weekly","quietHours":{"from":"22:30","to":"07:00"}}`)
	f.Settle()
	export := func(from *apptest.Server) string {
		var file bytes.Buffer
		_, err := transfer.Export(t.Context(), from.App.Store, &file)
		require.NoError(t, err)
		return file.String()
	}
	file := export(f.Server)
	for _, part := range []string{`"email":"ann@example.com"`, `"timeZone":"Asia/Shanghai"`, `"digest":"weekly"`, `"from":"22:30"`, "/phone"} {
		assert.Contains(t, file, part)
	}

	f.Server = apptest.Start(t, apptest.WithPush(t, f.receiver))
	for _, dryRun := range []bool{true, false, true, false} {
		result, err := transfer.Import(t.Context(), f.App.Store, strings.NewReader(file), transfer.ImportOptions{DryRun: dryRun})
		require.NoError(t, err)
		assert.Zero(t, result.Rejected)
	}
	assert.Equal(t, file, export(f.Server))
	f.As(1).Do("PATCH", "/preferences", body{"quietHours": nil})
	f.As(2).Comment(10, 0, "hello")
	assert.Equal(t, []string{"/phone"}, f.drained())
}
