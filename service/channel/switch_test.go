package channel_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"

	"tidings/internal/apptest"
	"tidings/internal/store"
	"tidings/internal/testenv"
	"tidings/internal/wiring"
	"tidings/model"
	"tidings/service/channel"
	"tidings/service/inbox"
)

func TestAProgramsOwnChannelHasASwitch(t *testing.T) {
	t.Parallel()
	sent := make(chan model.Type, 10)
	sms := channel.Channel{Name: "sms", Send: func(_ context.Context, m channel.Message) error {
		sent <- m.Notification.Type
		return nil
	}}
	server := apptest.StartWith(t, testenv.Config(t), wiring.With(wiring.Extensions{Channels: []channel.Channel{sms}}))
	server.Register(1, 2)
	server.Publish(1, 1)
	server.As(1).Do("PATCH", "/preferences", `{"types":{"like":{"sms":false}}}`)
	assert.Equal(t, new(false), apptest.Get[inbox.Preferences](server.As(1), "/preferences").Types[model.TypeLike]["sms"])

	server.As(2).Do("PUT", "/posts/1/like", nil)
	assert.Len(t, server.Inbox(1), 1)
	server.As(2).Do("PUT", "/users/1/follow", nil)
	assert.Equal(t, model.TypeFollow, testenv.Receive(t, sent))
	server.Stop()
	assert.Empty(t, sent)
}

func TestAMessageToARefusedAddressIsDropped(t *testing.T) {
	t.Parallel()
	sent := make(chan model.Type, 10)
	sms := channel.Channel{Name: "sms", Send: func(_ context.Context, m channel.Message) error {
		sent <- m.Notification.Type
		return channel.ErrRefused
	}}
	server := apptest.StartWith(t, testenv.Config(t), wiring.With(wiring.Extensions{Channels: []channel.Channel{sms}}))
	server.Register(1, 2)
	server.As(2).Do("PUT", "/users/1/follow", nil)
	testenv.Receive(t, sent)
	testenv.Await(t, "the job to end", func() (ended bool) {
		assert.NoError(t, server.App.Store.Read(t.Context(), func(tx *store.Tx) error {
			ended = len(tx.LivePayloads("sms", 1)) == 0
			return nil
		}))
		return ended
	})
	assert.Empty(t, sent, "it is not tried again")
}
