package mail_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/internal/apptest"
	"tidings/internal/mailsink"
	"tidings/internal/store"
	"tidings/internal/testenv"
	"tidings/model"
	"tidings/service/inbox"
)

func TestOneMailHoldsWhatIsStillUnseenAsItThenIs(t *testing.T) {
	f := start(t, mailsink.Handlers{})
	f.Register(4)
	f.Publish(11, 1)
	f.hold()
	say := func(user, post model.ID, content string) string {
		return "/comments/" + f.As(user).Comment(post, 0, content).ID.String()
	}
	say(2, 10, "gone: seen")
	f.see()
	say(2, 10, "gone: dismissed")
	say(2, 10, "gone: read")
	items := f.Inbox(1)
	deleted, hidden, edited := say(2, 10, "gone: deleted"), say(2, 10, "gone: hidden"), say(2, 10, "gone: first wording")
	say(2, 11, "gone: closed")
	say(4, 10, "gone: muted")
	say(3, 10, "kept")
	f.As(2).Do("PUT", "/posts/10/like", nil)
	f.Settle()

	f.As(1).Do("POST", "/notifications/read", body{"ids": []model.ID{items[0].ID}})
	f.As(1).Do("DELETE", "/notifications/"+items[1].ID.String(), nil)
	f.As(2).Do("DELETE", deleted, nil)
	f.Do("PATCH", hidden, body{"state": "hidden"})
	f.As(2).Do("PATCH", edited, body{"content": "second wording"})
	f.Do("PUT", "/posts/11", body{"audience": "staff"})
	f.As(1).Do("PUT", "/users/4/mute", nil)
	assert.Empty(t, f.mails, "it is the user's quiet hours")

	m := f.only(f.release())
	assert.Equal(t, "ann@example.com", m.To)
	assert.Equal(t, "2 new notifications on Hill Walkers", m.Subject)
	for _, part := range []string{m.Text, m.HTML} {
		assert.Regexp(t, `(?s)u3 commented on “Post 10”.*kept.*second wording`, part)
		assert.Contains(t, part, "https://forum.test/posts/10#c"+strings.TrimPrefix(edited, "/comments/"))
		assert.NotContains(t, part, "gone")
		assert.NotContains(t, part, "liked", "likes are not mailed by default")
	}

	say(2, 10, "later")
	next := f.only(f.drained())
	assert.Equal(t, "u2 commented on “Post 10”", next.Subject)
	assert.NotContains(t, next.Text, "kept", "it is still unseen, and has been mailed")
	assert.NotEqual(t, m.Get("Message-ID"), next.Get("Message-ID"))
}

func TestWithNothingLeftThereIsNoMail(t *testing.T) {
	f := start(t, mailsink.Handlers{})
	f.hold()
	f.As(2).Comment(10, 0, "hello")
	f.see()
	assert.Empty(t, f.release())
	assert.Contains(t, f.metrics(), `tidings_channel_attempts_total{channel="email",outcome="skipped"} 1`)
}

func TestAGroupIsMailedAgainOnlyForANewActorWhoStays(t *testing.T) {
	f := start(t, mailsink.Handlers{})
	f.Register(4)
	f.As(1).Do("PATCH", "/preferences", `{"types":{"like":{"email":true}}}`)
	f.As(2).Do("PUT", "/posts/10/like", nil)
	assert.Equal(t, "u2 liked your post “Post 10”", f.only(f.drained()).Subject)

	f.hold()
	f.As(3).Do("PUT", "/posts/10/like", nil)
	f.Settle()
	f.As(3).Do("DELETE", "/posts/10/like", nil)
	assert.Empty(t, f.release())

	f.As(4).Do("PUT", "/posts/10/like", nil)
	assert.Equal(t, "u4 and u2 liked your post “Post 10”", f.only(f.drained()).Subject)
}

func TestMailWaitsForTheDelay(t *testing.T) {
	f := start(t, mailsink.Handlers{}, func(cfg *configs.Config) { cfg.Mail.Delay = 2 * time.Second })
	began := time.Now()
	f.As(2).Comment(10, 0, "hello")
	f.only(f.drained())
	assert.GreaterOrEqual(t, time.Since(began), 2*time.Second)
}

func TestTurningMailOnSendsNothingAboutThePast(t *testing.T) {
	f := start(t, mailsink.Handlers{})
	smtpURL := f.App.Config.SMTPURL
	prefer := func(change string) func() { return func() { f.As(1).Do("PATCH", "/preferences", change) } }
	address := func(email any) func() { return func() { f.Do("PUT", "/users/1", body{"email": email}) } }
	server := func(url string) func() {
		return func() { f = f.restart(func(cfg *configs.Config) { cfg.SMTPURL = url }) }
	}
	withOneWaiting := func(turnOff func()) func() {
		return func() {
			f.As(2).Comment(10, 0, "the past")
			f.Settle()
			turnOff()
		}
	}
	for name, c := range map[string]struct{ off, on func() }{
		"the address":                     {address(nil), address("ann@example.com")},
		"the type":                        {prefer(`{"types":{"comment":{"email":false}}}`), prefer(`{"types":{"comment":{"email":true}}}`)},
		"the address, with a digest open": {withOneWaiting(address(nil)), address("ann@example.com")},
		"the type, with a digest open":    {withOneWaiting(prefer(`{"types":{"comment":{"email":false}}}`)), prefer(`{"types":{"comment":{"email":true}}}`)},
		"the digest":                      {withOneWaiting(prefer(`{"digest":"never"}`)), prefer(`{"digest":"soon"}`)},
		"the server":                      {withOneWaiting(server("")), server(smtpURL)},
	} {
		f.hold()
		c.off()
		f.As(2).Comment(10, 0, "the past")
		f.Settle()
		c.on()
		f.As(2).Comment(10, 0, "the present")
		m := f.only(f.release())
		assert.Contains(t, m.Text, "the present", name)
		assert.NotContains(t, m.Text, "the past", name)
	}
}

