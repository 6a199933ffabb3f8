package handler_test

import (
	"bytes"
	"log/slog"
	"strconv"
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/internal/apptest"
	"tidings/internal/testenv"
	"tidings/internal/wiring"
)

func TestKeyRotation(t *testing.T) {
	t.Parallel()
	old := newScene(t)
	secret, key := strings.Repeat("s", 32), strings.Repeat("k", 32)
	rotating := old.another(func(cfg *configs.Config) {
		cfg.JWTSecret, cfg.ServiceKey = []string{secret, cfg.JWTSecret[0]}, []string{key, cfg.ServiceKey[0]}
	})
	rotated := old.another(func(cfg *configs.Config) { cfg.JWTSecret, cfg.ServiceKey = []string{secret}, []string{key} })

	for i, server := range []scene{old, rotating, rotated} {
		for j, issuer := range []scene{old, rotated} {
			accepted := i == 1 || i == 2*j
			user, backend := server.bearing(issuer.token(1, "iss", "forum")), server.bearing(issuer.server.App.Config.ServiceKey[0])
			assert.Equal(t, accepted, user.try("GET /preferences", nil).Status == 200, "server %d, secret %d", i, j)
			assert.Equal(t, accepted, backend.try("GET /announcements", nil).Status == 200, "server %d, key %d", i, j)
		}
	}
	streamToken := rotating.bearing(old.token(1, "iss", "forum")).streamToken()
	assert.Equal(t, 200, rotated.visitor().Listen("token="+streamToken).Status, "it is signed with the new secret")
}

func TestCORS(t *testing.T) {
	t.Parallel()
	const origin, allowOrigin = "https://forum.example", "Access-Control-Allow-Origin"
	s := newScene(t)
	preflight := func(s scene, origin string) scene {
		return s.visitor().with("Origin", origin).with("Access-Control-Request-Method", "PUT")
	}

	s.run("no origin is allowed by default", func(t *testing.T, s scene) {
		reply := preflight(s, origin).refuses("OPTIONS /posts/1/like", nil, 403, "origin_not_allowed", origin, "TIDINGS_CORS_ORIGINS")
		assert.Empty(t, reply.Header.Get(allowOrigin))
		assert.Equal(t, "*", s.with("Origin", origin).Send("GET", "/inbox.js", nil).Header.Get(allowOrigin))
	})

	s.run("a listed origin", func(t *testing.T, s scene) {
		s = s.another(func(cfg *configs.Config) { cfg.CORSOrigins = []string{origin} })
		header := preflight(s, origin).expect("OPTIONS /posts/1/like", nil, 204, "").Header
		assert.Equal(t, origin, header.Get(allowOrigin))
		assert.Empty(t, header.Get("Access-Control-Allow-Credentials"))
		assert.Contains(t, header.Get("Access-Control-Allow-Methods"), "PUT")
		assert.Subset(t, strings.Split(header.Get("Access-Control-Allow-Headers"), ","), []string{"Authorization", "Idempotency-Key", "Last-Event-Id"})

		header = s.visitor().with("Origin", origin).refuses("GET /preferences", nil, 401, "unauthenticated").Header
		assert.Equal(t, origin, header.Get(allowOrigin), "a page must be able to read an error")
		assert.Equal(t, "Retry-After", header.Get("Access-Control-Expose-Headers"))
		assert.Equal(t, origin, s.as(1).with("Origin", origin).Listen("").Header.Get(allowOrigin))

		other := origin + ".example.net"
		preflight(s, other).refuses("OPTIONS /posts/1/like", nil, 403, "origin_not_allowed")
		assert.Empty(t, s.as(1).with("Origin", other).reads("/preferences", "").Header.Get(allowOrigin))
	})

	s.run("any origin", func(t *testing.T, s scene) {
		s = s.another(func(cfg *configs.Config) { cfg.CORSOrigins = []string{"*"} })
		assert.Equal(t, origin, preflight(s, origin).expect("OPTIONS /posts/1/like", nil, 204, "").Header.Get(allowOrigin))
	})
}

func TestRateLimit(t *testing.T) {
	t.Parallel()
	// The default burst, with a refill too slow to matter here.
	s := newScene(t, func(cfg *configs.Config) { cfg.WriteRate = 0.001 })
	s.Publish(1, 9)
	user := s.as(1)
	for range 200 {
		user.Do("DELETE", "/posts/1/like", nil)
	}
	wait, err := strconv.Atoi(user.refuses("PUT /posts/1/like", nil, 429, "rate_limited", "burst of 200").Header.Get("Retry-After"))
	require.NoError(t, err)
	assert.InDelta(t, 900, wait, 100, "one write comes back in 1,000 s")

	user.reads("/posts/1", `{"likeCount":0}`)
	s.as(2).expect("PUT /posts/1/like", nil, 200, "", "like by 2 on post 1 of 9 {postId:1}")
	s.with("X-User-Id", "1").expect("PUT /posts/1/like", nil, 200, "", "like by 1 on post 1 of 9 {postId:1}")
}

func TestFilesAreRevalidated(t *testing.T) {
	t.Parallel()
	s := newScene(t).visitor()
	for _, path := range []string{"/inbox.js", "/docs", "/openapi.yaml", "/openapi.json"} {
		tag := s.Send("GET", path, nil).Header.Get("ETag")
		assert.Equal(t, 304, s.with("If-None-Match", tag).Send("GET", path, nil).Status, path)
		assert.Equal(t, 200, s.with("Range", "bytes=0-0,2-2").Send("GET", path, nil).Status, path)
	}
	for _, path := range []string{"/assets/missing.js", "/assets/docs"} {
		assert.Equal(t, "file_not_found", s.Send("GET", path, nil).Code())
	}
}

func TestSecretsStayOutOfLogsAndMetrics(t *testing.T) {
	t.Parallel()
	cfg := testenv.Config(t)
	cfg.MetricsKey = strings.Repeat("m", 32)
	var log bytes.Buffer
	a, err := wiring.New(t.Context(), cfg, slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})))
	require.NoError(t, err)
	require.NoError(t, a.Listen(t.Context()))
	stop := testenv.Run(t, a.Run)
	s := sceneOf(t, &apptest.Server{Client: apptest.NewClient(t, a.URL(), cfg), App: a})

	s.Publish(1, 1)
	s.As(2).Comment(1, 0, secret)
	secrets := []string{
		cfg.JWTSecret[0], cfg.ServiceKey[0], cfg.MetricsKey, s.as(1).streamToken(), s.token(1, "iss", "forum"), s.token(1, "exp", 1),
		s.sign(jwt.SigningMethodHS256, claims(1), []byte("wrong")), secret,
	}
	var shown []byte
	for _, credential := range secrets {
		stream := s.visitor().Listen("token=" + credential)
		stream.Close()
		shown = append(shown, stream.Body...)
		for _, path := range []string{"/api/v1/preferences", "/metrics", "/" + credential} {
			shown = append(shown, s.bearing(credential).Send("GET", path+"?token="+credential, nil).Body...)
		}
	}
	shown = append(shown, s.Send("GET", "/metrics", nil).Body...)
	stop()

	require.Contains(t, log.String(), "/notifications/stream", "requests are logged at this level")
	for i, value := range secrets {
		assert.False(t, strings.Contains(log.String(), value), "secret %d is in the log", i) //nolint:testifylint // A failure must not print it.
		assert.False(t, bytes.Contains(shown, []byte(value)), "secret %d is in a reply", i)
	}
}
