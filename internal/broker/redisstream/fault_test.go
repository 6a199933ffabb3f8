//go:build integration

package redisstream

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/internal/broker"
	"tidings/internal/broker/brokertest"
	"tidings/internal/redisconn"
	"tidings/internal/testenv/servers"
)

func stored(t *testing.T, transport *Transport) (count int64) {
	t.Helper()
	topics, err := transport.Topics(t.Context())
	require.NoError(t, err)
	for _, p := range topics[0].Partitions {
		count += p.End - p.First
	}
	return count
}

// awaitValues allows repeats, which an outage may cause.
func awaitValues(t *testing.T, w *worker, want []broker.Record) {
	t.Helper()
	eventually(t, func() bool {
		got := brokertest.Values(w.got())
		return !slices.ContainsFunc(brokertest.Values(want), func(v string) bool { return !slices.Contains(got, v) })
	})
}

func TestDeadWorkersBatchIsRecovered(t *testing.T) {
	options := Options{URL: servers.Redis(t).URL}
	survivor := withTopic(t, options)
	sent := numbered(0, 40)
	require.NoError(t, survivor.Publish(t.Context(), sent[:20]))

	doomed, err := New(options)
	require.NoError(t, err)
	doomed.memberTTL = 3 * time.Second
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		assert.NoError(t, doomed.Consume(ctx, subscription("g"), func(context.Context, []broker.Record) error {
			// Without its connections it can neither acknowledge nor leave.
			defer cancel()
			return doomed.Close()
		}))
	})
	running.Wait()

	require.NoError(t, survivor.Publish(t.Context(), sent[20:]))
	w := join(t, survivor, subscription("g"))
	awaitNoLag(t, survivor, "g")
	assert.ElementsMatch(t, brokertest.Values(sent), brokertest.Values(w.got()))
}

func TestFrozenWorkerCannotMoveThePosition(t *testing.T) {
	transport := withTopic(t, Options{URL: servers.Redis(t).URL})
	require.NoError(t, transport.Publish(t.Context(), numbered(0, 20)))
	frozen := &member{Transport: transport, sub: subscription("g"), name: "frozen\n" + topic}
	require.NoError(t, frozen.join(t.Context()))
	held, err := frozen.rebalance(t.Context())
	require.NoError(t, err)
	reader, err := transport.newReader(t.Context())
	require.NoError(t, err)
	defer reader.close()
	stale, err := reader.read(t.Context(), held, 1, time.Second)
	require.NoError(t, err)

	frozen.leave(t.Context())
	w := join(t, transport, subscription("g"))
	awaitNoLag(t, transport, "g")
	w.stop()
	before, err := transport.Lag(t.Context(), "g", nil)
	require.NoError(t, err)

	require.ErrorIs(t, frozen.ack(t.Context(), stale), errDropped)
	after, err := transport.Lag(t.Context(), "g", nil)
	require.NoError(t, err)
	assert.Equal(t, before, after)
}

func TestRedisKilled(t *testing.T) {
	for _, fsync := range []string{"always", "everysec"} {
		t.Run(fsync, func(t *testing.T) {
			server := servers.Redis(t, "--appendfsync", fsync)
			transport := withTopic(t, Options{URL: server.URL})
			running := join(t, transport, subscription("running"))
			sent := numbered(0, 200)
			require.NoError(t, transport.Publish(t.Context(), sent[:100]))

			server.Kill()
			require.Error(t, transport.Publish(t.Context(), sent[100:]))
			server.Start()
			eventually(t, func() bool { return transport.Publish(t.Context(), sent[100:]) == nil })

			awaitValues(t, running, sent)
			awaitNoLag(t, transport, "running")
			awaitValues(t, join(t, transport, subscription("new")), sent)
		})
	}
}

func TestRedisWiped(t *testing.T) {
	server := servers.Redis(t)
	transport := withTopic(t, Options{URL: server.URL})
	sub := subscription("g")
	sub.Latest = true
	w := join(t, transport, sub)
	awaitNoLag(t, transport, "g")
	sent := numbered(0, 60)
	require.NoError(t, transport.Publish(t.Context(), sent[:20]))
	awaitNoLag(t, transport, "g")

	server.Wipe()
	server.Start()
	eventually(t, func() bool { return transport.Publish(t.Context(), sent[20:40]) == nil })
	awaitNoLag(t, transport, "g")

	require.NoError(t, transport.client.FlushAll(t.Context()).Err())
	require.NoError(t, transport.Publish(t.Context(), sent[40:]))
	awaitNoLag(t, transport, "g")

	awaitValues(t, w, sent)
	valueAt := map[string]string{}
	for _, r := range w.got() {
		if earlier, repeated := valueAt[r.Origin()]; repeated {
			assert.Equal(t, earlier, string(r.Value), "two records share an origin")
		}
		valueAt[r.Origin()] = string(r.Value)
	}
}

