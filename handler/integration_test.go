//go:build integration

package handler_test

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/internal/apptest"
	"tidings/internal/store"
	"tidings/internal/testenv"
	"tidings/internal/testenv/servers"
	"tidings/internal/wiring"
	"tidings/model"
	"tidings/service"
	"tidings/service/forum"
	"tidings/service/inbox"
)

func TestTextAndTimeSurviveAMySQLWithOtherDefaults(t *testing.T) {
	t.Parallel()
	server := servers.MySQL(t, "--character-set-server=latin1", "--collation-server=latin1_swedish_ci", "--default-time-zone=+08:00")
	s := newScene(t, func(cfg *configs.Config) { cfg.MySQLDSN = server.DSN })
	const text = `谢谢 🙂👨‍👩‍👧 é ' \ %`

	s.Do("PUT", "/users/1", body{"username": "🙂", "displayName": text})
	s.expect("PUT /users/2", body{"username": "🙃"}, 200, `{"username":"🙃"}`)
	s.Do("PUT", "/posts/1", body{"authorId": 2, "title": text})
	start := model.Now()
	id := s.As(1).Comment(1, 0, text).ID
	end := model.Now()

	comment := apptest.Get[forum.Comment](s.Client, "/comments/%d", id)
	items := s.Inbox(2)
	require.Len(t, items, 1)
	for _, got := range []model.Text{model.Text(comment.Content), comment.Author.DisplayName, items[0].PostTitle, items[0].Excerpt} {
		assert.EqualValues(t, text, got)
	}
	assert.WithinRange(t, comment.CreatedAt.Std(), start.Std(), end.Std())
	assert.Equal(t, comment.CreatedAt, items[0].CreatedAt)
	assert.Regexp(t, `"createdAt":"[^"]+Z"`, string(s.reads(f("/comments/%d", id), "").Body))
}

// countingConn counts what is sent to MySQL, which is one write a round trip.
type countingConn struct {
	net.Conn
	writes *atomic.Int64
}

func (c countingConn) Write(p []byte) (int, error) {
	c.writes.Add(1)
	return c.Conn.Write(p)
}

func TestAPageOfAnySizeTakesEightRoundTripsAtMost(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	crowd := series(2, 30)
	s.Register(append(crowd, 1)...)
	s.Publish(1, 1)
	first := s.As(1).Comment(1, 0, "First").ID
	for _, user := range crowd {
		s.Publish(user, 1)
		s.As(user).Do("PUT", "/users/1/follow", nil)
		s.As(1).Do("PUT", f("/users/%d/follow", user), nil)
		s.As(user).Comment(1, first, "Reply")
		s.As(user+100).Comment(1, s.As(user).Comment(1, 0, "Root").ID, "Reply")
		s.As(user).Do("PUT", f("/comments/%d/like", s.As(1).Comment(user, 0, "Mine").ID), nil)
	}
	s.Settle()

	// A second stack, with nothing running, sends only what the page needs.
	var writes atomic.Int64
	mysql.RegisterDialContext("counted", func(ctx context.Context, addr string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
		return countingConn{conn, &writes}, err
	})
	cfg := s.server.App.Config
	require.NotEmpty(t, cfg.MySQLDSN, "this test needs the exports of scripts/services env")
	dsn, err := mysql.ParseDSN(cfg.MySQLDSN)
	require.NoError(t, err)
	dsn.Net = "counted"
	cfg.MySQLDSN, cfg.CacheMB = dsn.FormatDSN(), 0
	stack, err := wiring.Open(t.Context(), cfg, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, stack.Close()) })
	require.NoError(t, stack.Store.View(t.Context(), func(*store.Tx) error { return nil })) // Connecting is not counted.

	ctx, api, caller := t.Context(), stack.Forum, service.Caller{UserID: 1}
	thread := func(page forum.ThreadPage, err error) (int, error) { return len(page.Items), err }
	for name, read := range map[string]func(p service.Paging) (int, error){
		"comments": func(p service.Paging) (int, error) {
			return encodedSize(api.Comments(ctx, caller, 1, forum.ThreadQuery{Paging: p}))
		},
		"replies": func(p service.Paging) (int, error) {
			return thread(api.Replies(ctx, caller, first, forum.ThreadQuery{Paging: p}))
		},
		"by a user": func(p service.Paging) (int, error) { return size(api.CommentsBy(ctx, caller, 1, p)) },
		"followers": func(p service.Paging) (int, error) { return size(api.Followers(ctx, caller, 1, p)) },
		"following": func(p service.Paging) (int, error) { return size(api.Following(ctx, caller, 1, p)) },
		"posts":     func(p service.Paging) (int, error) { return size(api.Posts(ctx, caller, crowd[:p.Limit])) },
		"users":     func(p service.Paging) (int, error) { return size(api.Users(ctx, caller, crowd[:p.Limit])) },
		"inbox": func(p service.Paging) (int, error) {
			return encodedSize(stack.Inbox.Notifications(ctx, caller, inbox.Filter{}, p))
		},
	} {
		for _, limit := range []int{5, 25} {
			writes.Store(0)
			items, err := read(service.Paging{Limit: limit})
			require.NoError(t, err)
			require.Equal(t, limit, items, name)
			assert.Positive(t, writes.Load(), name)
			assert.LessOrEqual(t, writes.Load(), int64(8), "%s, by %d", name, limit)
		}
	}
}

