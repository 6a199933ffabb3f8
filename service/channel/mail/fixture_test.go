package mail_test

import (
	"bytes"
	"io"
	"mime"
	"mime/multipart"
	netmail "net/mail"
	"slices"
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
	"tidings/service/upkeep/operate"
)

type body = apptest.Body

// received is a mail, as the standard library reads it.
type received struct {
	netmail.Header
	To, Subject, Text, HTML string
}

func parse(t *testing.T, to string, content []byte) received {
	message, err := netmail.ReadMessage(bytes.NewReader(content))
	require.NoError(t, err)
	m := received{Header: message.Header, To: to}
	m.Subject, err = new(mime.WordDecoder).DecodeHeader(m.Get("Subject"))
	require.NoError(t, err)
	kind, parameters, err := mime.ParseMediaType(m.Get("Content-Type"))
	require.NoError(t, err)
	require.Equal(t, "multipart/alternative", kind)
	parts := multipart.NewReader(message.Body, parameters["boundary"])
	for _, into := range []*string{&m.Text, &m.HTML} {
		part, err := parts.NextPart()
		require.NoError(t, err)
		text, err := io.ReadAll(part)
		require.NoError(t, err)
		*into = strings.ReplaceAll(string(text), "\r\n", "\n")
	}
	return m
}

// withMail turns mail on, with no delay.
func withMail(smtpURL string) func(*configs.Config) {
	return func(cfg *configs.Config) {
		cfg.SMTPURL, cfg.PublicURL, cfg.SiteURL = smtpURL, apptest.PublicURL, "https://forum.test"
		cfg.Mail.From, cfg.Mail.Delay = "Hill Walkers <forum@forum.test>", 0
	}
}

type accepted struct {
	to      string
	content []byte
}

// site is a Tidings with a mail server. User 1 has an address, and wrote post 10.
type site struct {
	*apptest.Server
	t     *testing.T
	mails chan accepted
}

func start(t *testing.T, handlers mailsink.Handlers, changes ...func(*configs.Config)) site {
	t.Parallel()
	f := site{t: t, mails: make(chan accepted, 1000)}
	answer := handlers.Mail
	handlers.Mail = func(to string, content []byte) error {
		f.mails <- accepted{to, content}
		if answer == nil {
			return nil
		}
		return answer(to, content)
	}
	sink, err := mailsink.Start(t.Context(), handlers)
	require.NoError(t, err)
	t.Cleanup(sink.Close)
	f.Server = apptest.Start(t, append([]func(*configs.Config){withMail(sink.URL)}, changes...)...)
	f.populate()
	return f
}

func (f site) populate() {
	f.Register(1, 2, 3)
	f.Do("PUT", "/users/1", body{"email": "ann@example.com"})
	f.Do("PUT", "/posts/10", body{"authorId": 1, "title": "Post 10", "url": "/posts/10#c{commentId}"})
}

// restart stops the site, and starts it again with changed settings.
func (f site) restart(change func(*configs.Config)) site {
	cfg := f.App.Config
	f.Stop()
	change(&cfg)
	f.Server = apptest.StartWith(f.t, cfg)
	return f
}

// hold puts user 1 in quiet hours, so that their digest goes on collecting until release.
func (f site) hold() {
	clock := func(d time.Duration) string { return time.Now().UTC().Add(d).Format("15:04") }
	f.As(1).Do("PATCH", "/preferences", body{"quietHours": body{"from": clock(-time.Hour), "to": clock(time.Hour)}})
}

func (f site) release() []received {
	f.Settle()
	f.As(1).Do("PATCH", "/preferences", body{"quietHours": nil})
	return f.drained()
}

func (f site) see() {
	f.Settle()
	f.As(1).Do("POST", "/notifications/seen", body{"through": apptest.Get[inbox.Summary](f.As(1), "/notifications/summary").Seq})
}

func (f site) view(read func(tx *store.Tx)) {
	require.NoError(f.t, f.App.Store.View(f.t.Context(), func(tx *store.Tx) error {
		read(tx)
		return nil
	}))
}

// drained waits until user 1 has no digest left to send, and returns the mails not yet taken.
func (f site) drained() (mails []received) {
	f.Settle()
	testenv.Await(f.t, "the digests to be sent", func() (done bool) {
		f.view(func(tx *store.Tx) { done = tx.Inbox(1).DigestSince == 0 && tx.CountLiveJobs(model.ChannelEmail) == 0 })
		return done
	})
	for len(f.mails) > 0 {
		m := <-f.mails
		mails = append(mails, parse(f.t, m.to, m.content))
	}
	return mails
}

func (f site) only(mails []received) received {
	f.t.Helper()
	require.Len(f.t, mails, 1)
	return mails[0]
}

// jobs returns the channel's jobs, in whatever state.
func (f site) jobs() (jobs []model.Job) {
	var ids []model.ID
	for id := range model.ID(500) {
		ids = append(ids, id)
	}
	f.view(func(tx *store.Tx) { jobs = tx.Jobs(ids) })
	return slices.DeleteFunc(jobs, func(job model.Job) bool { return job.Queue != model.ChannelEmail })
}

// queue returns the channel's row in the console's data.
func (f site) queue() operate.Queue {
	for _, q := range apptest.Get[operate.Overview](f.Client, "/admin/overview").Queues {
		if q.Name == model.ChannelEmail {
			return q
		}
	}
	assert.Fail(f.t, "the overview has no row for mail")
	return operate.Queue{}
}

func (f site) metrics() string { return string(f.Send("GET", "/metrics", nil).Body) }
