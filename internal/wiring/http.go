package wiring

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/pprof"
	"time"
)

// drainTimeout outlasts any request, which has ten seconds.
const drainTimeout = 12 * time.Second

// Listen takes the HTTP address of the settings, on which Run then serves the API. Call it before Run.
// After an error the App is closed.
func (a *App) Listen(ctx context.Context) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", a.Config.HTTPAddr)
	if err != nil {
		return errors.Join(fmt.Errorf("take the HTTP address: %w", err), a.Close())
	}
	a.listener = listener
	return nil
}

// URL returns where the App listens, or "" if Listen was not called.
func (a *App) URL() string {
	if a.listener == nil {
		return ""
	}
	return "http://" + a.listener.Addr().String()
}

// serveAPI keeps the Handler open until ctx is cancelled, and serves it if the App has a port.
func (a *App) serveAPI(ctx context.Context) error {
	defer a.stopHandler(ctx)
	if a.listener == nil {
		<-ctx.Done()
		return nil
	}
	return serve(ctx, a.httpServer(), a.listener)
}

func (a *App) httpServer() *http.Server {
	server := &http.Server{
		Handler:           a.handler,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       30 * time.Second,
		WriteTimeout:      45 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    32 << 10,
		ErrorLog:          slog.NewLogLogger(a.Logger.Handler(), slog.LevelWarn),
	}
	if a.wrap != nil {
		server.Handler = a.wrap(a.handler)
	}
	a.handler.Guard(server)
	server.RegisterOnShutdown(a.handler.Drain)
	return server
}

// stopHandler waits for the requests and streams in progress, and refuses any more.
func (a *App) stopHandler(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	a.handler.Stop(ctx)
}

func (a *App) serveProfiles(ctx context.Context) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", a.Config.PprofAddr)
	if err != nil {
		return fmt.Errorf("take the pprof address: %w", err)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/debug/pprof/", pprof.Index)
	mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("/debug/pprof/trace", pprof.Trace)
	return serve(ctx, &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}, listener)
}

func serve(ctx context.Context, server *http.Server, listener net.Listener) error {
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return fmt.Errorf("serve HTTP: %w", err)
	case <-ctx.Done():
	}
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	err := server.Shutdown(drain)
	if errors.Is(err, context.DeadlineExceeded) {
		err = server.Close() // Only clients that are slow to send or to read are left.
	}
	return err
}
