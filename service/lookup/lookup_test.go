package lookup_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/internal/apptest"
	"tidings/internal/mailsink"
	"tidings/internal/store"
	"tidings/internal/testenv"
	"tidings/internal/wiring"
	"tidings/model"
	"tidings/service/channel"
	"tidings/service/forum"
	"tidings/service/inbox"
)

const secret = "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY="

// site is a Tidings, and a forum that answers its lookups from rows of JSON.
type site struct {
	*apptest.Server
	t    *testing.T
	sent chan channel.Message

	mu sync.Mutex
	// rows holds the fields of each row under a name such as "users 1".
	rows  map[string]string
	asked []string
	down  bool
	// failsOn is a row that makes the forum fail any request that names it.
	failsOn string
}

func start(t *testing.T, rows map[string]string, changes ...func(*configs.Config)) *site {
	t.Helper()
	s := &site{t: t, rows: rows, sent: make(chan channel.Message, 100)}
	endpoint := httptest.NewServer(http.HandlerFunc(s.answer))
	t.Cleanup(endpoint.Close)
	cfg := testenv.Config(t)
	cfg.LookupURL, cfg.Webhook.Secret = endpoint.URL, []string{secret}
	cfg.PostURL, cfg.UserURL = "/p/{postId}#comment-{commentId}", "/u/{userId}"
	for _, change := range changes {
		change(&cfg)
	}
	s.Server = apptest.StartWith(t, cfg, wiring.With(wiring.Extensions{Channels: []channel.Channel{{Name: "sms", Send: func(_ context.Context, m channel.Message) error {
		s.sent <- m
		return nil
	}}}}))
	return s
}

func (s *site) answer(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	assert.NoError(s.t, err)
	verifier, err := standardwebhooks.NewWebhook(secret)
	assert.NoError(s.t, err)
	assert.NoError(s.t, verifier.Verify(body, r.Header))
	var ids map[string][]string
	assert.NoError(s.t, json.Unmarshal(body, &ids))

	s.mu.Lock()
	defer s.mu.Unlock()
	var names []string
	answer := map[string][]json.RawMessage{}
	for _, kind := range []string{"user", "post", "comment"} {
		for _, id := range ids[kind+"Ids"] {
			names = append(names, kind+"s "+id)
			if fields, known := s.rows[kind+"s "+id]; known {
				answer[kind+"s"] = append(answer[kind+"s"], []byte(`{"id":`+id+`,`+fields+`}`))
			}
		}
	}
	if s.down || slices.Contains(names, s.failsOn) {
		w.WriteHeader(http.StatusInternalServerError)
		return
	}
	s.asked = append(s.asked, names...)
	assert.NoError(s.t, json.NewEncoder(w).Encode(answer))
}

func (s *site) change(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *site) fire(topic string, actor, entityType, entity, owner int, data apptest.Body) {
	s.Do("POST", "/events", apptest.Body{"topic": topic, "userId": actor, "entityType": entityType, "entityId": entity, "entityUserId": owner, "data": data})
}

// expect waits until an inbox shows these lines of text, excerpt and link, newest first.
func (s *site) expect(user model.ID, want ...string) {
	s.t.Helper()
	require.EventuallyWithT(s.t, func(c *assert.CollectT) {
		var got []string
		for _, n := range s.Inbox(user) {
			got = append(got, fmt.Sprintf("%s|%s|%s", n.Text, n.Excerpt, n.URL))
		}
		assert.Equal(c, want, got)
	}, 2*time.Minute, 50*time.Millisecond)
}

func (s *site) nextSent() (m channel.Message) {
	s.t.Helper()
	select {
	case m = <-s.sent:
	case <-time.After(apptest.Patience):
		require.Fail(s.t, "the channel was sent nothing")
	}
	return m
}

// age makes every answer so far stale, once none is pending.
func (s *site) age() {
	require.EventuallyWithT(s.t, func(c *assert.CollectT) {
		assert.NoError(c, s.App.Store.Act(s.t.Context(), func(tx *store.Tx) error {
			if len(tx.PendingLookups(1)) > 0 {
				return errors.New("lookups are pending")
			}
			for _, l := range store.Peek(&tx.Lookups, model.Entity{}, 1000) {
				tx.Lookups.Get(l.Entity).RequestedAt = 1
			}
			return nil
		}))
	}, 2*time.Minute, 50*time.Millisecond)
}

func forumRows() map[string]string {
	return map[string]string{
		"users 1": `"username":"ann"`, "users 2": `"username":"bob","displayName":"Bob"`, "users 3": `"username":"cat"`,
		"posts 7": `"authorId":1,"title":"Tea"`, "comments 5": `"content":"<p>Nice&nbsp;<b>tea</b></p>"`,
	}
}

