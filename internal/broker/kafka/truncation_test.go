//go:build integration

package kafka

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/internal/broker"
	"tidings/internal/broker/brokertest"
	"tidings/internal/testenv"
	"tidings/internal/testenv/servers"
)

// truncationCase acts on a topic "a" of 20 records, of which the last 10 are about to be lost. It
// returns the check to run after the loss.
type truncationCase func(t *testing.T, transport *Transport) (after func(t *testing.T))

// The cases share one crash, because Kafka is slow to start.
func TestReadingResumesWhereTheLogsDiverged(t *testing.T) {
	cases := map[string]truncationCase{
		"stopped-shorter": stoppedMember(5),
		"stopped-equal":   stoppedMember(10),
		"stopped-longer":  stoppedMember(30),
		"running-shorter": runningMember(5),
		"running-longer":  runningMember(30),
		"reader-shorter":  readerBetweenFetches(5),
		"reader-longer":   readerBetweenFetches(30),
		"reset-shorter":   groupResetToLatest(5),
		"reset-longer":    groupResetToLatest(30),
		"without-epoch":   positionWithoutEpoch,
		"lost-unread":     memberWithBacklog,
	}
	server := servers.Kafka(t, servers.KafkaOptions{})
	checks := map[string]func(*testing.T){}
	for name, before := range cases {
		transport := open(t, Options{Brokers: server.Addrs, Prefix: name + ".", Partitions: 1, SessionTimeout: 6 * time.Second})
		require.NoError(t, transport.Publish(t.Context(), numbered("a", 0, 10)))
		require.NoError(t, transport.Publish(t.Context(), numbered("a", 10, 20)))
		checks[name] = before(t, transport)
	}
	server.Kill()
	for name := range cases {
		server.TruncateLog(name+".a", 0, 10)
	}
	server.Start()
	for name, check := range checks {
		t.Run(name, check)
	}
}

func publishAfterLoss(t *testing.T, transport *Transport, count int) []broker.Record {
	t.Helper()
	records := numbered("a", 100, 100+count)
	publishPatiently(t, transport, records)
	return records
}

// expectOnlyNewRecords checks a stopped group whose position lay in the lost tail.
func expectOnlyNewRecords(transport *Transport, count int) func(*testing.T) {
	return func(t *testing.T) {
		t.Helper()
		sent := publishAfterLoss(t, transport, count)
		var lags []broker.Lag
		eventually(t, "the group's lag", func() bool {
			var err error
			lags, err = transport.Lag(t.Context(), "g", nil)
			return err == nil
		})
		require.Equal(t, []broker.Lag{{Topic: "a", Offset: 10, End: int64(10 + count), Behind: int64(count)}}, lags)

		logger, log := watchedLog()
		transport.log = logger
		l := listen(t, transport, on("a"))
		assert.Equal(t, brokertest.Values(sent), brokertest.Values(l.await(count)))
		awaitNoLag(t, transport, "a")
		l.stop()
		assert.Empty(t, l.expired, "nothing was lost unread")
		assert.Contains(t, testenv.Receive(t, log), "kafka lost the end of a partition")
	}
}

func stoppedMember(count int) truncationCase {
	return func(t *testing.T, transport *Transport) func(*testing.T) {
		t.Helper()
		l := listen(t, transport, on("a"))
		awaitNoLag(t, transport, "a")
		l.stop()
		return expectOnlyNewRecords(transport, count)
	}
}

func groupResetToLatest(count int) truncationCase {
	return func(t *testing.T, transport *Transport) func(*testing.T) {
		t.Helper()
		require.NoError(t, transport.Reset(t.Context(), "g", []string{"a"}, broker.Position{Latest: true}))
		return expectOnlyNewRecords(transport, count)
	}
}

// positionWithoutEpoch has a commit as Kafka's own tools and the first release make them.
func positionWithoutEpoch(t *testing.T, transport *Transport) func(*testing.T) {
	t.Helper()
	topic := transport.prefix + "a"
	ids, err := transport.cluster.topicIDs(t.Context(), []string{topic})
	require.NoError(t, err)
	at := commit{position: position{offset: 20, epoch: -1}, topicID: ids[topic]}
	require.Equal(t, ids[topic], at.metadata())
	require.NoError(t, transport.cluster.offsetStore(transport.prefix+"g").write(t.Context(), commits{{topic, 0}: at}))
	return expectOnlyNewRecords(transport, 5)
}

func runningMember(count int) truncationCase {
	return func(t *testing.T, transport *Transport) func(*testing.T) {
		t.Helper()
		l := listen(t, transport, on("a"))
		awaitNoLag(t, transport, "a")
		return func(t *testing.T) {
			t.Helper()
			sent := publishAfterLoss(t, transport, count)
			assert.Equal(t, brokertest.Values(slices.Concat(numbered("a", 0, 20), sent)), brokertest.Values(l.await(20+count)))
			awaitNoLag(t, transport, "a")
		}
	}
}

// readerBetweenFetches is a member that sees no outage, as when another broker is elected uncleanly.
func readerBetweenFetches(count int) truncationCase {
	return func(t *testing.T, transport *Transport) func(*testing.T) {
		t.Helper()
		r := transport.newReader(topology{}, positions{{transport.prefix + "a", 0}: {epoch: -1}}, transport.log)
		read := func(t *testing.T, count int) (records []broker.Record) {
			t.Helper()
			eventually(t, "records", func() bool {
				ranges, _ := r.advance(t.Context(), transport.cluster.seeds[0], r.cursors)
				for _, c := range ranges {
					records = append(records, c.records...)
				}
				return len(records) >= count
			})
			return records
		}
		read(t, 20)
		return func(t *testing.T) {
			t.Helper()
			sent := publishAfterLoss(t, transport, count)
			assert.Equal(t, brokertest.Values(sent), brokertest.Values(read(t, count)))
		}
	}
}

// memberWithBacklog stops after 5 records, so the 10 that are lost were seen and not read.
func memberWithBacklog(t *testing.T, transport *Transport) func(*testing.T) {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	sub := broker.Subscription{Group: "g", Topics: []string{"a"}, MaxBatch: 5}
	require.NoError(t, transport.Consume(ctx, sub, func(_ context.Context, records []broker.Record) error {
		if records[0].Offset > 0 {
			stop()
		}
		return ctx.Err()
	}))
	return func(t *testing.T) {
		t.Helper()
		want := slices.Concat(numbered("a", 5, 10), publishAfterLoss(t, transport, 30))
		l := listen(t, transport, on("a"))
		assert.Equal(t, brokertest.Values(want), brokertest.Values(l.await(len(want))))
		l.stop()
		assert.Equal(t, map[string]int64{"a": 10}, l.expired)
	}
}
