package wiring_test

import (
	"encoding/json"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"tidings/configs"
	"tidings/event"
	"tidings/internal/apptest"
	"tidings/internal/broker"
	"tidings/internal/jobs"
	"tidings/internal/outbox"
	"tidings/internal/store"
	"tidings/internal/testenv"
	"tidings/internal/wiring"
	"tidings/model"
	"tidings/service/inbox"
	"tidings/service/upkeep"
)

// awaitDeadLetter returns a queue's only dead letter, with its payload.
func awaitDeadLetter(t *testing.T, dead *jobs.DeadLetters, queue string) jobs.Letter {
	t.Helper()
	var letters []jobs.Letter
	testenv.Await(t, "a dead letter", func() bool {
		var err error
		letters, _, err = dead.List(t.Context(), queue, 0, jobs.MaxPage)
		return err == nil && len(letters) > 0
	})
	require.Len(t, letters, 1)
	letter, err := dead.Get(t.Context(), letters[0].ID)
	require.NoError(t, err)
	return letter
}

func TestEventTooLargeForItsTopicHoldsUpNoOther(t *testing.T) {
	cfg := testenv.Config(t)
	cfg.Topics = []string{"audit"}
	if cfg.Transport != configs.TransportKafka {
		cluster := kfake.MustCluster()
		t.Cleanup(cluster.Close)
		cfg.Transport, cfg.Kafka.Brokers = configs.TransportKafka, cluster.ListenAddrs()
	}
	admin, err := kgo.NewClient(kgo.SeedBrokers(cfg.Kafka.Brokers...))
	require.NoError(t, err)
	defer admin.Close()
	create := kmsg.CreateTopicsRequest{TimeoutMillis: 60_000, Topics: []kmsg.CreateTopicsRequestTopic{{
		Topic: cfg.Prefix + "audit", NumPartitions: 1, ReplicationFactor: 1,
		Configs: []kmsg.CreateTopicsRequestTopicConfig{{Name: "max.message.bytes", Value: new("10000")}},
	}}}
	created, err := create.RequestWith(t.Context(), admin)
	require.NoError(t, err)
	require.Zero(t, created.Topics[0].ErrorCode)

	server := apptest.StartWith(t, cfg)
	server.Do(http.MethodPost, "/events", []apptest.Body{
		{"id": "large", "topic": "audit", "data": apptest.Body{"text": strings.Repeat("x", 20_000)}},
		{"topic": "like", "userId": 2, "entityType": 1, "entityId": 7, "entityUserId": 1},
	})
	assert.Len(t, server.Inbox(1), 1)

	letter := awaitDeadLetter(t, server.App.Operator().Dead, outbox.RelayGroup)
	assert.Contains(t, letter.Reason, "Message Size Too Large")
	var e event.Event
	require.NoError(t, json.Unmarshal(letter.Payload, &e))
	assert.Equal(t, "large", e.ID)
}

func TestAReplayedLetterIsPendingUntilItIsSent(t *testing.T) {
	cfg := testenv.Config(t)
	cfg.Transport = configs.TransportMemory
	stack, err := wiring.Open(t.Context(), cfg, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	defer stack.Close()
	require.NoError(t, stack.Store.Write(t.Context(), func(tx *store.Tx) error {
		tx.Enqueue(model.Job{Queue: outbox.RelayGroup, Origin: "audit/0/1@1", State: model.JobDead})
		return nil
	}))
	status := func() upkeep.Status {
		status, err := stack.Upkeep.Status(t.Context())
		require.NoError(t, err)
		return status
	}
	assert.Equal(t, upkeep.Status{Pending: new(int64(0)), Dead: 1}, status())
	_, err = stack.Operator().Dead.ReplayAll(t.Context(), outbox.RelayGroup)
	require.NoError(t, err)
	assert.Equal(t, upkeep.Status{Pending: new(int64(1))}, status())
}

func TestTheInboxSkipsNothingOnTheInProcessQueue(t *testing.T) {
	cfg := testenv.Config(t)
	cfg.Transport, cfg.Kafka.Brokers = configs.TransportMemory, nil
	stack, err := wiring.Open(t.Context(), cfg, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	defer stack.Close()
	require.NoError(t, stack.Store.Write(t.Context(), func(tx *store.Tx) error {
		// That is what a database server with a fast clock leaves.
		tx.SaveGroupState(&model.GroupState{Name: inbox.Group, StartAt: model.Now().Add(time.Hour)})
		return nil
	}))
	like := broker.Record{Topic: event.Like, Value: []byte(`{"userId":2,"entityType":1,"entityId":7,"entityUserId":1}`)}
	require.NoError(t, stack.Transport.Publish(t.Context(), []broker.Record{like}))
	assert.Len(t, apptest.StartWith(t, cfg).Inbox(1), 1)
}
