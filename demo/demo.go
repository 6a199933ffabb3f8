// Package demo is "tidings demo": a throwaway Tidings with a sample forum in front of it.
//
// Anyone who can reach the forum can sign in as anyone, so it serves loopback alone.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"

	"golang.org/x/sync/errgroup"

	"tidings/configs"
	"tidings/internal/wiring"
)

const welcome = `The Tidings demo is running. Open the sample forum and watch the bell:

    %[1]s

  API reference   %[1]s/docs
  Admin console   %[1]s/admin
  Service key     %[2]s

The key and all data are thrown away when you press Ctrl+C.
`

// Options are all that can be chosen. The demo reads no other settings, so it
// can never touch a real database or broker.
type Options struct {
	// Addr is a loopback address to listen on.
	Addr string
	// Quiet stops the sample characters from acting by themselves.
	Quiet bool
	// Out is told where to go, once the forum is ready.
	Out    io.Writer
	Logger *slog.Logger
}

// Run serves the demo until ctx is cancelled, and then deletes its data.
func Run(ctx context.Context, opts Options) (err error) {
	if err := checkAddr(opts.Addr); err != nil {
		return err
	}
	cfg := configs.Default()
	cfg.HTTPAddr = opts.Addr
	if cfg.DataDir, err = os.MkdirTemp("", "tidings-demo-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(cfg.DataDir)) }()
	if err := cfg.EnsureSecrets(); err != nil {
		return err
	}
	f := newForum(cfg)
	if err := f.writeReviewWords(); err != nil {
		return err
	}
	server, err := wiring.New(ctx, f.cfg, opts.Logger, wiring.With(wiring.Extensions{Wrap: f.wrap, Channels: f.mailbox.channels()}))
	if err != nil {
		return err
	}

	if err := server.Listen(ctx); err != nil {
		return err
	}

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return server.Run(ctx) })
	group.Go(func() error {
		if err := f.seed(ctx, server.URL()); err != nil {
			if ctx.Err() != nil {
				return nil //nolint:nilerr // Being stopped while starting is no failure.
			}
			return fmt.Errorf("fill the sample forum: %w", err)
		}
		fmt.Fprintf(opts.Out, welcome, server.URL(), cfg.ServiceKey[0])
		if !opts.Quiet {
			f.keepActive(ctx, opts.Logger)
		}
		return nil
	})
	return group.Wait()
}

func checkAddr(addr string) error {
	host, _, err := net.SplitHostPort(addr)
	if err != nil {
		return fmt.Errorf("%w: write it like 127.0.0.1:8080", err)
	}
	if !configs.IsLoopback(host) {
		return fmt.Errorf("%q is not a loopback address such as 127.0.0.1:8080, and the demo lets anyone sign in as anyone", addr)
	}
	return nil
}
