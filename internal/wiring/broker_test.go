//go:build integration

package wiring_test

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"tidings/configs"
	"tidings/event"
	"tidings/internal/apptest"
	"tidings/internal/broker"
	"tidings/internal/outbox"
	"tidings/internal/store"
	"tidings/internal/testenv"
	"tidings/internal/testenv/servers"
	"tidings/internal/wiring"
	"tidings/service/inbox"
	"tidings/service/upkeep/operate"
)

// onEachBroker runs a test on the exported Kafka, and on a Redis that syncs each write.
func onEachBroker(t *testing.T, test func(t *testing.T, cfg configs.Config)) {
	t.Run("Kafka", func(t *testing.T) {
		t.Parallel()
		test(t, onKafka(t))
	})
	t.Run("Redis", func(t *testing.T) {
		t.Parallel()
		cfg := testenv.Config(t)
		cfg.Transport, cfg.Kafka.Brokers, cfg.RedisURL = configs.TransportRedis, nil, servers.Redis(t, "--appendfsync", "always").URL
		test(t, cfg)
	})
}

func onKafka(t *testing.T) configs.Config {
	cfg := testenv.Config(t)
	require.Equal(t, configs.TransportKafka, cfg.Transport, `run scripts/services up && eval "$(scripts/services env)"`)
	return cfg
}

func openStack(t *testing.T, cfg configs.Config) *wiring.Stack {
	stack, err := wiring.Open(t.Context(), cfg, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, stack.Close()) })
	return stack
}

// onNewDatabase returns the settings with an empty SQLite database in place of theirs.
func onNewDatabase(t *testing.T, cfg configs.Config) configs.Config {
	cfg.MySQLDSN, cfg.DataDir = "", t.TempDir()
	return cfg
}

// likeOf is a like or an unlike, by user 9, of the post that has its author's id.
func likeOf(topic string, author int, at time.Time) broker.Record {
	const layout = `{"time":%q,"userId":9,"entityType":1,"entityId":%d,"entityUserId":%[2]d}`
	return broker.Record{Topic: topic, Value: fmt.Appendf(nil, layout, at.Format(time.RFC3339Nano), author)}
}

func publish(t *testing.T, stack *wiring.Stack, records ...broker.Record) {
	for _, record := range records {
		require.NoError(t, stack.Transport.CreateTopic(t.Context(), record.Topic, 0))
		require.NoError(t, stack.Transport.Publish(t.Context(), []broker.Record{record}))
	}
}

// relayOnly runs an api with no worker until the broker has the likes of some authors' posts.
func relayOnly(t *testing.T, cfg configs.Config, authors ...int) {
	cfg.Role = configs.RoleAPI
	api := apptest.StartWith(t, cfg)
	for _, author := range authors {
		api.Do(http.MethodPost, "/events", apptest.Body{"topic": "like", "userId": 9, "entityType": 1, "entityId": author, "entityUserId": author})
	}
	testenv.Await(t, "the relay", func() bool {
		unsent, _, err := api.App.Outbox.Backlog(t.Context(), outbox.RelayGroup)
		return err == nil && unsent == 0
	})
	api.Stop()
}

func resetInbox(t *testing.T, stack *wiring.Stack, to broker.Position) operate.Moved {
	moved, err := stack.Operator().Reset(t.Context(), inbox.Group, to)
	require.NoError(t, err)
	return moved
}

func TestAProcessOnAnotherDatabaseIsRefusedUntilItTakesOver(t *testing.T) {
	onEachBroker(t, func(t *testing.T, cfg configs.Config) {
		first := apptest.StartWith(t, cfg)
		publish(t, first.App.Stack, likeOf(event.Like, 1, time.Now()))
		require.Len(t, first.Inbox(1), 1)

		other := onNewDatabase(t, cfg)
		operator := openStack(t, other).Operator()
		require.ErrorContains(t, operator.CheckOwner(t.Context(), inbox.Group), "tidings groups take-over inbox")
		_, err := operator.TakeOver(t.Context(), inbox.Group)
		require.ErrorContains(t, err, "inbox is running")
		first.Stop()
		_, err = operator.Reset(t.Context(), inbox.Group, broker.Position{})
		require.ErrorIs(t, err, broker.ErrOtherDatabase)

		_, err = operator.TakeOver(t.Context(), inbox.Group)
		require.NoError(t, err)
		second := apptest.StartWith(t, other)
		publish(t, second.App.Stack, likeOf(event.Like, 2, time.Now()))
		assert.Len(t, second.Inbox(2), 1)
		assert.Empty(t, second.Inbox(1), "the group keeps its positions")
		assert.ErrorIs(t, openStack(t, cfg).Operator().CheckOwner(t.Context(), inbox.Group), broker.ErrOtherDatabase)
	})
}

