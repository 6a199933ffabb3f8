package servers

import (
	"fmt"
	"math/rand/v2"
	"net"
	"testing"

	"github.com/stretchr/testify/require"
)

// Ports come from below the range that the kernel gives to outgoing connections, one of which could
// otherwise take the port of a killed server before it starts again.
const (
	firstPort = 24000
	portCount = 8000
)

// FreeAddr returns a loopback address that nothing listens on, and that no other call, in any
// process, returns before the test ends.
func FreeAddr(t testing.TB) string {
	t.Helper()
	var config net.ListenConfig
	for range 100 {
		addr := fmt.Sprintf("127.0.0.1:%d", firstPort+rand.IntN(portCount))
		// Holding the UDP port of the same number reserves it and leaves the TCP port free.
		reservation, err := config.ListenPacket(t.Context(), "udp", addr)
		if err != nil {
			continue
		}
		t.Cleanup(func() { require.NoError(t, reservation.Close()) })
		if listener, err := config.Listen(t.Context(), "tcp", addr); err == nil {
			require.NoError(t, listener.Close())
			return addr
		}
	}
	t.Fatal("found no free port")
	return ""
}
