package handler_test

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/handler"
	"tidings/internal/apptest"
	"tidings/internal/testenv"
	"tidings/internal/wiring"
	"tidings/model"
	"tidings/service/inbox"
)

// notify gives a user n new items.
func (s scene) notify(user model.ID, n int) {
	s.t.Helper()
	s.Forum().Do("POST", "/events", repeat(n, func(int) body { return commentEvent(user) }))
}

// through reads up to the summary at a seq, and returns the seqs of the notifications on the way.
func (s scene) through(stream *apptest.Stream, seq int64) (seqs []int64) {
	s.t.Helper()
	for {
		frame, open := stream.Next()
		require.True(s.t, open, "the stream ended after %v", seqs)
		if frame.Event == "" {
			continue
		}
		var data struct{ Seq int64 }
		frame.Into(&data)
		require.Equal(s.t, data.Seq, frame.ID)
		if frame.Event == "notification" {
			seqs = append(seqs, frame.ID)
		} else if frame.ID >= seq {
			return seqs
		}
	}
}

// ends fails the test unless the server ends the stream in good order.
func ends(stream *apptest.Stream) {
	for open := true; open; {
		_, open = stream.Next()
	}
}

func (s scene) awaitStreams(n int) {
	s.t.Helper()
	testenv.Await(s.t, f("%d open streams", n), func() bool { return int(testutil.ToFloat64(s.server.App.Metrics.OpenStreams)) == n })
}

func sceneWithStreamTimes(t *testing.T, heartbeat, write time.Duration) scene {
	return sceneOf(t, apptest.StartWith(t, testenv.Config(t), wiring.With(wiring.Extensions{Wrap: func(api http.Handler) http.Handler {
		api.(*handler.Handler).SetStreamTimes(heartbeat, write)
		return api
	}})))
}

func TestStream(t *testing.T) {
	t.Parallel()
	s := newScene(t)

	s.run("disconnect, two events, reconnect, one more", func(t *testing.T, s scene) {
		s.notify(1, 1)
		s.Settle()
		url := "token=" + s.as(1).streamToken()
		stream := s.visitor().Listen(url)
		assert.Empty(t, s.through(stream, 1), "with no position, it starts from now")
		stream.Close()

		s.notify(1, 2)
		s.Settle()
		stream = s.visitor().With("Last-Event-ID", "1").Listen(url + "&after=0")
		s.notify(1, 1)
		assert.Equal(t, []int64{2, 3, 4}, s.through(stream, 4))
	})

	s.run("a resume has no gap, however far behind", func(t *testing.T, s scene) {
		s.notify(2, 250)
		items := s.Inbox(2)
		s.As(2).Do("POST", "/notifications/read", body{"ids": repeat(80, func(i int) model.ID { return items[3*i].ID })})
		for _, after := range []int{0, 50, 149, 150, 151, 249} {
			want := repeat(250-after, func(i int) int64 { return int64(after + i + 1) })
			assert.Equal(t, want, s.through(s.As(2).Listen(f("after=%d", after)), 250), "after %d", after)
		}
	})

	s.run("a position past the end starts from now", func(t *testing.T, s scene) {
		stream := s.As(3).Listen("after=500")
		s.through(stream, 0)
		s.notify(3, 1)
		assert.Equal(t, []int64{1}, s.through(stream, 1))
	})

	s.run("a grown item comes again, and any other change as a summary", func(t *testing.T, s scene) {
		s.Publish(4, 4)
		stream := s.As(4).Listen("")
		s.through(stream, 0)
		for seq := range int64(2) {
			s.As(model.ID(40+seq)).Do("PUT", "/posts/4/like", nil)
			assert.Equal(t, []int64{seq + 1}, s.through(stream, seq+1))
		}
		s.As(4).Do("POST", "/notifications/read", body{"through": 2})
		frame, _ := stream.Next()
		require.Equal(t, "summary", frame.Event)
		var summary inbox.Summary
		frame.Into(&summary)
		assert.Zero(t, summary.Unread)
		assert.EqualValues(t, 2, summary.Types[model.TypeLike].Latest.ActorCount)
	})

	s.run("a user has 20 at most", func(t *testing.T, s scene) {
		s.awaitStreams(0)
		streams := repeat(20, func(int) *apptest.Stream { return s.As(5).Listen("") })
		s.as(5).refuses("GET /notifications/stream", nil, 429, "too_many_streams", "20")
		s.notify(5, 1)
		for _, stream := range streams {
			assert.Equal(t, []int64{1}, s.through(stream, 1))
		}
		streams[0].Close()
		s.awaitStreams(19)
		assert.Equal(t, 200, s.As(5).Listen("").Status)
		assert.Equal(t, 200, s.As(6).Listen("").Status)
	})

	s.run("it ends when its user is erased", func(_ *testing.T, s scene) {
		stream := s.As(7).Listen("")
		s.Do("DELETE", "/users/7", nil)
		ends(stream)
	})

	s.run("it follows another instance, and ends when its own stops", func(t *testing.T, s scene) {
		second := s.another(func(cfg *configs.Config) {
			if cfg.Transport != configs.TransportMemory {
				cfg.Role = configs.RoleAPI
			}
		})
		stream := second.visitor().Listen("token=" + s.as(8).streamToken())
		s.notify(8, 2)
		assert.Equal(t, []int64{1, 2}, s.through(stream, 2))
		s.As(8).Do("POST", "/notifications/seen", body{"through": 2}) // The second instance has no part in this change.
		assert.Empty(t, s.through(stream, 2))
		second.server.Stop()
		ends(stream)
	})
}