func TestANewInboxStartsFromWhenItsDatabaseWasMade(t *testing.T) {
	onEachBroker(t, func(t *testing.T, cfg configs.Config) {
		forum := openStack(t, onNewDatabase(t, cfg))
		oldDeletion := broker.Record{Topic: event.Delete, Value: []byte(`{"entityType":1,"entityId":2}`)}
		publish(t, forum, likeOf(event.Like, 1, time.Now()), oldDeletion)
		stack := openStack(t, cfg)
		publish(t, forum, likeOf(event.Like, 2, time.Now()))

		server := apptest.StartWith(t, cfg)
		assert.Empty(t, server.Inbox(1))
		assert.Len(t, server.Inbox(2), 1)
		server.Stop()

		resetInbox(t, stack, broker.Position{})
		assert.Len(t, apptest.StartWith(t, cfg).Inbox(1), 1)
	})
}

func TestARenamedTopicIsReadFromThenOn(t *testing.T) {
	onEachBroker(t, func(t *testing.T, cfg configs.Config) {
		forum, before := openStack(t, cfg), apptest.StartWith(t, cfg)
		publish(t, forum, likeOf(event.Like, 1, time.Now()), likeOf("upvote", 2, time.Now()))
		assert.Len(t, before.Inbox(1), 1)
		before.Stop()

		cfg.TopicNames = []string{"like=upvote"}
		after := apptest.StartWith(t, cfg)
		after.Register(3, 4)
		after.Publish(3, 3)
		after.As(4).Do("PUT", "/posts/3/like", nil)
		assert.Len(t, after.Inbox(3), 1)
		assert.Empty(t, after.Inbox(2))
	})
}

func TestAnAPIStopsOnceAnotherDatabaseHasTakenOver(t *testing.T) {
	onEachBroker(t, func(t *testing.T, cfg configs.Config) {
		cfg.Role = configs.RoleAPI
		api, err := wiring.New(t.Context(), cfg, slog.New(slog.DiscardHandler))
		require.NoError(t, err)
		stopped := make(chan error, 1)
		go func() { stopped <- api.Run(t.Context()) }()

		// The api checks the owner before it makes the topics, so only a later check can see the take-over.
		other := openStack(t, onNewDatabase(t, cfg))
		testenv.Await(t, "the topics", func() bool {
			topics, err := other.Transport.Topics(t.Context())
			return err == nil && len(topics) == len(other.Topics())
		})
		_, err = other.Operator().TakeOver(t.Context(), inbox.Group)
		require.NoError(t, err)
		assert.ErrorIs(t, testenv.Receive(t, stopped), broker.ErrOtherDatabase)
	})
}

func TestASiteThatMovesToABrokerIsNotToldOfItsHistory(t *testing.T) {
	cfg := onKafka(t)
	publish(t, openStack(t, onNewDatabase(t, cfg)), likeOf(event.Like, 1, time.Now()))
	inProcess := cfg
	inProcess.Transport, inProcess.Kafka.Brokers = configs.TransportMemory, nil
	server := apptest.StartWith(t, inProcess)
	publish(t, server.App.Stack, likeOf(event.Like, 2, time.Now()))
	require.Len(t, server.Inbox(2), 1)
	server.Stop()

	server = apptest.StartWith(t, cfg)
	publish(t, server.App.Stack, likeOf(event.Like, 3, time.Now()))
	assert.Len(t, server.Inbox(3), 1)
	assert.Empty(t, server.Inbox(1))
}

