//go:build integration

package redisstream

import (
	"context"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/internal/broker"
	"tidings/internal/broker/brokertest"
	"tidings/internal/testenv"
	"tidings/internal/testenv/servers"
)

func behind(t *testing.T, transport *Transport) int64 {
	t.Helper()
	lags, err := transport.Lag(t.Context(), "g", []string{topic})
	require.NoError(t, err)
	require.Len(t, lags, 1)
	return lags[0].Behind
}

func withOneStream(t *testing.T, url string) *Transport {
	t.Helper()
	transport := open(t, Options{URL: url})
	require.NoError(t, transport.CreateTopic(t.Context(), topic, 1))
	return transport
}

// The stream's ids are ahead of the clock here, as after a failover to a server whose clock is slow.
// New entries then take the very ids of the lost ones.
func TestEntriesAddedAfterALossAreRead(t *testing.T) {
	for name, acknowledged := range map[string]int{"the loss includes an acknowledgement": 5, "it does not": 0} {
		t.Run(name, func(t *testing.T) {
			server := servers.Redis(t, "--appendfsync", "always")
			transport := withOneStream(t, server.URL)
			transport.tick, transport.memberTTL = time.Hour, time.Hour // No heartbeat tells the member of the restart.
			ahead := fmt.Sprintf("%d-0", time.Now().Add(time.Hour).UnixMilli())
			require.NoError(t, transport.client.HSet(t.Context(), transport.lastIDsKey(), transport.key("stream:like:0"), ahead).Err())
			m := &member{Transport: transport, sub: subscription("g"), name: "m\n" + topic}
			require.NoError(t, m.join(t.Context()))
			reader, err := transport.newReader(t.Context())
			require.NoError(t, err)
			defer reader.close()
			read := func() *batch {
				held, err := m.rebalance(t.Context())
				require.NoError(t, err)
				b, err := reader.read(t.Context(), held, 100, time.Millisecond)
				require.NoError(t, err)
				return b
			}
			require.Empty(t, read().records)
			before, err := os.Stat(server.AppendOnlyFile())
			require.NoError(t, err)

			require.NoError(t, transport.Publish(t.Context(), numbered(0, acknowledged)))
			require.NoError(t, m.ack(t.Context(), read()))
			require.NoError(t, transport.Publish(t.Context(), numbered(acknowledged, 10)))
			lost := read()
			server.Kill()
			require.NoError(t, os.Truncate(server.AppendOnlyFile(), before.Size()))
			server.Start()

			assert.Zero(t, behind(t, transport))
			added := numbered(100, 115)
			require.NoError(t, transport.Publish(t.Context(), added))
			require.ErrorIs(t, m.ack(t.Context(), lost), errDropped)
			assert.EqualValues(t, len(added), behind(t, transport))
			assert.Equal(t, brokertest.Values(added), brokertest.Values(read().records))
		})
	}
}

func TestRunningMemberReadsOnAfterTheFileIsCut(t *testing.T) {
	server := servers.Redis(t, "--appendfsync", "always")
	transport := withOneStream(t, server.URL)
	w := join(t, transport, subscription("g"))
	require.NoError(t, transport.Publish(t.Context(), numbered(0, 10)))
	awaitNoLag(t, transport, "g")
	before, err := os.Stat(server.AppendOnlyFile())
	require.NoError(t, err)
	require.NoError(t, transport.Publish(t.Context(), numbered(10, 40)))
	awaitNoLag(t, transport, "g")

	server.Kill()
	require.NoError(t, os.Truncate(server.AppendOnlyFile(), before.Size()))
	server.Start()
	added := numbered(40, 45)
	eventually(t, func() bool { return transport.Publish(t.Context(), added) == nil })
	awaitNoLag(t, transport, "g")
	assert.Subset(t, brokertest.Values(w.got()), brokertest.Values(added))
	assert.EqualValues(t, 15, stored(t, transport))
}

func TestLagLeavesOutDeletedEntries(t *testing.T) {
	transport := withOneStream(t, servers.Redis(t).URL)
	require.NoError(t, transport.Publish(t.Context(), numbered(0, 3)))
	key := transport.key("stream:like:0")
	newest := transport.client.HGet(t.Context(), transport.lastIDsKey(), key).Val()
	require.NoError(t, transport.client.XDel(t.Context(), key, newest).Err())
	assert.EqualValues(t, 2, behind(t, transport))
}

func TestSentinelFailover(t *testing.T) {
	group := servers.RedisWithSentinels(t)
	transport := withTopic(t, Options{URL: group.URL})
	require.NoError(t, transport.Check(t.Context()))
	w := join(t, transport, subscription("g"))
	sent := numbered(0, 40)
	require.NoError(t, transport.Publish(t.Context(), sent[:20]))
	awaitNoLag(t, transport, "g")

	group.Primary.Kill()
	eventually(t, func() bool { return transport.Publish(t.Context(), sent[20:]) == nil })
	awaitValues(t, w, sent)
	awaitNoLag(t, transport, "g")
}

func setRights(t *testing.T, transport *Transport, rule string) {
	t.Helper()
	require.NoError(t, transport.client.ACLSetUser(t.Context(), "default", rule).Err())
}

func TestPublishNeedsNoWaitAOFIfEveryWriteIsSynced(t *testing.T) {
	transport := withTopic(t, Options{URL: servers.Redis(t, "--appendfsync", "always").URL})
	setRights(t, transport, "-waitaof")
	require.NoError(t, transport.Check(t.Context()))
	require.NoError(t, transport.Publish(t.Context(), numbered(0, 1)))

	require.NoError(t, transport.client.ConfigSet(t.Context(), "appendfsync", "everysec").Err())
	require.ErrorContains(t, transport.Publish(t.Context(), numbered(1, 2)), "allow WAITAOF")
}

func TestRetriesOfAFailingPublishStoreEachRecordOnce(t *testing.T) {
	for _, command := range []string{"waitaof", "hset", "set", "xadd"} {
		t.Run(command, func(t *testing.T) {
			transport := withTopic(t, Options{URL: servers.Redis(t, "--appendfsync", "always").URL})
			setRights(t, transport, "-config")
			setRights(t, transport, "-"+command)
			sent := numbered(0, 20)
			for _, size := range []int{5, 5, 10, 3, 10} {
				require.Error(t, transport.Publish(t.Context(), sent[:size]))
			}
			setRights(t, transport, "+@all")
			require.NoError(t, transport.Publish(t.Context(), sent))

			w := join(t, transport, subscription("g"))
			awaitNoLag(t, transport, "g")
			assert.ElementsMatch(t, brokertest.Values(sent), brokertest.Values(w.got()))
		})
	}
}

func TestABatchIsHandledOnceWhileAcknowledgingIsForbidden(t *testing.T) {
	transport := withOneStream(t, servers.Redis(t).URL)
	require.NoError(t, transport.Publish(t.Context(), numbered(0, 1)))
	forbid := sync.OnceValue(func() error { return transport.client.ACLSetUser(t.Context(), "default", "-xgroup").Err() })
	var batches atomic.Int32
	testenv.Run(t, func(ctx context.Context) error {
		return transport.Consume(ctx, subscription("g"), func(context.Context, []broker.Record) error {
			batches.Add(1)
			return forbid()
		})
	})
	eventually(t, func() bool {
		refusals := transport.client.ACLLog(t.Context(), 1).Val()
		return len(refusals) > 0 && refusals[0].Count >= 3
	})
	setRights(t, transport, "+@all")
	awaitNoLag(t, transport, "g")
	assert.EqualValues(t, 1, batches.Load())
}
