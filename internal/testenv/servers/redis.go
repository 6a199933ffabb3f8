package servers

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// RedisServer is a private Redis.
type RedisServer struct {
	*Process

	URL string
}

// Redis starts a Redis server that keeps an append-only file and evicts nothing, unless args say
// otherwise, as in Redis(t, "--appendonly", "no").
func Redis(t testing.TB, args ...string) *RedisServer {
	t.Helper()
	return startRedis(t, Bin(t, "redis-server"), args)
}

// Redis6 starts a Redis 6.2, which is too old for Tidings. .ci/run installs it beside the other servers.
func Redis6(t testing.TB) *RedisServer {
	t.Helper()
	program := Bin(t, "../../redis6/bin/redis-server")
	require.FileExists(t, program, "install it as .ci/run does")
	return startRedis(t, program, nil)
}

func startRedis(t testing.TB, program string, args []string) *RedisServer {
	t.Helper()
	p := newProcess(t)
	p.command = append([]string{
		program, "--bind", "127.0.0.1", "--port", p.port(), "--dir", p.dataDir(),
		"--save", "", "--appendonly", "yes", "--maxmemory-policy", "noeviction",
	}, args...)
	p.probe = func(ctx context.Context) error { return pingRedis(ctx, p.Addr) }
	p.Start()
	return &RedisServer{Process: p, URL: "redis://" + p.Addr}
}

// AppendOnlyFile returns the path of the file to which the server appends each write.
func (r *RedisServer) AppendOnlyFile() string {
	r.t.Helper()
	files, err := filepath.Glob(filepath.Join(r.dataDir(), "appendonlydir", "*.incr.aof"))
	require.NoError(r.t, err)
	require.Len(r.t, files, 1)
	return files[0]
}

// pingRedis does without go-redis, which would retry and log each refused connection.
func pingRedis(ctx context.Context, addr string) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()

	if _, err := conn.Write([]byte("PING\r\n")); err != nil {
		return err
	}
	reply, err := bufio.NewReader(conn).ReadString('\n')
	if err == nil && strings.HasPrefix(reply, "-LOADING") {
		return fmt.Errorf("redis answered %q", reply)
	}
	return err
}
