package operate_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/event"
	"tidings/internal/apptest"
	"tidings/internal/jobs"
	"tidings/internal/testenv"
	"tidings/service"
	"tidings/service/channel"
	"tidings/service/upkeep/operate"
)

func TestDeadLettersAreReplayedOnceAfterAFix(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	s.follow(4)
	mail := s.awaitQueue("mail", func(q operate.Queue) bool { return q.Dead == 4 })
	assert.NotZero(t, mail.LastErrorAt)
	assert.Equal(t, operate.Queue{Name: "mail", Dead: 4, LastError: mailFailure, LastErrorAt: mail.LastErrorAt}, mail)
	webhook := s.awaitQueue(channel.WebhookName, func(q operate.Queue) bool { return q.Retrying > 0 })
	assert.Contains(t, webhook.LastError, "503")
	assert.NotZero(t, webhook.OldestAt)
	overview := s.overview()
	assert.EqualValues(t, 4, overview.Outbox.Accepted)
	testenv.Await(t, "the topics that the inbox reads, and review", func() bool { return len(s.overview().Topics) == len(event.Topics())+1 })

	list := func(query string, args ...any) service.Page[jobs.Letter] {
		return apptest.Get[service.Page[jobs.Letter]](s.Client, "/admin/dead-letters?"+query, args...)
	}
	page := list("queue=mail&limit=3")
	require.Len(t, page.Items, 3)
	assert.Len(t, list("cursor=%s", page.NextCursor).Items, 1)
	assert.Empty(t, list("queue=inbox").Items)
	assert.Equal(t, "invalid_cursor", s.Try(http.MethodGet, "/admin/dead-letters?cursor=x", nil).Code())

	first, second := "/admin/dead-letters/"+page.Items[0].ID.String(), "/admin/dead-letters/"+page.Items[1].ID.String()
	assert.Contains(t, string(apptest.Get[jobs.Letter](s.Client, "%s", first).Payload), `"topic":"follow"`)
	s.fixed.Store(true)
	s.Do(http.MethodDelete, first, nil)
	assert.Equal(t, "dead_letter_not_found", s.Try(http.MethodPost, first+"/replay", nil).Code())
	s.Do(http.MethodPost, second+"/replay", nil)
	testenv.Await(t, "the replay", func() bool { return s.mailed.Load() == 1 })
	assert.JSONEq(t, `{"count":2}`, string(s.Do(http.MethodPost, "/admin/dead-letters/replay", apptest.Body{"queue": "mail"}).Body))
	s.awaitQueue("mail", func(q operate.Queue) bool { return q == operate.Queue{Name: "mail"} })
	assert.EqualValues(t, 3, s.mailed.Load())
}

func TestOverviewOutlivesTheBroker(t *testing.T) {
	t.Parallel()
	s := startSite(t, hungBroker(t))
	s.follow(2)
	overview := s.overview()
	assert.Contains(t, overview.BrokerError, "does not answer")
	assert.EqualValues(t, 2, overview.Outbox.Backlog)
	assert.NotZero(t, overview.Outbox.OldestAt)
	assert.NotEmpty(t, overview.Queues)
	require.Len(t, overview.Groups, 1)
	assert.EqualValues(t, 2, overview.Groups[0].Behind, "the relay's lag needs no broker")
}