func size[T any](page service.Page[T], err error) (int, error) { return len(page.Items), err }

func TestStreamRidesOutARedisRestart(t *testing.T) {
	t.Parallel()
	redis := servers.Redis(t)
	s := newScene(t, func(cfg *configs.Config) { cfg.RedisURL = redis.URL })
	stream := s.another(func(cfg *configs.Config) { cfg.Role = configs.RoleAPI }).As(1).Listen("")
	for i, change := range []func(){func() {}, redis.Kill, redis.Start} {
		change()
		seq := int64(2 * (i + 1))
		s.notify(1, 2)
		assert.Equal(t, []int64{seq - 1, seq}, s.through(stream, seq))
	}
}

// stockNginx has one proxy_pass, and otherwise only says where nginx may write.
const stockNginx = `daemon off; master_process off; pid nginx.pid; events {}
http {
	access_log off;
	client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
	server { listen %s; location / { proxy_pass %s; } }
}`

func TestStreamIsNotBufferedByAStockNginx(t *testing.T) {
	t.Parallel()
	// With no heartbeats to fill nginx's buffer, a frame that it held back would never arrive.
	s := sceneWithStreamTimes(t, time.Hour, time.Minute)
	dir, addr := t.TempDir(), servers.FreeAddr(t)
	conf := filepath.Join(dir, "nginx.conf")
	require.NoError(t, os.WriteFile(conf, []byte(f(stockNginx, addr, s.URL)), 0o600))
	nginx := exec.CommandContext(t.Context(), "nginx", "-p", dir, "-c", conf, "-e", "stderr")
	nginx.Stderr = t.Output()
	require.NoError(t, nginx.Start())
	t.Cleanup(func() { _ = nginx.Wait() }) // The test's context has killed it by then.
	testenv.Await(t, "nginx", func() bool {
		conn, err := net.Dial("tcp", addr)
		return err == nil && conn.Close() == nil
	})

	s.URL = "http://" + addr
	stream := s.As(1).Listen("")
	s.through(stream, 0)
	for seq := range int64(2) {
		s.notify(1, 1)
		assert.Equal(t, []int64{seq + 1}, s.through(stream, seq+1))
	}
}

func encodedSize[T any](encoded service.Encoded[T], err error) (int, error) {
	var page service.Page[json.RawMessage]
	err = errors.Join(err, json.Unmarshal(encoded, &page))
	return len(page.Items), err
}