// plainWriter is a middleware's writer that hides every optional method.
type plainWriter struct{ http.ResponseWriter }

type unwrappingWriter struct{ http.ResponseWriter }

func (w unwrappingWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

type flushOnlyWriter struct {
	http.ResponseWriter
	http.Flusher
}

// frontServer is a way for requests to reach the Handler.
type frontServer struct {
	own, http2 bool
	wrap       func(http.ResponseWriter) http.ResponseWriter
}

// frontServers are the ways that let a stream set its own deadlines.
var frontServers = map[string]frontServer{
	"our own server": {own: true},
	"HTTP 1.1":       {},
	"HTTP 2":         {http2: true},
	"a middleware":   {wrap: func(w http.ResponseWriter) http.ResponseWriter { return unwrappingWriter{w} }},
}

// behind starts a server in front of the scene's Handler, and returns a scene that calls through it.
func (s scene) behind(front frontServer, configure func(*http.Server)) scene {
	api := s.server.App.Handler()
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(s.t, front.http2, r.ProtoMajor == 2)
		if front.wrap != nil {
			w = front.wrap(w)
		}
		api.ServeHTTP(w, r)
	}))
	if front.own {
		api.Guard(server.Config)
	}
	configure(server.Config)
	if front.http2 {
		server.EnableHTTP2 = true
		server.StartTLS()
	} else {
		server.Start()
	}
	s.t.Cleanup(server.Close)
	transport := server.Client().Transport.(*http.Transport)
	transport.HTTP2 = &http.HTTP2Config{MaxReceiveBufferPerStream: 64 << 10} // So that a stalled reader soon stalls the writer.
	s.Client = s.Through(server.URL, transport)
	return s
}

func unchanged(*http.Server) {}

func TestStreamEndsWithItsToken(t *testing.T) {
	t.Parallel()
	// The last write's deadline passes first, which must not cost the stream its orderly end.
	s := sceneWithStreamTimes(t, time.Hour, time.Second)
	expires := time.Now().Add(5 * time.Second).Truncate(time.Second)
	user := s.bearing(s.token(1, "exp", expires.Unix()))
	var issued struct {
		Token     string
		ExpiresAt time.Time
	}
	user.Do("POST", "/notifications/stream-token", nil).Into(&issued)
	assert.Equal(t, expires.UTC(), issued.ExpiresAt)

	streams := []*apptest.Stream{s.visitor().Listen("token=" + issued.Token)}
	for _, front := range frontServers {
		streams = append(streams, user.behind(front, unchanged).Listen(""))
	}
	for _, stream := range streams {
		ends(stream)
		assert.False(t, time.Now().Before(expires))
	}
	s.visitor().refuses("GET /notifications/stream?token="+issued.Token, nil, 401, "token_expired")
}