func TestATypeThatIsDeclaredLaterSkipsItsTopicsHistory(t *testing.T) {
	onEachBroker(t, func(t *testing.T, cfg configs.Config) {
		badgeFor := func(user int) broker.Record {
			return broker.Record{Topic: "badge", Value: fmt.Appendf(nil, `{"entityUserId":%d}`, user)}
		}
		server := apptest.StartWith(t, cfg)
		publish(t, server.App.Stack, badgeFor(1))
		server.Settle()
		server.Stop()

		cfg.Types = []configs.NotificationType{{Name: "badge", Text: map[string]string{"en": "A badge"}}}
		publish(t, openStack(t, cfg), badgeFor(2))
		server = apptest.StartWith(t, cfg)
		assert.Len(t, server.Inbox(2), 1)
		assert.Empty(t, server.Inbox(1))
	})
}

func TestACustomTopicThatTheBrokerLosesIsSentAgain(t *testing.T) {
	onEachBroker(t, func(t *testing.T, cfg configs.Config) {
		cfg.Topics = []string{"audit"}
		server := apptest.StartWith(t, cfg)
		server.Do(http.MethodPost, "/events", apptest.Body{"id": "kept", "topic": "audit"})
		server.Settle()
		testenv.Await(t, "the relay to learn the topic's id", func() (known bool) {
			require.NoError(t, server.App.Store.Read(t.Context(), func(tx *store.Tx) error {
				known = strings.Contains(tx.Cursor(outbox.RelayGroup).Remote, "audit")
				return nil
			}))
			return known
		})
		server.Stop()

		if cfg.Transport == configs.TransportRedis {
			require.NoError(t, openStack(t, cfg).Redis.FlushAll(t.Context()).Err()) // It is the test's own server.
		} else {
			client, err := kgo.NewClient(kgo.SeedBrokers(cfg.Kafka.Brokers...))
			require.NoError(t, err)
			defer client.Close()
			name := cfg.Prefix + "audit"
			remove := kmsg.DeleteTopicsRequest{TimeoutMillis: 60_000, TopicNames: []string{name}, Topics: []kmsg.DeleteTopicsRequestTopic{{Topic: &name}}}
			removed, err := remove.RequestWith(t.Context(), client)
			require.NoError(t, err)
			require.Zero(t, removed.Topics[0].ErrorCode)
			testenv.Await(t, "the topic to go", func() bool {
				_, err := openStack(t, cfg).Transport.Lag(t.Context(), inbox.Group, []string{"audit"})
				return errors.Is(err, broker.ErrUnknownTopic)
			})
		}

		transport := apptest.StartWith(t, cfg).App.Transport
		testenv.Await(t, "the event to be sent again", func() bool {
			lags, err := transport.Lag(t.Context(), "new", []string{"audit"})
			return err == nil && slices.ContainsFunc(lags, func(lag broker.Lag) bool { return lag.Behind == 1 })
		})
	})
}

func TestAResetGivesUpWhatItSkipsForGood(t *testing.T) {
	cfg := onKafka(t)
	relayOnly(t, cfg, 1, 2, 3)
	stack := openStack(t, cfg)
	assert.EqualValues(t, 3, resetInbox(t, stack, broker.Position{Latest: true}).GivenUp)
	servers.ForgetGroup(t, cfg.Kafka.Brokers, cfg.Prefix+inbox.Group)

	relayOnly(t, cfg, 4)
	server := apptest.StartWith(t, cfg)
	assert.Len(t, server.Inbox(4), 1)
	assert.Empty(t, server.Inbox(1))
}

func TestExpiredRecordsAreSentAgainOrCounted(t *testing.T) {
	cfg := onKafka(t)
	server := apptest.StartWith(t, cfg)
	publish(t, server.App.Stack, likeOf(event.Like, 1, time.Now()))
	require.Len(t, server.Inbox(1), 1)
	server.Stop()

	relayOnly(t, cfg, 2, 3)
	publish(t, openStack(t, cfg), likeOf(event.Like, 4, time.Now()))
	servers.ExpireRecords(t, cfg.Kafka.Brokers, cfg.Prefix+event.Like)
	servers.ForgetGroup(t, cfg.Kafka.Brokers, cfg.Prefix+inbox.Group)

	server = apptest.StartWith(t, cfg)
	assert.Len(t, server.Inbox(2), 1)
	assert.Len(t, server.Inbox(3), 1)
	assert.InDelta(t, 3, testutil.ToFloat64(server.App.Metrics.Expired.WithLabelValues(inbox.Group)), 0)
	assert.InDelta(t, 2, testutil.ToFloat64(server.App.Metrics.Resent), 0)
}

