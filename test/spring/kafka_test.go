//go:build integration

package spring_test

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/event"
	"tidings/internal/apptest"
	"tidings/internal/broker"
	"tidings/internal/broker/kafka"
	"tidings/internal/testenv"
	"tidings/model"
)

// onKafka returns settings on the exported Kafka.
func onKafka(t *testing.T) configs.Config {
	t.Helper()
	cfg := testenv.Config(t)
	require.NotEmpty(t, cfg.Kafka.Brokers, "export the variables of `scripts/services env`")
	return cfg
}

// kafkaCheck runs one command of the Java program of that name, and returns the lines that it reports.
func kafkaCheck(t *testing.T, cfg configs.Config, args ...string) (lines []string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	cmd := java(ctx, t, boot3, cfg, "kafkacheck.KafkaCheck", args...)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	for line := range bytes.Lines(out) {
		if reported, ok := strings.CutPrefix(strings.TrimSpace(string(line)), "> "); ok {
			lines = append(lines, reported)
		}
	}
	return lines
}

// open returns a transport with the settings' brokers and prefix.
func open(t *testing.T, cfg configs.Config, partitions int) *kafka.Transport {
	t.Helper()
	transport, err := kafka.New(kafka.Options{Brokers: cfg.Kafka.Brokers, Prefix: cfg.Prefix, Partitions: partitions})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, transport.Close()) })
	return transport
}

// inbox describes each of a user's items by its type and actors.
func inbox(server *apptest.Server, user model.ID) (items []string) {
	for _, n := range server.Inbox(user) {
		var actors []string
		for _, actor := range n.Actors {
			actors = append(actors, actor.ID.String())
		}
		slices.Sort(actors)
		items = append(items, fmt.Sprintf("%s %v", n.Type, actors))
	}
	return items
}

func TestKafkaTemplateRecordsBecomeNotifications(t *testing.T) {
	cfg := onKafka(t)
	transport := open(t, cfg, 0)
	for _, topic := range []string{event.Comment, event.Like, event.Follow} {
		require.NoError(t, transport.CreateTopic(t.Context(), topic, 0))
	}
	// The cut-over of docs/spring.md: what the forum fired before it notifies nobody.
	require.Equal(t, []string{"rolled back"}, kafkaCheck(t, cfg, "fire", "110"))
	server := apptest.StartWith(t, cfg)
	require.Equal(t, []string{"rolled back"}, kafkaCheck(t, cfg, "fire", "111"))

	// User 666 acted only in the transaction that was rolled back.
	want := []string{"comment [201]", "comment [201]", "reply [202]", "like [203 204]", "follow [205]"}
	assert.ElementsMatch(t, want, inbox(server, 111))
	assert.Empty(t, inbox(server, 110))

	server.Stop()
	require.NoError(t, transport.Reset(t.Context(), "inbox", event.Topics(), broker.Position{}))
	server = apptest.StartWith(t, cfg)
	assert.ElementsMatch(t, want, inbox(server, 111), "records with no id are known when they come again")
	assert.ElementsMatch(t, want, inbox(server, 110))
}

func TestKafkaListenerReadsOurEvents(t *testing.T) {
	cfg := onKafka(t)
	server := apptest.StartWith(t, cfg)
	server.Register(111, 112)
	server.Publish(237, 111)
	server.As(112).Comment(237, 0, "写得好")
	server.As(112).Do(http.MethodPut, "/posts/237/like", nil)
	server.As(112).Do(http.MethodPut, "/users/111/follow", nil)
	server.Settle()

	var want []string
	for _, library := range []string{"fastjson", "jackson"} {
		want = append(want,
			library+" key=111 comment user=112 entity=1/237 owner=111 post=237",
			library+" key=111 like user=112 entity=1/237 owner=111 post=237",
			library+" key=111 follow user=112 entity=3/111 owner=111 post=null",
		)
	}
	assert.ElementsMatch(t, want, kafkaCheck(t, cfg, "listen", "3"))
}

func TestEqualKeysLandOnEqualPartitions(t *testing.T) {
	const keys = 300
	cfg := onKafka(t)
	transport := open(t, cfg, 7)
	records := make([]broker.Record, keys)
	for i := range records {
		records[i] = broker.Record{Topic: "keys", Key: []byte(strconv.Itoa(i + 1))}
	}
	require.NoError(t, transport.Publish(t.Context(), records))

	var ours []string
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	require.NoError(t, transport.Tail(ctx, []string{"keys"}, broker.Position{}, func(_ context.Context, batch []broker.Record) error {
		for _, r := range batch {
			ours = append(ours, fmt.Sprintf("%s %d", r.Key, r.Partition))
		}
		if len(ours) >= keys {
			cancel()
		}
		return nil
	}))
	require.Len(t, ours, keys)
	assert.ElementsMatch(t, kafkaCheck(t, cfg, "keys", strconv.Itoa(keys)), ours)
}