func TestInboxesFillWhileTheForumIsDownAndChannelsWait(t *testing.T) {
	t.Parallel()
	s := start(t, forumRows())
	s.change(func() { s.down = true })
	s.fire("comment", 2, 1, 7, 1, apptest.Body{"commentId": 5})
	s.expect(1, "User 2 commented on your post||/p/7#comment-5")

	s.change(func() { s.down = false })
	assert.Equal(t, "Bob commented on “Tea”", s.nextSent().Notification.Text)
	s.fire("like", 2, 1, 7, 1, nil)
	s.fire("follow", 2, 3, 1, 1, nil)
	s.fire("follow", 9, 3, 1, 1, nil)
	s.expect(1, "User 9 and Bob followed you||/u/9", "Bob liked your post “Tea”||/p/7", "Bob commented on “Tea”|Nice tea|/p/7#comment-5")
	s.age()
	s.change(func() {
		assert.ElementsMatch(t, []string{"users 1", "users 2", "users 9", "posts 7", "comments 5"}, s.asked, "each is asked about once")
	})
}

func TestAStaleAnswerIsReplacedAndAPutWins(t *testing.T) {
	t.Parallel()
	s := start(t, forumRows())
	s.fire("comment", 2, 1, 7, 1, apptest.Body{"commentId": 5})
	s.expect(1, "Bob commented on “Tea”|Nice tea|/p/7#comment-5")

	s.change(func() { s.rows["comments 5"] = `"content":"edited"` })
	s.fire("edit", 2, 1, 7, 1, apptest.Body{"commentId": 5})
	s.expect(1, "Bob commented on “Tea”|edited|/p/7#comment-5")

	s.Do("PUT", "/posts/7", apptest.Body{"title": "Registered"})
	s.age()
	s.change(func() { s.rows["users 2"], s.rows["users 3"] = `"username":"robert"`, `"username":"bob"` })
	s.fire("like", 3, 1, 7, 1, nil)
	s.fire("like", 2, 1, 7, 1, nil)
	s.expect(1, "robert and bob liked your post “Registered”||/p/7", "robert commented on “Registered”|edited|/p/7#comment-5")
	s.Do("PUT", "/users/4", apptest.Body{"username": "Robert"})

	s.Do("DELETE", "/users/2", nil)
	s.expect(1, "bob liked your post “Registered”||/p/7")
	require.NoError(t, s.App.Store.Read(t.Context(), func(tx *store.Tx) error {
		assert.Nil(t, tx.Lookups.Get(model.EntityForeignComment.Of(5)), "erasure takes the excerpt too")
		return nil
	}))
}

func TestALookedUpAudienceIsEnforcedBeforeAnyTitleShows(t *testing.T) {
	t.Parallel()
	rows := forumRows()
	rows["posts 7"] = `"authorId":1,"title":"Secret","audience":"staff"`
	rows["posts 8"] = `"authorId":1,"title":"Secret","audiences":"staff"`
	rows["comments 6"] = `"content":"Secret too"`
	rows["users 3"] = `"username":"cat","audiences":["staff"]`
	s := start(t, rows)
	s.fire("comment", 2, 1, 7, 1, apptest.Body{"commentId": 5})
	s.age()
	s.expect(1)

	// The post is now known to be private, and nothing is known yet of this member.
	s.fire("like", 2, 1, 7, 3, nil)
	s.expect(3, "Bob liked your post “Secret”||/p/7")
	assert.EqualValues(t, 3, s.nextSent().Recipient.ID, "the outsider's channel gets nothing")

	s.fire("comment", 2, 1, 8, 1, apptest.Body{"commentId": 6})
	assert.Equal(t, "Bob commented on your post", s.nextSent().Notification.Text, "a misspelt audience shows nothing")
	s.expect(1, "Bob commented on your post||/p/8#comment-6")
}

func TestAnIDThatTheForumFailsOnHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	s := start(t, forumRows())
	s.change(func() { s.failsOn = "users 3" })
	s.fire("follow", 3, 3, 1, 1, nil)
	s.fire("like", 2, 1, 7, 1, nil)
	s.expect(1, "Bob liked your post “Tea”||/p/7", "User 3 followed you||/u/3")
}

func TestNothingWaitsForAnIDThatTheForumAlwaysFailsOn(t *testing.T) {
	t.Parallel()
	s := start(t, forumRows())
	s.change(func() { s.failsOn = "users 3" })
	s.fire("like", 3, 1, 7, 1, nil)
	assert.Equal(t, "User 3 liked your post “Tea”", s.nextSent().Notification.Text)

	s.age()
	s.change(func() { s.failsOn = "" })
	s.fire("follow", 3, 3, 1, 1, nil)
	s.expect(1, "cat followed you||/u/3", "cat liked your post “Tea”||/p/7")
}

func TestASuspensionOutlastsAnAnswerThatLeavesTheUserOut(t *testing.T) {
	t.Parallel()
	rows := forumRows()
	rows["users 2"] = `"username":"bob","suspended":true`
	s := start(t, rows)
	s.Do("PUT", "/users/3", apptest.Body{"suspended": true})
	s.fire("like", 2, 1, 7, 1, nil)
	s.fire("like", 3, 1, 7, 1, nil)
	s.Settle()
	s.age()
	s.expect(1)

	s.change(func() { delete(s.rows, "users 2") })
	s.fire("follow", 2, 3, 1, 1, nil)
	s.fire("follow", 3, 3, 1, 1, nil)
	s.Settle()
	s.age()
	s.expect(1)
}