func TestAChangeOfBrokerLosesNoEvent(t *testing.T) {
	cfg := onKafka(t)
	relayOnly(t, cfg, 1)
	cfg.Transport, cfg.Kafka.Brokers, cfg.RedisURL = configs.TransportRedis, nil, servers.Redis(t, "--appendfsync", "always").URL
	assert.Len(t, apptest.StartWith(t, cfg).Inbox(1), 1)
}

func TestATimeAheadOfItsRecordIsNotTrusted(t *testing.T) {
	onEachBroker(t, func(t *testing.T, cfg configs.Config) {
		server := apptest.StartWith(t, cfg)
		publish(t, server.App.Stack, likeOf(event.Like, 1, time.Now().Add(8*time.Hour)), likeOf(event.Unlike, 2, time.Now().AddDate(7000, 0, 0)))
		require.Len(t, server.Inbox(1), 1)
		publish(t, server.App.Stack, likeOf(event.Unlike, 1, time.Now()), likeOf(event.Like, 2, time.Now()))
		assert.Empty(t, server.Inbox(1))
		assert.Len(t, server.Inbox(2), 1)
	})
}

func TestARecordsOwnTimestampIsNotTrustedAheadOfItsArrival(t *testing.T) {
	cfg := onKafka(t)
	server := apptest.StartWith(t, cfg)
	require.NoError(t, server.App.Transport.CreateTopic(t.Context(), event.Like, 0))
	client, err := kgo.NewClient(kgo.SeedBrokers(cfg.Kafka.Brokers...))
	require.NoError(t, err)
	defer client.Close()
	ahead := time.Now().Add(30 * time.Minute) // Kafka 4 refuses more than an hour.
	like := &kgo.Record{Topic: cfg.Prefix + event.Like, Value: likeOf(event.Like, 1, ahead).Value, Timestamp: ahead}
	require.NoError(t, client.ProduceSync(t.Context(), like).FirstErr())
	require.Len(t, server.Inbox(1), 1)
	publish(t, server.App.Stack, likeOf(event.Unlike, 1, time.Now()))
	require.Empty(t, server.Inbox(1))
	server.Stop()

	resetInbox(t, openStack(t, cfg), broker.Position{})
	assert.Empty(t, apptest.StartWith(t, cfg).Inbox(1), "the like has the same time when it is delivered again")
}

func TestAHugeRecordIsADeadLetterAndHoldsUpNothing(t *testing.T) {
	const size = 70 << 20
	cfg := onKafka(t)
	cfg.Kafka.Partitions = 1
	server := apptest.StartWith(t, cfg)
	publish(t, server.App.Stack, likeOf(event.Like, 1, time.Now()))
	client, err := kgo.NewClient(kgo.SeedBrokers(cfg.Kafka.Brokers...), kgo.ProducerBatchCompression(kgo.GzipCompression()), kgo.ProducerBatchMaxBytes(size+1<<20))
	require.NoError(t, err)
	defer client.Close()
	huge := &kgo.Record{Topic: cfg.Prefix + event.Like, Value: bytes.Repeat([]byte("x"), size)}
	require.NoError(t, client.ProduceSync(t.Context(), huge).FirstErr())
	publish(t, server.App.Stack, likeOf(event.Like, 2, time.Now()))

	assert.Len(t, server.Inbox(2), 1)
	letter := awaitDeadLetter(t, server.App.Operator().Dead, inbox.Group)
	assert.Contains(t, letter.Reason, "bytes are kept")
	assert.Less(t, len(letter.Payload), 1<<20)
}

func TestAnUpgradeLosesNothingThatWasUnderWay(t *testing.T) {
	// Version 1 has relayed its whole outbox, and the broker has lost it.
	cfg := storedByVersion1(t, "schema-1.sql", "DELETE FROM cursors", `INSERT INTO cursors SELECT 'relay', '', position, '', 0, '{"like":{"id":"a"}}' FROM heads`)
	publish(t, openStack(t, onNewDatabase(t, cfg)), likeOf(event.Like, 77, time.Now()))

	server := apptest.StartWith(t, cfg)
	assert.Len(t, server.Inbox(77), 1, "a record from before the upgrade is not taken for history")
	assert.Len(t, server.Inbox(1), 4)
	assert.Zero(t, testutil.ToFloat64(server.App.Metrics.Resent), "an upgrade sets off no alert")
}
