package wake

import (
	"context"
	"log/slog"
	"net"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/internal/redisconn"
	"tidings/internal/testenv"
)

func newBus(t *testing.T, url, prefix string) *Bus {
	t.Helper()
	client, err := redisconn.Open(url)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, client.Close()) })
	return New(client, prefix, slog.New(slog.DiscardHandler))
}

// start runs the bus and returns once it has subscribed and woken everybody.
func start(t *testing.T, bus *Bus) *Bus {
	t.Helper()
	subscribed, unsubscribe := bus.Subscribe("subscribed")
	defer unsubscribe()
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- bus.Run(ctx) }()
	t.Cleanup(func() {
		cancel()
		assert.NoError(t, <-done)
	})
	await(t, subscribed)
	return bus
}

func await(t *testing.T, hints <-chan struct{}) {
	t.Helper()
	select {
	case <-hints:
	case <-time.After(30 * time.Second):
		t.Fatal("no hint came")
	}
}

func TestLocalHintsCoalesce(t *testing.T) {
	bus := New(nil, "", slog.New(slog.DiscardHandler))
	first, cancelFirst := bus.Subscribe("u:1")
	second, cancelSecond := bus.Subscribe("u:1")
	other, _ := bus.Subscribe("outbox")

	bus.Notify("u:1", "u:1", "u:2")
	assert.Len(t, first, 1)
	assert.Len(t, second, 1)
	assert.Empty(t, other)

	<-first
	cancelFirst()
	cancelFirst()
	bus.Notify("u:1")
	assert.Empty(t, first)
	assert.Equal(t, []string{"u:1"}, bus.Topics("u:"))
	cancelSecond()
	assert.Equal(t, []string{"outbox"}, bus.Topics(""))
}

func TestHintsReachOtherProcessesOnly(t *testing.T) {
	url, prefix := testenv.RedisURL(), testenv.Prefix(t)
	if url == "" {
		url = "redis://" + miniredis.RunT(t).Addr()
	}
	a, b := start(t, newBus(t, url, prefix)), start(t, newBus(t, url, prefix))
	atA, _ := a.Subscribe("outbox")
	atB, _ := b.Subscribe("outbox")
	private, _ := b.Subscribe("private")
	reply, _ := a.Subscribe("reply")

	a.NotifyLocal("private")
	a.Notify("outbox")
	<-atA
	await(t, atB)
	assert.Empty(t, private)

	// The channel keeps order, so once the reply is in, a has also heard its own message.
	b.Notify("reply")
	await(t, reply)
	assert.Empty(t, atA)
}

func TestEverybodyWakesAfterARestart(t *testing.T) {
	server := miniredis.RunT(t)
	hints, _ := start(t, newBus(t, "redis://"+server.Addr(), "")).Subscribe("u:1")
	server.Close()
	require.NoError(t, server.Restart())
	await(t, hints)
}

func TestSilentRedisCostsBoundedMemory(t *testing.T) {
	silent, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	bus := newBus(t, "redis://"+silent.Addr().String(), "")
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- bus.Run(ctx) }()

	hints, _ := bus.Subscribe("last")
	for i := range 4 * maxWaiting {
		bus.Notify("u:" + strconv.Itoa(i))
	}
	bus.Notify("last")
	assert.Len(t, hints, 1)
	assert.LessOrEqual(t, strings.Count(bus.remote.takeMessage(), "\n"), maxWaiting)

	cancel()
	require.NoError(t, silent.Close())
	require.NoError(t, <-done)
}