func TestADailyDigestIsOneJobThatWaitsUncountedUntilEightInTheUsersZone(t *testing.T) {
	f := start(t, mailsink.Handlers{})
	zone := "Asia/Kolkata"
	if time.Now().UTC().Hour() == 2 { // It is about to be eight there.
		zone = "Asia/Tokyo"
	}
	f.Do("PUT", "/users/1", body{"timeZone": zone})
	f.As(1).Do("PATCH", "/preferences", body{"digest": "daily"})
	for i := range 53 {
		f.As(2).Comment(10, 0, fmt.Sprint("comment ", i))
	}
	f.Settle()

	scheduled := f.jobs()
	require.Len(t, scheduled, 1)
	location, err := time.LoadLocation(zone)
	require.NoError(t, err)
	assert.Equal(t, "08:00:00", scheduled[0].RunAt.Std().In(location).Format(time.TimeOnly))
	assert.Zero(t, f.queue().Waiting+f.queue().Retrying)

	f.As(1).Do("PATCH", "/preferences", body{"digest": "soon"})
	m := f.only(f.drained())
	assert.Equal(t, "53 new notifications on Hill Walkers", m.Subject)
	assert.Equal(t, 50, strings.Count(m.Text, "> comment"))
	assert.Contains(t, m.Text, "…and 3 more.")
}

func TestAnErasedUserGetsNoMail(t *testing.T) {
	f := start(t, mailsink.Handlers{}, func(cfg *configs.Config) { cfg.Mail.Delay = time.Hour })
	f.As(2).Comment(10, 0, "hello")
	f.Settle()
	var origin string
	f.view(func(tx *store.Tx) { origin = inbox.DigestOrigin(1, tx.Inbox(1).DigestSince) })
	f.Do("DELETE", "/users/1", nil)
	f.Settle()

	require.NoError(t, f.App.Store.Write(t.Context(), func(tx *store.Tx) error {
		assert.Nil(t, tx.Users.Get(1))
		tx.Reschedule(model.ChannelEmail, origin, model.Now())
		return nil
	}))
	testenv.Await(t, "the digest's turn", func() bool { return strings.Contains(f.metrics(), `outcome="skipped"} 1`) })
	assert.Empty(t, f.drained())
	f.view(func(tx *store.Tx) { assert.Nil(t, tx.Inboxes.Get(1)) })
}

func TestOnlyTheForumSeesAnAddressAndAZone(t *testing.T) {
	f := start(t, mailsink.Handlers{})
	f.Do("PUT", "/users/1", body{"timeZone": "Asia/Shanghai"})
	f.As(1).Comment(10, 0, "@u2")
	f.As(1).Do("PUT", "/users/2/follow", nil)
	f.Settle()
	for _, path := range []string{"/users/1", "/users?ids=1", "/users/2/followers", "/posts/10/comments", "/notifications"} {
		assert.NotRegexp(t, "example.com|Shanghai", string(f.As(2).Do("GET", path, nil).Body), path)
	}
	assert.Regexp(t, "ann@example.com.*Asia/Shanghai", string(f.Do("GET", "/users/1", nil).Body))
	assert.Equal(t, inbox.Channels{Email: true, TimeZone: "Asia/Shanghai"}, apptest.Get[inbox.Channels](f.As(1), "/channels"))
	assert.Equal(t, inbox.Channels{TimeZone: "UTC"}, apptest.Get[inbox.Channels](f.As(2), "/channels"))
}

func TestADigestWaitsForTheLookupThatBringsTheAddress(t *testing.T) {
	forum := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(time.Second)
		assert.NoError(t, json.NewEncoder(w).Encode(body{"users": []body{{"id": 7, "username": "小明", "locale": "zh-CN", "email": "ming@example.com"}}}))
	}))
	t.Cleanup(forum.Close)
	f := start(t, mailsink.Handlers{}, func(cfg *configs.Config) {
		cfg.LookupURL, cfg.Webhook.Secret = forum.URL, []string{"whsec_" + strings.Repeat("A", 40)}
	})
	f.Do("POST", "/events", body{"topic": "comment", "userId": 2, "entityType": 1, "entityId": 99, "entityUserId": 7})

	got := testenv.Receive(t, f.mails)
	assert.Equal(t, "ming@example.com", got.to)
	m := parse(t, got.to, got.content)
	assert.Equal(t, "u2 评论了你的帖子", m.Subject)
	assert.Contains(t, m.HTML, "退订")
}

func TestCheckFindsADigestThatHasLostItsJob(t *testing.T) {
	f := start(t, mailsink.Handlers{})
	f.hold()
	f.As(2).Comment(10, 0, "waiting")
	f.Settle()
	result, err := f.App.Upkeep.Check(t.Context(), false)
	require.NoError(t, err)
	assert.Equal(t, [2]int64{1, 0}, [2]int64{result.Checked["digest"], result.Drifted})

	require.NoError(t, f.App.Store.Write(t.Context(), func(tx *store.Tx) error {
		tx.Inbox(1).DigestSince--
		return nil
	}))
	result, err = f.App.Upkeep.Check(t.Context(), true)
	require.NoError(t, err)
	require.Len(t, result.Drift, 1)
	assert.Equal(t, "withoutJob", result.Drift[0].Counter)
	f.As(2).Comment(10, 0, "after the repair")
	assert.Contains(t, f.only(f.release()).Text, "after the repair")
}
