//go:build integration

package mail_test

import (
	"encoding/json"
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/internal/apptest"
	"tidings/internal/mailsink"
	"tidings/internal/testenv"
	"tidings/internal/testenv/servers"
	"tidings/internal/wiring"
	"tidings/model"
	"tidings/service/forum"
)

func through(server *servers.MailpitServer, scheme, password string) func(*configs.Config) {
	smtpURL := url.URL{Scheme: scheme, User: url.UserPassword(servers.MailpitUser, password), Host: server.Addr}
	return func(cfg *configs.Config) {
		withMail(smtpURL.String())(cfg)
		cfg.SMTPCAFile = server.CAFile
	}
}

// stored is a mail as Mailpit has read it.
type stored struct {
	ID, Subject, Username, Text, HTML string
}

func mailsIn(t *testing.T, server *servers.MailpitServer) []stored {
	get := func(path string, into any) {
		reply, err := http.Get(server.API + path)
		require.NoError(t, err)
		defer reply.Body.Close()
		require.NoError(t, json.NewDecoder(reply.Body).Decode(into))
	}
	var list struct{ Messages []stored }
	get("/messages", &list)
	for i, m := range list.Messages {
		get("/message/"+m.ID, &list.Messages[i])
	}
	return list.Messages
}

func TestMailpitTakesBothLanguagesOverSTARTTLSWithAPassword(t *testing.T) {
	t.Parallel()
	server := servers.Mailpit(t, "--smtp-require-starttls", "--smtp-allowed-recipients", `@example\.com$`)
	f := site{t: t, Server: apptest.Start(t, through(server, "smtp", servers.MailpitPassword))}
	f.populate()
	f.Do("PUT", "/users/3", body{"email": "ming@example.com", "locale": "zh-CN"})
	f.Do("PUT", "/users/4", body{"username": "u4", "email": "nobody@example.org"})
	f.As(2).Comment(10, 0, "你好 @u3 @u4")

	testenv.Await(t, "two mails", func() bool { return len(mailsIn(t, server)) == 2 })
	var subjects []string
	for _, m := range mailsIn(t, server) {
		subjects = append(subjects, m.Subject)
		assert.Equal(t, servers.MailpitUser, m.Username)
		assert.Contains(t, m.Text, "你好")
		assert.Contains(t, m.HTML, "你好")
	}
	assert.ElementsMatch(t, []string{"u2 commented on “Post 10”", "u2 在《Post 10》中提到了你"}, subjects)
	testenv.Await(t, "the third address to be refused", func() bool { return apptest.Get[forum.User](f.Client, "/users/4").EmailRefused })
}

func TestAWrongPasswordIsAnOutageAfterWhichOneMailHasItAll(t *testing.T) {
	t.Parallel()
	server := servers.Mailpit(t, "--smtp-require-starttls")
	f := site{t: t, Server: apptest.Start(t, through(server, "smtp", "hush"))}
	f.populate()
	f.As(2).Comment(10, 0, "first")
	testenv.Await(t, "the console to show the outage", func() bool { return f.queue().LastError != "" })
	assert.Contains(t, f.queue().LastError, "535")
	assert.NotContains(t, f.queue().LastError, "hush")
	f.As(2).Comment(10, 0, "second")
	f.Settle()
	jobs := f.jobs()
	require.Len(t, jobs, 1)
	assert.Zero(t, jobs[0].Attempts)
	assert.NotEqual(t, model.JobDead, jobs[0].State)

	f = f.restart(through(server, "smtp", servers.MailpitPassword))
	f.drained()
	mails := mailsIn(t, server)
	require.Len(t, mails, 1)
	assert.Regexp(t, "(?s)second.*first", mails[0].Text)
	assert.Empty(t, f.queue().LastError)
}

func TestTheTestMailChecksTLS(t *testing.T) {
	t.Parallel()
	server := servers.Mailpit(t, "--smtp-require-tls")
	cfg := configs.Default()
	through(server, "smtps", servers.MailpitPassword)(&cfg)
	require.NoError(t, wiring.SendTestMail(t.Context(), cfg, "ann@example.com"))
	assert.Equal(t, "This is a test. Mail from Hill Walkers works.", mailsIn(t, server)[0].Subject)

	cfg.SMTPCAFile = ""
	assert.ErrorContains(t, wiring.SendTestMail(t.Context(), cfg, "ann@example.com"), "certificate")

	plain, err := mailsink.Start(t.Context(), mailsink.Handlers{})
	require.NoError(t, err)
	t.Cleanup(plain.Close)
	cfg.SMTPURL, cfg.SMTPCAFile = plain.URL, server.CAFile // An authority makes TLS required on loopback too.
	assert.ErrorContains(t, wiring.SendTestMail(t.Context(), cfg, "ann@example.com"), "does not support STARTTLS")
}
