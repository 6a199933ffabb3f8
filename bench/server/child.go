// Package server runs Tidings or the baseline in a child process, and learns from it when each
// notification is stored. The two talk in gob over the child's standard input and output.
package server

import (
	"context"
	"encoding/gob"
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"runtime/pprof"
	"strings"
	"time"

	"tidings/bench/direct"
	"tidings/configs"
	"tidings/consumer"
	"tidings/event"
	"tidings/internal/broker"
	"tidings/internal/headroom"
	"tidings/internal/wiring"
	"tidings/service/inbox"
)

// Command is the first argument that makes the benchmark's binary call Main.
const Command = "child"

// Patience is how long a server may store nothing before the rest counts as lost.
const Patience = 30 * time.Second

// Spec says what a child runs.
type Spec struct {
	Config configs.Config
	// Listeners above 0 selects the baseline, which listens to the Topics.
	Listeners int
	Topics    []string
	// Reads gives the baseline its routes for reads, and the counts that they need.
	Reads bool
	// Slow, if it has a Topic, adds a listener to Tidings, whose events count as stored once handled.
	Slow SlowListener
	// Profile, if set, is the file for a CPU profile from the start or Process.Begin to the stop.
	Profile string
}

// SlowListener waits for Delay on each event.
type SlowListener struct {
	Topic       string
	Delay       time.Duration
	Concurrency int
}

// request asks a child for its Progress once it has stored Await events.
type request struct {
	// Reset starts the Progress afresh, and Profile starts a new profile in that file.
	Reset   bool
	Profile string
	Await   int
	Marks   bool
}

// Main is the child. It stops when its input ends, so it never outlives the benchmark.
func Main(ctx context.Context, in io.Reader, out io.Writer) error {
	requests, replies := gob.NewDecoder(in), gob.NewEncoder(out)
	var spec Spec
	if err := requests.Decode(&spec); err != nil {
		return err
	}
	prepare := prepareTidings
	if spec.Listeners > 0 {
		prepare = prepareBaseline
	}
	var stored tally
	addr, run, err := prepare(ctx, spec, &stored)
	if err != nil {
		return err
	}
	defer pprof.StopCPUProfile()
	if err := errors.Join(restartProfile(spec.Profile), replies.Encode(addr)); err != nil {
		return err
	}

	ctx, stop := context.WithCancelCause(ctx)
	go headroom.Keep(ctx) // As tidings does, and for the baseline too.
	go func() { stop(answer(requests, replies, &stored)) }()
	if err := run(ctx); err != nil {
		return err
	}
	if cause := context.Cause(ctx); !errors.Is(cause, io.EOF) {
		return cause
	}
	return nil
}

func answer(requests *gob.Decoder, replies *gob.Encoder, stored *tally) error {
	for {
		var r request
		if err := requests.Decode(&r); err != nil {
			return err
		}
		if r.Reset {
			stored.reset()
		}
		if err := restartProfile(r.Profile); err != nil {
			return err
		}
		stored.await(r.Await)
		progress := stored.snapshot()
		if !r.Marks {
			progress.Marks = nil
		}
		if err := replies.Encode(progress); err != nil {
			return err
		}
	}
}

// restartProfile leaves the file open until the process ends.
func restartProfile(path string) error {
	if path == "" {
		return nil
	}
	pprof.StopCPUProfile()
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return pprof.StartCPUProfile(file)
}

func prepareBaseline(ctx context.Context, spec Spec, stored *tally) (string, func(context.Context) error, error) {
	socket, err := new(net.ListenConfig).Listen(ctx, "tcp", spec.Config.HTTPAddr)
	if err != nil {
		return "", nil, err
	}
	opts := direct.Options{Config: spec.Config, Topics: spec.Topics, Listeners: spec.Listeners, Reads: spec.Reads, Received: stored.received, Stored: stored.stored}
	return socket.Addr().String(), func(ctx context.Context) error { return direct.Serve(ctx, socket, opts) }, nil
}

func prepareTidings(ctx context.Context, spec Spec, stored *tally) (string, func(context.Context) error, error) {
	watch := func(t broker.Transport) broker.Transport { return watchedTransport{t, stored} }
	opts := []wiring.Option{wiring.WithSource(watch), wiring.WithEachListener(func(l *consumer.Listener) {
		if receive := l.HandleBatch; l.Group == inbox.Group {
			l.HandleBatch = func(ctx context.Context, events []event.Event) error {
				err := receive(ctx, events)
				if err == nil {
					stored.stored(events...)
				}
				return err
			}
		}
	})}
	if slow := spec.Slow; slow.Topic != "" {
		opts = append(opts, wiring.With(wiring.Extensions{Listeners: []consumer.Listener{{
			Group: "slow", Topics: []string{slow.Topic}, Concurrency: slow.Concurrency,
			Handle: func(_ context.Context, e event.Event) error {
				time.Sleep(slow.Delay)
				stored.stored(e)
				return nil
			},
		}}}))
	}
	logger := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	a, err := wiring.New(ctx, spec.Config, logger, opts...)
	if err != nil {
		return "", nil, err
	}
	if err := a.Listen(ctx); err != nil {
		return "", nil, err
	}
	return strings.TrimPrefix(a.URL(), "http://"), a.Run, nil
}