func TestModeratingWhatWasLookedUpOutlastsLookupsAndDoesNotEndThem(t *testing.T) {
	t.Parallel()
	s := start(t, forumRows())
	s.fire("like", 2, 1, 7, 1, nil)
	s.expect(1, "Bob liked your post “Tea”||/p/7")
	s.Do("PUT", "/users/2", apptest.Body{"suspended": true})
	s.Do("PUT", "/posts/7", apptest.Body{"hidden": true})

	s.age()
	s.change(func() {
		s.rows["users 2"], s.rows["posts 7"] = `"username":"robert"`, `"authorId":1,"title":"Coffee","locked":true`
	})
	s.fire("comment", 2, 1, 7, 1, apptest.Body{"commentId": 5})
	s.Settle()
	s.age()
	user, post := apptest.Get[map[string]any](s.Client, "/users/2"), apptest.Get[forum.Post](s.Client, "/posts/7")
	assert.Equal(t, []any{"robert", true, "Coffee", true}, []any{user["username"], user["suspended"], post.Title, post.Hidden})

	s.Do("PUT", "/users/2", apptest.Body{"suspended": false})
	s.Do("PUT", "/posts/7", apptest.Body{"hidden": false})
	s.expect(1, "robert liked your post “Coffee”||/p/7")
	s.change(func() { s.rows["posts 7"] = `"authorId":1,"title":"Coffee","audience":"staff"` })
	s.fire("like", 3, 1, 7, 1, nil)
	s.Settle()
	s.age()
	s.expect(1)
	assert.False(t, apptest.Get[forum.Post](s.Client, "/posts/7").Locked, "the forum lifts its own lock")
}

func TestADigestThatHasWaitedGoesByNewAnswers(t *testing.T) {
	t.Parallel()
	mails := make(chan string, 10)
	sink, err := mailsink.Start(t.Context(), mailsink.Handlers{Mail: func(to string, content []byte) error {
		mails <- to + " " + string(content)
		return nil
	}})
	require.NoError(t, err)
	t.Cleanup(sink.Close)
	rows := forumRows()
	rows["users 1"], rows["posts 8"] = `"username":"ann","email":"old@example.com"`, `"authorId":1,"title":"Secret"`
	s := start(t, rows, func(cfg *configs.Config) {
		cfg.SMTPURL, cfg.PublicURL, cfg.SiteURL = sink.URL, apptest.PublicURL, "https://forum.test"
		cfg.Mail.From, cfg.Mail.Delay = "forum@forum.test", 0
	})
	s.As(1).Do("PATCH", "/preferences", apptest.Body{"digest": "weekly"})
	s.fire("comment", 2, 1, 7, 1, apptest.Body{"commentId": 5})
	s.fire("comment", 2, 1, 8, 1, apptest.Body{"commentId": 6})
	s.Settle()
	s.age()

	s.change(func() {
		s.rows["users 1"], s.rows["posts 8"] = `"username":"ann","email":"new@example.com"`, `"authorId":1,"title":"Secret","audience":"staff"`
	})
	s.As(1).Do("PATCH", "/preferences", apptest.Body{"digest": "soon"})
	mail := testenv.Receive(t, mails)
	assert.Regexp(t, `(?s)^new@example.com .*Tea`, mail)
	assert.NotContains(t, mail, "Secret")
}

func TestADeleteEventAsksAgainAndAnEditOfARemovedCommentDoesNot(t *testing.T) {
	t.Parallel()
	s := start(t, forumRows())
	s.fire("comment", 2, 1, 7, 1, apptest.Body{"commentId": 5})
	s.expect(1, "Bob commented on “Tea”|Nice tea|/p/7#comment-5")

	s.change(func() {
		s.asked = nil
		delete(s.rows, "posts 7")
	})
	s.fire("delete", 0, 1, 7, 1, nil)
	s.expect(1)
	s.fire("edit", 2, 1, 7, 1, apptest.Body{"commentId": 5})
	s.Settle()
	s.age()
	s.change(func() { assert.Equal(t, []string{"posts 7"}, s.asked) })
	assert.Empty(t, apptest.Get[forum.Post](s.Client, "/posts/7").Title)
}

func TestAJobAnswersWhatAWorkerWithAFastClockRequested(t *testing.T) {
	t.Parallel()
	s := start(t, forumRows())
	const count = 450
	require.NoError(t, s.App.Store.Write(t.Context(), func(tx *store.Tx) error {
		for id := range model.ID(count) {
			tx.Lookups.Add(model.Lookup{Entity: model.EntityUser.Of(id + 1), Pending: true, RequestedAt: model.Now().Add(time.Hour)})
		}
		tx.Enqueue(model.Job{Queue: inbox.LookupQueue, Origin: "ahead", Payload: []byte("{}")})
		return nil
	}))
	s.age()
	s.change(func() { assert.Len(t, s.asked, count) })
}
