package operate_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/consumer"
	"tidings/internal/apptest"
	"tidings/internal/store"
	"tidings/internal/task"
	"tidings/internal/testenv"
	"tidings/internal/wiring"
	"tidings/model"
	"tidings/service"
	"tidings/service/channel"
	"tidings/service/forum"
	"tidings/service/inbox"
	"tidings/service/upkeep/operate"
)

// startWithSMS starts a site with the channel "sms". Each attempt to send hangs until it is given a result.
func startWithSMS(t *testing.T, retry consumer.Retry) (*site, chan<- error) {
	results := make(chan error)
	sms := channel.Channel{Name: "sms", Retry: retry, Send: func(ctx context.Context, _ channel.Message) error {
		select {
		case err := <-results:
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	}}
	server := apptest.StartWith(t, testenv.Config(t), wiring.With(wiring.Extensions{Channels: []channel.Channel{sms}}))
	t.Cleanup(func() { close(results) })
	return &site{Server: server, t: t}, results
}

func (s *site) awaitError(queue, message string) operate.Queue {
	return s.awaitQueue(queue, func(q operate.Queue) bool { return string(q.LastError) == message })
}

func TestAnErrorShowsUntilTheQueueRecovers(t *testing.T) {
	t.Parallel()
	for name, failure := range map[string]error{
		"a failure": errors.New("no answer"),
		"an outage": model.Errorf(model.Unavailable, "down", "no answer"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, results := startWithSMS(t, consumer.Retry{First: time.Millisecond})
			s.follow(1)
			results <- failure
			hanging := s.awaitQueue("sms", func(q operate.Queue) bool { return q.Running == 1 && q.LastError != "" })
			assert.EqualValues(t, "no answer", hanging.LastError)
			assert.Greater(t, hanging.LastErrorAt, hanging.OldestAt)

			results <- nil
			s.awaitQueue("sms", func(q operate.Queue) bool { return q == operate.Queue{Name: "sms", Channel: true} })
		})
	}
}

func TestTheLastErrorIsTheLatestAndALetterSaysWhoAndWhat(t *testing.T) {
	t.Parallel()
	s, results := startWithSMS(t, consumer.Retry{Attempts: 1})
	s.Do(http.MethodPut, "/users/1", apptest.Body{"username": "ann"})
	for _, title := range []string{"First", "Second"} {
		s.Do(http.MethodPost, "/announcements", apptest.Body{"title": title, "all": true})
		results <- errors.New(title + " failed")
		s.awaitError("sms", title+" failed")
	}
	letters := apptest.Get[service.Page[operate.DeadLetter]](s.Client, "/admin/dead-letters").Items
	require.Len(t, letters, 2)
	assert.EqualValues(t, "ann", letters[0].Recipient.Username)
	assert.Contains(t, letters[0].Notification.Text, "First")
	assert.Contains(t, letters[1].Notification.Text, "Second")

	first := "/admin/dead-letters/" + letters[0].ID.String()
	s.Do(http.MethodPost, first+"/replay", nil)
	results <- errors.New("the older job failed last")
	s.awaitError("sms", "the older job failed last")

	s.As(1).Do(http.MethodDelete, "/notifications/"+letters[0].Notification.ID.String(), nil)
	dismissed := apptest.Get[operate.DeadLetter](s.Client, "%s", first)
	assert.EqualValues(t, 1, dismissed.Recipient.ID)
	assert.Nil(t, dismissed.Notification)
}

func TestADigestsLetterNamesItsRecipient(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	require.NoError(t, s.App.Store.Write(t.Context(), func(tx *store.Tx) error {
		tx.Enqueue(model.Job{Queue: model.ChannelEmail, Origin: inbox.DigestOrigin(7, model.Now()), State: model.JobDead})
		return nil
	}))
	letter := apptest.Get[operate.DeadLetter](s.Client, "/admin/dead-letters/1")
	assert.Equal(t, &inbox.QueuedMessage{Recipient: forum.Actor{ID: 7}, Digest: true}, letter.QueuedMessage)
}

func TestAnAnnouncementSaysWhomItIsForAndWhenItHasFailed(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	s.Register(1, 2)
	s.Do(http.MethodPost, "/announcements", apptest.Body{"title": "Some", "userIds": []int{1, 11, 12}})
	s.Do(http.MethodPost, "/announcements", apptest.Body{"title": "All", "all": true})
	s.Settle()
	s.failAnnouncement(2)

	some := apptest.Get[inbox.Announcement](s.Client, "/announcements/1")
	assert.Equal(t, inbox.Announcement{
		ID: 1, Title: "Some", Audience: inbox.AudienceListed, Total: 3, Unregistered: 2, Stored: 3, Done: true, CreatedAt: some.CreatedAt,
	}, some)
	all := apptest.Get[inbox.Announcement](s.Client, "/announcements/2")
	assert.Equal(t, inbox.Announcement{
		ID: 2, Title: "All", Audience: inbox.AudienceAll, Total: 2, Stored: 2, Failed: true, CreatedAt: all.CreatedAt,
	}, all)
}

// failAnnouncement gives an announcement a further part, which is a dead letter.
func (s *site) failAnnouncement(id model.ID) {
	require.NoError(s.t, s.App.Store.Write(s.t.Context(), func(tx *store.Tx) error {
		origin := fmt.Sprintf("fan-out/%d/%d/1", model.KindAnnouncement, id)
		tx.Enqueue(model.Job{Queue: task.FanoutQueue, Origin: origin, State: model.JobDead, Attempts: 1, LastError: "the task cannot be read"})
		return nil
	}))
}
