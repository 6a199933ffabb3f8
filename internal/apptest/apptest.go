// Package apptest runs the whole service inside a test, on SQLite and the in-process queue or on the
// real servers that testenv finds.
package apptest

import (
	"context"
	"log/slog"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/internal/testenv"
	"tidings/internal/wiring"
)

// Server is a running App. Its Client calls as the forum.
type Server struct {
	Client
	App *wiring.App
	// Stop stops the App in order and waits for it. The test's cleanup calls it too.
	Stop func()
}

// Start runs an App with a database and a prefix of its own, after the changes to its settings.
func Start(t testing.TB, changes ...func(cfg *configs.Config)) *Server {
	t.Helper()
	cfg := testenv.Config(t)
	for _, change := range changes {
		change(&cfg)
	}
	return StartWith(t, cfg)
}

// StartWith runs an App on the settings, which another may have used or be using.
func StartWith(t testing.TB, cfg configs.Config, opts ...wiring.Option) *Server {
	t.Helper()
	logger := slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	a, err := wiring.New(t.Context(), cfg, logger, opts...)
	require.NoError(t, err)
	require.NoError(t, a.Listen(t.Context()))

	ctx, cancel := context.WithCancel(context.WithoutCancel(t.Context()))
	stopped := make(chan error)
	go func() { stopped <- a.Run(ctx) }()
	s := &Server{Client: NewClient(t, a.URL(), a.Config), App: a}
	s.Stop = sync.OnceFunc(func() {
		s.http.CloseIdleConnections()
		cancel()
		assert.NoError(t, <-stopped)
	})
	t.Cleanup(s.Stop)
	return s
}
