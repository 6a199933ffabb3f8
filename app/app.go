// Package app runs Tidings inside a Go program, with that program's own listeners and channels. For a
// program with every command of tidings, pass the same options to cmd.Execute.
package app

import (
	"context"
	"log/slog"
	"net/http"

	"tidings/configs"
	"tidings/internal/wiring"
	"tidings/producer"
)

// App is a Tidings that has its database, and is ready to Run. Mount its Handler in a server of your
// own, or call Listen.
type App struct {
	wired *wiring.App
}

// New prepares an App, which takes no port. It refuses settings under which it could not keep its guarantees.
func New(ctx context.Context, cfg configs.Config, logger *slog.Logger, opts ...Option) (*App, error) {
	wired, err := wiring.New(ctx, cfg, logger, wiring.With(wiring.Extensions(ExtensionsOf(opts...))))
	if err != nil {
		return nil, err
	}
	return &App{wired}, nil
}

// Handler returns the HTTP API. It answers while Run is running.
func (a *App) Handler() http.Handler { return a.wired.Handler() }

// Listen takes the address in the settings, which Run then serves.
func (a *App) Listen(ctx context.Context) error { return a.wired.Listen(ctx) }

// URL returns the address that Listen took.
func (a *App) URL() string { return a.wired.URL() }

// Run works until ctx is cancelled or a part fails. It then finishes what it has accepted, and closes the App.
func (a *App) Run(ctx context.Context) error { return a.wired.Run(ctx) }

// Close releases the connections of an App that will not be run.
func (a *App) Close() error { return a.wired.Close() }

// Producer returns a Producer on the configured transport. Close it before the App stops.
func (a *App) Producer(options producer.Options) (producer.Producer, error) {
	return a.wired.Producer(options)
}
