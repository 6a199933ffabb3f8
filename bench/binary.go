package bench

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"tidings/internal/wait"
)

// buildTidings builds the real binary, which lasts as long as the site. The benchmark's own would
// bring the baseline and the load generator into the measurement.
func (s *site) buildTidings(ctx context.Context) (string, error) {
	dir, err := os.MkdirTemp("", "tidings-bench")
	if err != nil {
		return "", err
	}
	s.later(func() error { return os.RemoveAll(dir) })
	binary := filepath.Join(dir, "tidings")
	if out, err := exec.CommandContext(ctx, "go", "build", "-o", binary, "tidings/cmd/tidings").CombinedOutput(); err != nil {
		return "", fmt.Errorf("build tidings, which needs Go and a working directory inside the checkout: %w: %s", err, out)
	}
	return binary, nil
}

// command prepares a run of the binary on the site's database, services and secrets.
func (s *site) command(ctx context.Context, binary string, args ...string) *exec.Cmd {
	cmd, cfg := exec.CommandContext(ctx, binary, args...), s.spec.Config
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "TIDINGS_") })
	for name, value := range map[string]string{
		"DATA_DIR": cfg.DataDir, "MYSQL_DSN": cfg.MySQLDSN, "KAFKA_BROKERS": strings.Join(cfg.Kafka.Brokers, ","), "REDIS_URL": cfg.RedisURL,
		"PREFIX": cfg.Prefix, "JWT_SECRET": cfg.JWTSecret[0], "SERVICE_KEY": cfg.ServiceKey[0], "LOG_LEVEL": "warn",
		"TRANSPORT": cfg.Transport, "WRITE_RATE": fmt.Sprint(cfg.WriteRate),
	} {
		if value != "" {
			cmd.Env = append(cmd.Env, "TIDINGS_"+name+"="+value)
		}
	}
	return cmd
}

// serveBinary builds the real binary and serves it.
func (s *site) serveBinary(ctx context.Context) (addr string, pid int, err error) {
	binary, err := s.buildTidings(ctx)
	if err != nil {
		return "", 0, err
	}
	if err := s.createTopics(ctx); err != nil {
		return "", 0, err
	}
	return s.serve(ctx, binary)
}

// serve runs the binary's `serve` until the site is removed, and returns once it is ready.
func (s *site) serve(ctx context.Context, binary string) (addr string, pid int, err error) {
	free, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", 0, err
	}
	addr = free.Addr().String()
	cmd := s.command(ctx, binary, "serve")
	cmd.Env, cmd.Stderr = append(cmd.Env, "TIDINGS_HTTP_ADDR="+addr), os.Stderr
	if err := free.Close(); err != nil {
		return "", 0, err
	}
	if err := cmd.Start(); err != nil {
		return "", 0, err
	}
	s.later(func() error { return errors.Join(cmd.Process.Signal(os.Interrupt), cmd.Wait()) })

	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for wait.Pause(ctx, 20*time.Millisecond) {
		var response *http.Response
		if response, err = get(ctx, "http://"+addr+"/readyz", ""); err == nil {
			return addr, cmd.Process.Pid, response.Body.Close()
		}
	}
	return "", 0, fmt.Errorf("tidings did not become ready: %w", errors.Join(err, ctx.Err()))
}

// get fails unless the reply is a 200.
func get(ctx context.Context, url, token string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(request)
	if err == nil && response.StatusCode != http.StatusOK {
		return nil, errors.Join(fmt.Errorf("GET %s: %s", url, response.Status), response.Body.Close())
	}
	return response, err
}
