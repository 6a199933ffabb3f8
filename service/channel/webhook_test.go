package channel_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/internal/apptest"
	"tidings/internal/store"
	"tidings/internal/testenv"
	"tidings/model"
	"tidings/service/forum"
	"tidings/service/inbox"
	"tidings/service/upkeep"
)

const secret = "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY="

type post struct {
	ID   string
	At   time.Time
	Type string
	Data inbox.Message
}

// site is a Tidings whose webhook goes to a receiver that checks each signature.
type site struct {
	*apptest.Server
	t     *testing.T
	posts chan post
}

func start(t *testing.T, answer http.HandlerFunc, changes ...func(*configs.Config)) site {
	verifier, err := standardwebhooks.NewWebhook(secret)
	require.NoError(t, err)
	f := site{t: t, posts: make(chan post, 1000)}
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		assert.NoError(t, err)
		assert.NoError(t, verifier.Verify(body, r.Header))
		assert.Equal(t, "/hook", r.URL.Path)
		p := post{ID: r.Header.Get("webhook-id"), At: time.Now()}
		assert.NoError(t, json.Unmarshal(body, &p))
		f.posts <- p
		r.Body = io.NopCloser(bytes.NewReader(body))
		answer(w, r)
	}))
	t.Cleanup(receiver.Close)
	f.Server = apptest.Start(t, append([]func(*configs.Config){func(cfg *configs.Config) {
		cfg.Webhook.URL, cfg.Webhook.Secret = receiver.URL+"/hook?key=hush", []string{secret}
	}}, changes...)...)
	f.Register(1, 2, 3)
	f.Publish(10, 1)
	return f
}

func accept(http.ResponseWriter, *http.Request) {}

// drained waits until nothing is left to send, and returns the posts not yet taken.
func (f site) drained() (posts []post) {
	f.Settle()
	testenv.Await(f.t, "an empty webhook queue", func() (empty bool) {
		require.NoError(f.t, f.App.Store.Read(f.t.Context(), func(tx *store.Tx) error {
			empty = len(tx.CountJobs()) == 0
			return nil
		}))
		return empty
	})
	for len(f.posts) > 0 {
		posts = append(posts, <-f.posts)
	}
	return posts
}

func TestOnePostForEachNewSeq(t *testing.T) {
	f := start(t, accept)
	f.Do("PUT", "/users/1", apptest.Body{"locale": "zh-CN"})
	f.As(2).Do("PUT", "/posts/10/like", nil)
	first := f.drained()
	require.Len(t, first, 1)
	assert.Equal(t, "notification.like", first[0].Type)
	assert.Equal(t, inbox.Recipient{Actor: forum.Actor{ID: 1, Username: "u1"}, Locale: "zh-CN"}, first[0].Data.Recipient)
	assert.Equal(t, f.Inbox(1)[0], first[0].Data.Notification)

	for range 20 {
		f.As(2).Do("DELETE", "/posts/10/like", nil)
		f.As(2).Do("PUT", "/posts/10/like", nil)
	}
	assert.Empty(t, f.drained(), "liking again is no news")

	f.As(3).Do("PUT", "/posts/10/like", nil)
	second := f.drained()
	require.Len(t, second, 1)
	assert.NotEqual(t, first[0].ID, second[0].ID)
	assert.Equal(t, "u3 和 u2 赞了你的帖子《Post 10》", second[0].Data.Notification.Text)
}

func TestFiltersAndPreferences(t *testing.T) {
	f := start(t, accept, func(cfg *configs.Config) { cfg.Webhook.Types = []string{"like", "comment"} })
	f.As(1).Do("PATCH", "/preferences", `{"types":{"like":{"webhook":false}}}`)
	f.As(2).Do("PUT", "/posts/10/like", nil)
	f.As(2).Do("PUT", "/users/1/follow", nil)
	f.As(2).Comment(10, 0, "hello")

	posts := f.drained()
	require.Len(t, posts, 1)
	assert.Equal(t, "notification.comment", posts[0].Type)
	assert.Len(t, f.Inbox(1), 3)
}

func TestRetriesKeepTheIDAndFollowNoRedirect(t *testing.T) {
	var tries atomic.Int32
	f := start(t, func(w http.ResponseWriter, r *http.Request) {
		if tries.Add(1) == 1 {
			w.Header().Set("Retry-After", "3")
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
		}
	})
	f.As(2).Do("PUT", "/posts/10/like", nil)

	posts := f.drained()
	require.Len(t, posts, 2)
	assert.Equal(t, posts[0].ID, posts[1].ID)
	assert.GreaterOrEqual(t, posts[1].At.Sub(posts[0].At), 3*time.Second)
}