func TestStreamWatchesItsClient(t *testing.T) {
	t.Parallel()
	s := sceneWithStreamTimes(t, 20*time.Millisecond, time.Second)
	const items = 30
	for range items {
		s.Do("POST", "/announcements", body{"title": "News", "body": strings.Repeat("🙂", 10_000), "userIds": []int{2}})
	}
	s.Settle()

	for name, front := range frontServers {
		s.run(name+": heartbeats outlast the server's timeouts, and a client that leaves is noticed", func(t *testing.T, s scene) {
			strict := s.behind(front, func(server *http.Server) { server.ReadTimeout, server.WriteTimeout = time.Second, time.Second })
			stream := strict.As(1).Listen("")
			s.through(stream, 0)
			for range 60 {
				frame, open := stream.Next()
				require.True(t, open)
				require.Empty(t, frame.Event)
			}
			stream.Close()
			s.awaitStreams(0)
		})

		s.run(name+": a client that stops reading is dropped, and resumes with no gap", func(t *testing.T, s scene) {
			// With a small buffer, the items are more than the sockets hold.
			narrow := s.behind(front, func(server *http.Server) {
				server.ConnState = func(conn net.Conn, state http.ConnState) {
					if socket, ok := conn.(*net.TCPConn); ok && state == http.StateNew {
						assert.NoError(t, socket.SetWriteBuffer(4096))
					}
				}
			})
			opened := time.Now()
			require.Equal(t, 200, narrow.As(2).Listen("after=0").Status)
			s.awaitStreams(0)
			require.Less(t, time.Since(opened), apptest.Patience, "the client gave up, not the server")

			assert.Len(t, s.through(s.As(2).Listen("after=0"), items), items)
		})
	}
}

func TestStreamInAnotherServer(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	fronts := map[string]frontServer{
		"HTTP 1.1": {},
		"HTTP 2":   {http2: true},
		"a middleware that can only flush": {
			wrap: func(w http.ResponseWriter) http.ResponseWriter { return flushOnlyWriter{w, w.(http.Flusher)} },
		},
	}
	var user model.ID
	for name, front := range fronts {
		user++
		s.run(name+": it is live, and ends when that server shuts down", func(t *testing.T, s scene) {
			var server *http.Server
			stream := s.behind(front, func(started *http.Server) { server = started }).As(user).Listen("")
			elsewhere := s.As(user).Listen("")
			s.notify(user, 1)
			assert.Equal(t, []int64{1}, s.through(stream, 1))

			ctx, cancel := context.WithTimeout(t.Context(), apptest.Patience/2)
			defer cancel()
			require.NoError(t, server.Shutdown(ctx))
			ends(stream)
			s.notify(user, 1)
			assert.Equal(t, []int64{1, 2}, s.through(elsewhere, 2), "another server's streams go on")
		})
	}

	s.run("a middleware that cannot flush gets an error", func(_ *testing.T, s scene) {
		front := frontServer{wrap: func(w http.ResponseWriter) http.ResponseWriter { return plainWriter{w} }}
		s.behind(front, unchanged).as(10).refuses("GET /notifications/stream", nil, 500, "internal")
		s.awaitStreams(0)
	})

	s.run("when Tidings stops first, streams end and requests are refused", func(t *testing.T, s scene) {
		mounted := s.behind(frontServer{http2: true}, unchanged)
		stream := mounted.As(11).Listen("")
		s.server.Stop()
		ends(stream)
		assert.Equal(t, "stopping", mounted.As(11).Try("PUT", "/posts/1/like", nil).Code())
	})
}
