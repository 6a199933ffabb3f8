//go:build integration

package wiring_test

import (
	"log/slog"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/internal/apptest"
	"tidings/internal/testenv/servers"
	"tidings/internal/wiring"
)

func TestARedisThatCannotServeIsRefusedByName(t *testing.T) {
	old := servers.Redis6(t)
	_, busPort, err := net.SplitHostPort(servers.FreeAddr(t))
	require.NoError(t, err)
	cluster := servers.Redis(t, "--cluster-enabled", "yes", "--cluster-port", busPort)
	for _, test := range []struct{ url, transport, list, want string }{
		{old.URL, configs.TransportMemory, "", "needs Redis 7 or later"},
		{old.URL, configs.TransportMemory, "EVENTS", "needs Redis 7 or later"},
		{old.URL, configs.TransportRedis, "", "needs Redis 7 or later"},
		{cluster.URL, configs.TransportMemory, "EVENTS", "the list intake does not work on Redis Cluster"},
		{cluster.URL, configs.TransportRedis, "", "the transport does not work on Redis Cluster"},
	} {
		cfg := configs.Default()
		cfg.DataDir, cfg.HTTPAddr = t.TempDir(), "127.0.0.1:0"
		cfg.RedisURL, cfg.Transport, cfg.IntakeList = test.url, test.transport, test.list
		_, err := wiring.New(t.Context(), cfg, slog.New(slog.DiscardHandler))
		require.ErrorContains(t, err, test.want)
	}
}

func TestARedisThatIsDownDoesNotStopTheStart(t *testing.T) {
	for _, query := range []string{"", "?master_name=main"} {
		server := apptest.Start(t, func(cfg *configs.Config) {
			cfg.RedisURL, cfg.IntakeList = "redis://"+servers.FreeAddr(t)+query, "EVENTS"
		})
		require.Error(t, server.App.Redis.Ping(t.Context()).Err())
	}
}

func TestListIntakeAndTransportFollowAFailover(t *testing.T) {
	group := servers.RedisWithSentinels(t)
	server := apptest.Start(t, func(cfg *configs.Config) {
		cfg.RedisURL, cfg.Transport, cfg.IntakeList = group.URL, configs.TransportRedis, "EVENTS"
	})
	group.Primary.Kill()

	const like = `{"actorId":31,"entityId":21,"entityOwnerId":37,"entityType":1,"exts":{},"type":"LIKE"}`
	pushed := func() bool { return server.App.Redis.LPush(t.Context(), "EVENTS", like).Err() == nil }
	require.Eventually(t, pushed, time.Minute, 50*time.Millisecond)
	require.Eventually(t, func() bool {
		lags, err := server.App.Transport.Lag(t.Context(), "inbox", []string{"like"})
		var read int64
		for _, lag := range lags {
			read += lag.Offset
		}
		return err == nil && read > 0
	}, time.Minute, 50*time.Millisecond)
}
