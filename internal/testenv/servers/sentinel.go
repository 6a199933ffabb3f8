package servers

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// SentinelGroup is a Redis primary, its replica, and three Sentinels that watch them.
type SentinelGroup struct {
	Primary   *RedisServer
	Sentinels []*Process
	// URL names the Sentinels, and holds both their password and that of the servers.
	URL string
}

// RedisWithSentinels returns once the Sentinels could fail over to the replica.
func RedisWithSentinels(t testing.TB) *SentinelGroup {
	t.Helper()
	args := []string{
		"--appendfsync", "always", "--requirepass", "server-secret", "--masterauth", "server-secret", "--repl-diskless-sync-delay", "0",
	}
	group := &SentinelGroup{Primary: Redis(t, args...)}
	replica := Redis(t, append(args, "--replicaof", "127.0.0.1", group.Primary.port())...)
	awaitLog(t, replica.Process, "Finished with success", 1)
	for range 3 {
		group.Sentinels = append(group.Sentinels, startSentinel(t, group.Primary))
	}
	for _, sentinel := range group.Sentinels {
		awaitLog(t, sentinel, "+slave ", 1)
		awaitLog(t, sentinel, "+sentinel ", 2)
	}
	group.URL = fmt.Sprintf("redis://:sentinel-secret@%s?addr=%s&addr=%s&master_name=main&password=server-secret",
		group.Sentinels[0].Addr, group.Sentinels[1].Addr, group.Sentinels[2].Addr)
	return group
}

func startSentinel(t testing.TB, primary *RedisServer) *Process {
	t.Helper()
	p := newProcess(t)
	config := filepath.Join(p.dir, "sentinel.conf")
	require.NoError(t, os.WriteFile(config, fmt.Appendf(nil, `bind 127.0.0.1
port %s
requirepass sentinel-secret
sentinel monitor main 127.0.0.1 %s 2
sentinel auth-pass main server-secret
sentinel down-after-milliseconds main 2000
sentinel failover-timeout main 5000
`, p.port(), primary.port()), 0o600))
	p.command = []string{Bin(t, "redis-server"), config, "--sentinel", "--dir", p.dataDir()}
	p.probe = func(ctx context.Context) error { return pingRedis(ctx, p.Addr) }
	p.Start()
	return p
}

func awaitLog(t testing.TB, p *Process, text string, times int) {
	t.Helper()
	logged := func() bool { return strings.Count(p.Log(), text) >= times }
	require.Eventually(t, logged, time.Minute, 50*time.Millisecond, "the server never logged %q", text)
}
