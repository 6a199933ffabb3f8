package wiring_test

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/app"
	"tidings/configs"
	"tidings/consumer"
	"tidings/event"
	"tidings/internal/apptest"
	"tidings/internal/testenv"
	"tidings/internal/wiring"
	"tidings/producer"
	"tidings/service/channel"
)

func receive[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(apptest.Patience):
		require.Fail(t, "nothing arrived")
	}
	return value
}

func TestLibraryRunsUnderAPrefixWithAListenersOwnTopic(t *testing.T) {
	cfg, heard := testenv.Config(t), make(chan int64, 10)
	a, err := app.New(t.Context(), cfg, slog.New(slog.DiscardHandler), app.WithListeners(consumer.Listener{
		Group: "search", Topics: []string{"visit"},
		Handle: func(_ context.Context, e event.Event) error {
			heard <- e.UserID
			return nil
		},
	}))
	require.NoError(t, err)
	testenv.Run(t, a.Run)
	assert.Empty(t, a.URL())
	server := httptest.NewServer(http.StripPrefix("/tidings", a.Handler()))
	t.Cleanup(server.Close)

	request, err := http.NewRequest(http.MethodPost, server.URL+"/tidings/api/v1/events", strings.NewReader(`{"topic":"visit","userId":1}`))
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+cfg.ServiceKey[0])
	response, err := server.Client().Do(request)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	require.Equal(t, http.StatusAccepted, response.StatusCode)
	assert.EqualValues(t, 1, receive(t, heard))

	broker, err := app.OpenBroker(t.Context(), cfg, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	defer broker.Close()
	p, err := broker.Producer(producer.Options{})
	require.NoError(t, err)
	require.NoError(t, p.Send(t.Context(), &event.Event{Topic: "visit", UserID: 2}))
	require.NoError(t, p.Close(t.Context()))
	assert.EqualValues(t, 2, receive(t, heard))
}

func TestLibraryChannelRetriesAndKeepsDeadLetters(t *testing.T) {
	cfg := testenv.Config(t)
	cfg.Types = []configs.NotificationType{{Name: "badge", Text: map[string]string{"en": "You earned {badge}"}}}
	var attempts atomic.Int64
	sent := make(chan channel.Message, 10)
	server := apptest.StartWith(t, cfg, wiring.With(wiring.Extensions{Channels: []channel.Channel{{
		Name: "sms", Retry: consumer.Retry{Attempts: 2, First: time.Millisecond},
		Send: func(_ context.Context, m channel.Message) error {
			if attempts.Add(1) <= 2 {
				return errors.New("the gateway is down")
			}
			sent <- m
			return nil
		},
	}}}))
	server.Do("POST", "/events", apptest.Body{"topic": "badge", "entityUserId": 1, "data": apptest.Body{"badge": "gold"}})

	dead := server.App.Operator().Dead
	letter := awaitDeadLetter(t, dead, "sms")
	assert.Contains(t, letter.Reason, "the gateway is down")
	assert.EqualValues(t, 2, attempts.Load())
	require.NoError(t, dead.Replay(t.Context(), letter.ID))
	assert.Equal(t, "You earned gold", receive(t, sent).Notification.Text)
}

func TestLibraryRefusesBadNamesInEveryCommand(t *testing.T) {
	named := func(name string) wiring.Option {
		return wiring.With(wiring.Extensions{Channels: []channel.Channel{{Name: name, Send: func(context.Context, channel.Message) error { return nil }}}})
	}
	listener := func(group, topic string) wiring.Option {
		return wiring.With(wiring.Extensions{Listeners: []consumer.Listener{{Group: group, Topics: []string{topic}}}})
	}
	cfg := testenv.Config(t)
	for want, opts := range map[string][]wiring.Option{
		`channel "SMS": a Name is`:       {named("SMS")},
		`channel "sms": another channel`: {named("sms"), named("sms")},
		`channel "relay": Tidings uses`:  {named("relay")},
		`channel "mail": a listener has`: {named("mail"), listener("mail", event.Like)},
		`listener "inbox": Tidings uses`: {listener("inbox", event.Like)},
		`listener "search":`:             {listener("search", "no spaces")},
	} {
		_, err := wiring.Open(t.Context(), cfg, slog.New(slog.DiscardHandler), opts...)
		assert.ErrorContains(t, err, want)
	}
}