func TestTrimsOnlyWhatEveryGroupHasHandled(t *testing.T) {
	options := Options{URL: servers.Redis(t).URL, Retention: time.Millisecond}
	transport := withTopic(t, options)
	trim := func(retention time.Duration) {
		streams, err := transport.streams(t.Context(), nil)
		require.NoError(t, err)
		require.NoError(t, trimScript.Run(t.Context(), transport.client, withKeys(streams), retention.Milliseconds()).Err())
	}
	moveToEnd := func(group string) {
		require.NoError(t, transport.Reset(t.Context(), group, []string{topic}, broker.Position{Latest: true}))
	}
	sent := numbered(0, 50)
	require.NoError(t, transport.Publish(t.Context(), sent[:20]))
	trim(-time.Hour)
	assert.EqualValues(t, 20, stored(t, transport), "nobody has read them")
	moveToEnd("slow")
	trim(time.Hour)
	assert.EqualValues(t, 20, stored(t, transport), "they are too young")

	require.NoError(t, transport.Publish(t.Context(), sent[20:]))
	moveToEnd("fast")
	trim(-time.Hour)
	assert.EqualValues(t, 30, stored(t, transport), "the slow group needs the rest")

	slow := join(t, transport, subscription("slow"))
	awaitNoLag(t, transport, "slow")
	assert.ElementsMatch(t, brokertest.Values(sent[20:]), brokertest.Values(slow.got()))
	eventually(t, func() bool { return stored(t, transport) == 0 })
}

func TestFullRedisRefusesRecordsAndStillDrains(t *testing.T) {
	transport := withTopic(t, Options{URL: servers.Redis(t).URL, Retention: time.Millisecond})
	sent := numbered(0, 20)
	require.NoError(t, transport.Publish(t.Context(), sent))
	require.NoError(t, transport.client.ConfigSet(t.Context(), "maxmemory", "1").Err())
	require.ErrorContains(t, transport.Publish(t.Context(), numbered(20, 40)), "OOM")

	w := join(t, transport, subscription("g"))
	eventually(t, func() bool { return stored(t, transport) == 0 })
	assert.ElementsMatch(t, brokertest.Values(sent), brokertest.Values(w.got()))
}

func TestCheck(t *testing.T) {
	server := servers.Redis(t)
	transport := withTopic(t, Options{URL: server.URL})
	set := func(name, value string) {
		require.NoError(t, transport.client.ConfigSet(t.Context(), name, value).Err())
	}
	for _, fsync := range []string{"everysec", "always"} {
		set("appendfsync", fsync)
		require.NoError(t, transport.Check(t.Context()))
	}
	// Each is found before the one above it.
	for _, bad := range [][2]string{{"appendfsync", "no"}, {"appendonly", "no"}, {"maxmemory-policy", "allkeys-lru"}} {
		set(bad[0], bad[1])
		err := transport.Check(t.Context())
		require.ErrorIs(t, err, redisconn.ErrUnsuitable)
		require.ErrorContains(t, err, bad[0])
	}
	require.ErrorContains(t, transport.Publish(t.Context(), numbered(0, 1)), "append-only file")

	server.Kill()
	err := transport.Check(t.Context())
	require.Error(t, err)
	require.NotErrorIs(t, err, redisconn.ErrUnsuitable)
}

func TestCheckWithCommandsWithheld(t *testing.T) {
	check := func(withheld ...string) error {
		var args []string
		for _, command := range withheld {
			args = append(args, "--rename-command", command, "hidden-"+command)
		}
		return open(t, Options{URL: servers.Redis(t, args...).URL}).Check(t.Context())
	}
	require.NoError(t, check("CONFIG"))
	require.ErrorIs(t, check("CONFIG", "WAITAOF"), redisconn.ErrUnsuitable)
}
