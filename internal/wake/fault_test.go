//go:build integration && unix

package wake

import (
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"tidings/internal/testenv/servers"
)

// A frozen server keeps its sockets open, so only the heartbeat can tell that it has gone.
func TestSilentSubscriptionIsReplaced(t *testing.T) {
	server := servers.Redis(t)
	bus := start(t, newBus(t, server.URL, ""))
	hints, _ := bus.Subscribe("u:1")

	server.Signal(syscall.SIGSTOP)
	require.Eventually(t, func() bool { return bus.remote.client.PoolStats().PubSubStats.Untracked > 0 }, time.Minute, 10*time.Millisecond)
	server.Signal(syscall.SIGCONT)
	await(t, hints)
}
