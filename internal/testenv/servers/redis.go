package servers

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"strings"
	"testing"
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
	p := newProcess(t)
	p.command = append([]string{
		Bin(t, "redis-server"), "--bind", "127.0.0.1", "--port", p.port(), "--dir", p.dataDir(),
		"--save", "", "--appendonly", "yes", "--maxmemory-policy", "noeviction",
	}, args...)
	p.probe = func(ctx context.Context) error { return pingRedis(ctx, p.Addr) }
	p.Start()
	return &RedisServer{Process: p, URL: "redis://" + p.Addr}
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