func TestEitherSecretVerifiesWhileRotating(t *testing.T) {
	const newSecret = "whsec_ZmVkY2JhOTg3NjU0MzIxMGZlZGNiYTk4NzY1NDMyMTA="
	verifier, err := standardwebhooks.NewWebhook(newSecret)
	require.NoError(t, err)
	// The receiver has checked the old secret by the time that this runs.
	f := start(t, func(_ http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		assert.NoError(t, err)
		assert.NoError(t, verifier.Verify(body, r.Header))
	}, func(cfg *configs.Config) { cfg.Webhook.Secret = []string{newSecret, secret} })
	f.As(2).Do("PUT", "/posts/10/like", nil)
	assert.Len(t, f.drained(), 1)
}

func TestA410IsADeadLetterAtOnce(t *testing.T) {
	f := start(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusGone) })
	f.As(2).Do("PUT", "/posts/10/like", nil)

	var dead []model.Job
	testenv.Await(t, "a dead letter", func() bool {
		require.NoError(t, f.App.Store.Read(t.Context(), func(tx *store.Tx) error {
			dead = tx.DeadJobs("", 0, 10)
			return nil
		}))
		return len(dead) > 0
	})
	assert.Contains(t, dead[0].LastError, "the receiver answered 410")
	assert.Len(t, f.posts, 1)
}

func TestNothingIsSentThatWasHiddenBeforeItsTurn(t *testing.T) {
	gate := make(chan struct{})
	open := sync.OnceFunc(func() { close(gate) })
	f := start(t, func(http.ResponseWriter, *http.Request) { <-gate }, func(cfg *configs.Config) {
		cfg.Webhook.Concurrency, cfg.Webhook.Timeout = 1, apptest.Patience
	})
	t.Cleanup(open)
	f.As(2).Do("PUT", "/users/3/follow", nil)
	testenv.Receive(t, f.posts)

	f.Publish(11, 1)
	f.As(2).Do("PUT", "/posts/10/like", nil)
	deleted := f.As(2).Comment(10, 0, "to be deleted")
	f.As(2).Comment(11, 0, "to be made private")
	kept := f.As(2).Comment(10, 0, "kept")
	require.Len(t, f.Inbox(1), 4)
	f.As(2).Do("DELETE", "/posts/10/like", nil)
	f.As(2).Do("DELETE", "/comments/"+deleted.ID.String(), nil)
	f.Do("PUT", "/posts/11", apptest.Body{"audience": "staff"})
	f.Settle()
	open()

	posts := f.drained()
	require.Len(t, posts, 1)
	assert.Equal(t, kept.ID, posts[0].Data.Notification.CommentID)
}

func TestAStuckReceiverDelaysNoInboxAndGetsItsBacklog(t *testing.T) {
	transports := map[string]func(*configs.Config){
		configs.TransportMemory: func(cfg *configs.Config) { cfg.Transport, cfg.Kafka.Brokers = configs.TransportMemory, nil },
	}
	if len(testenv.KafkaBrokers()) > 0 {
		transports[configs.TransportKafka] = func(*configs.Config) {}
		transports[configs.TransportRedis] = func(cfg *configs.Config) { cfg.Transport, cfg.Kafka.Brokers = configs.TransportRedis, nil }
	}
	for name, transport := range transports {
		t.Run(name, func(t *testing.T) {
			var back atomic.Bool
			f := start(t, func(_ http.ResponseWriter, r *http.Request) {
				if !back.Load() {
					<-r.Context().Done()
				}
			}, transport, func(cfg *configs.Config) { cfg.Webhook.Concurrency, cfg.Webhook.Timeout = 2, time.Second })

			want := map[model.ID]bool{}
			for range 20 {
				want[f.As(2).Comment(10, 0, "hello").ID] = true
			}
			assert.Len(t, f.Inbox(1), 20)
			testenv.Await(t, "a delivery to time out", func() bool { return apptest.Get[upkeep.Status](f.Client, "/admin/status").Retrying > 0 })

			back.Store(true)
			got := map[model.ID]bool{}
			for _, p := range f.drained() {
				got[p.Data.Notification.CommentID] = true
			}
			assert.Equal(t, want, got)
		})
	}
}
