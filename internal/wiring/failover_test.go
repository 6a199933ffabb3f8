//go:build integration && unix

package wiring_test

import (
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/internal/apptest"
	"tidings/internal/broker"
	"tidings/internal/outbox"
	"tidings/internal/store"
	"tidings/internal/testenv"
	"tidings/internal/testenv/servers"
)

// switchingProxy sends new connections to its target and leaves the open ones where they are, as a
// change of DNS or of a load balancer does.
type switchingProxy struct {
	net.Listener
	target atomic.Pointer[servers.MySQLServer]
}

func startProxy(t *testing.T, target *servers.MySQLServer) *switchingProxy {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, listener.Close()) })
	p := &switchingProxy{Listener: listener}
	p.target.Store(target)
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.forward(client)
		}
	}()
	return p
}

func (p *switchingProxy) forward(client net.Conn) {
	defer client.Close()
	target := p.target.Load()
	if target == nil {
		return
	}
	server, err := net.Dial("tcp", target.Addr)
	if err != nil {
		return
	}
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, client)
	}()
	_, _ = io.Copy(client, server)
}

func TestRequestsFollowAMySQLFailover(t *testing.T) {
	first := servers.MySQL(t, "--server-id=1", "--gtid-mode=ON", "--enforce-gtid-consistency")
	second := servers.MySQL(t, "--server-id=2", "--gtid-mode=ON", "--enforce-gtid-consistency")
	run := func(server *servers.MySQLServer, statements string) string {
		return strings.TrimSpace(string(mysqlTool(t, server.DSN, []byte(statements), "mysql", "--skip-column-names")))
	}
	_, port, err := net.SplitHostPort(first.Addr)
	require.NoError(t, err)
	run(second, "CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = "+port+", SOURCE_USER = 'root', SOURCE_AUTO_POSITION = 1;"+
		"START REPLICA; SET GLOBAL super_read_only = ON")

	proxy := startProxy(t, first)
	forum := apptest.Start(t, func(cfg *configs.Config) {
		cfg.MySQLDSN = "root@tcp(" + proxy.Addr().String() + ")/tidings"
		cfg.Transport, cfg.Kafka.Brokers = configs.Default().Transport, nil
	})
	forum.Register(1, 2)
	forum.Publish(1, 1)

	ready := func() int { return forum.Send("GET", "/readyz", nil).Status }
	outsiderReads := func() int { return forum.As(2).Try("GET", "/posts/1", nil).Status }
	writes := func() int { return forum.Try("PUT", "/users/3", map[string]any{"username": "lin"}).Status }
	// The limit leaves a busy machine room past the promised 5 s, and is below every timeout of a connection.
	await := func(what string, status func() int, want int) {
		t.Helper()
		start := time.Now()
		testenv.Await(t, what, func() bool { return status() == want })
		t.Logf("%s: %s", what, time.Since(start))
		require.Less(t, time.Since(start), 20*time.Second, what)
	}
	require.Equal(t, http.StatusOK, ready())
	require.Equal(t, http.StatusOK, outsiderReads())

	// The primary is demoted, and for now no new connection can be made.
	proxy.target.Store(nil)
	run(first, "SET GLOBAL super_read_only = ON")
	await("reads leave the demoted server", outsiderReads, http.StatusServiceUnavailable)
	assert.Equal(t, http.StatusServiceUnavailable, ready())

	proxy.target.Store(first)
	assert.Equal(t, http.StatusServiceUnavailable, outsiderReads(), "a new connection to it serves nothing either")
	assert.Equal(t, http.StatusServiceUnavailable, ready())

	// The replica is promoted. From here on the post is private there, and public on the first server.
	run(second, "DO WAIT_FOR_EXECUTED_GTID_SET('"+run(first, "SELECT @@gtid_executed")+"', 60); STOP REPLICA; SET GLOBAL read_only = OFF")
	proxy.target.Store(second)
	await("writes reach the promoted server", writes, http.StatusOK)
	forum.Do("PUT", "/posts/1", map[string]any{"authorId": 1, "title": "Private", "audience": "staff"})
	assert.Equal(t, http.StatusNotFound, outsiderReads())
	assert.Equal(t, http.StatusOK, ready())

	for range 10 {
		forum.As(2).Do("PUT", "/users/1/follow", nil)
		forum.As(2).Do("DELETE", "/users/1/follow", nil)
	}
	forum.Settle()

	var relayed broker.OutboxPosition
	require.NoError(t, forum.App.Store.Read(t.Context(), func(tx *store.Tx) error {
		relayed = broker.OutboxPosition{Database: tx.OutboxID(), Position: tx.Head().Position - 19}
		return nil
	}))

	// The address moves while the old primary stays writable.
	run(first, "SET GLOBAL read_only = OFF")
	proxy.target.Store(first)
	await("reads leave a server that was not demoted", outsiderReads, http.StatusOK)

	// That server lacks those twenty events, so the next one gets a position that was read before.
	forum.As(1).Do("PUT", "/users/2/follow", nil)
	testenv.Await(t, "the follow is delivered", func() bool {
		return strings.Contains(string(forum.As(2).Try("GET", "/notifications", nil).Body), `"follow"`)
	})

	// A record from before the failover carries that position too, and must not confirm the new event.
	unconfirmed := func() int64 {
		count, err := forum.App.Outbox.Unconfirmed(t.Context())
		require.NoError(t, err)
		return count
	}
	before := unconfirmed()
	require.Positive(t, before)
	confirmer := outbox.NewConfirmer(forum.App.Outbox)
	confirmer.Confirm([]broker.Record{{Outbox: relayed}})
	testenv.Run(t, confirmer.Run)()
	assert.Equal(t, before, unconfirmed())

	// The old primary hangs, and the next group commit with it.
	require.Equal(t, http.StatusOK, writes())
	first.Signal(syscall.SIGSTOP)
	defer first.Kill()
	proxy.target.Store(second)
	await("writes leave a server that hangs", writes, http.StatusOK)
	assert.Equal(t, http.StatusNotFound, outsiderReads())
	assert.Equal(t, http.StatusOK, ready())
}
