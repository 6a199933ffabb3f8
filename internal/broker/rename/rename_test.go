//go:build integration

package rename_test

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/internal/apptest"
	"tidings/internal/broker"
	"tidings/internal/broker/brokertest"
	"tidings/internal/broker/redisstream"
	"tidings/internal/broker/rename"
	"tidings/internal/testenv"
)

func TestConformance(t *testing.T) {
	brokertest.Run(t, func(t *testing.T) broker.Transport {
		remote, err := redisstream.New(redisstream.Options{
			URL: testenv.RedisURL(), Prefix: testenv.Prefix(t), Partitions: 2, Logger: slog.New(slog.DiscardHandler),
		})
		require.NoError(t, err)
		transport := rename.Wrap(remote, map[string]string{"apples": "renamed-apples", "absent": "renamed-absent"})
		t.Cleanup(func() { assert.NoError(t, transport.Close()) })
		return transport
	})
}

func TestTheForumsOwnTopicIsNeitherReadNorWritten(t *testing.T) {
	for _, name := range []string{configs.TransportKafka, configs.TransportRedis} {
		t.Run(name, func(t *testing.T) {
			server := apptest.Start(t, func(cfg *configs.Config) {
				cfg.Transport, cfg.TopicNames = name, []string{"like=praise", "delete=tidings-delete"}
			})
			ours, theirs := server.App.Transport, rename.Unwrap(server.App.Transport)
			send := func(topic, value string) {
				require.NoError(t, theirs.CreateTopic(t.Context(), topic, 1))
				require.NoError(t, theirs.Publish(t.Context(), []broker.Record{{Topic: topic, Value: []byte(value)}}))
			}
			server.Register(1, 2)
			server.Publish(7, 1)
			comment := server.As(2).Comment(7, 0, "soon gone")
			server.As(2).Do(http.MethodDelete, "/comments/"+comment.ID.String(), nil)
			server.Settle()
			assert.Contains(t, firstValue(t, theirs, "tidings-delete"), `"topic":"tidings-delete"`)
			assert.Contains(t, firstValue(t, ours, "delete"), `"topic":"delete"`)

			const postDeleted = `{"topic":"delete","userId":1,"entityType":1,"entityId":7}`
			send("delete", postDeleted)
			send("praise", `{"topic":"praise","userId":2,"entityType":1,"entityId":7,"entityUserId":1}`)
			items := server.Inbox(1)
			require.Len(t, items, 1, "the like came on its new topic, and the forum's deletion was not read")
			assert.EqualValues(t, "like", items[0].Type)
			assert.Equal(t, map[string]int64{"comment": 1, "delete": 1, "praise": 1, "tidings-delete": 1}, recordCounts(t, theirs))
			assert.Equal(t, map[string]int64{"comment": 1, "delete": 1, "like": 1}, recordCounts(t, ours))

			server.Do(http.MethodPost, "/events", postDeleted)
			assert.Empty(t, server.Inbox(1), "the API takes the built-in name")
			assert.EqualValues(t, 1, recordCounts(t, theirs)["delete"])

			err := ours.Consume(t.Context(), broker.Subscription{Group: "g", Topics: []string{"praise"}}, nil)
			assert.ErrorContains(t, err, "use like")
			_, tunable := ours.(broker.Tunable)
			assert.Equal(t, name == configs.TransportKafka, tunable)
		})
	}
}

func firstValue(t *testing.T, transport broker.Transport, topic string) (value string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), apptest.Patience)
	defer cancel()
	errFound := errors.New("found")
	err := transport.Tail(ctx, []string{topic}, broker.Position{}, func(_ context.Context, records []broker.Record) error {
		value = string(records[0].Value)
		return errFound
	})
	require.ErrorIs(t, err, errFound)
	return value
}

// recordCounts leaves out the topics that are empty.
func recordCounts(t *testing.T, transport broker.Transport) map[string]int64 {
	t.Helper()
	topics, err := transport.Topics(t.Context())
	require.NoError(t, err)
	counts := map[string]int64{}
	for _, topic := range topics {
		for _, p := range topic.Partitions {
			if p.End > 0 {
				counts[topic.Name] += p.End
			}
		}
	}
	return counts
}
