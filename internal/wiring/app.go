// Package wiring puts Tidings together, and starts and stops it. Tests run the same App as production.
package wiring

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"

	"golang.org/x/sync/errgroup"

	"tidings/configs"
	"tidings/consumer"
	"tidings/handler"
	"tidings/internal/broker"
	"tidings/internal/jobs"
	"tidings/internal/outbox"
	"tidings/service/channel"
	"tidings/service/inbox"
)

// App is a Tidings that has its database, and is ready to Run. Mount its Handler in a server of your
// own, or call Listen.
type App struct {
	*Stack
	handler  *handler.Handler
	listener net.Listener
	// confirmer is nil on the in-process queue.
	confirmer *outbox.Confirmer
	// Each stage runs until all the stages before it have stopped.
	intake, workers, core []part
}

// part is anything long-running. It returns once ctx is cancelled and its current work is finished.
type part func(ctx context.Context) error

// Extensions are a program's own parts. It has the fields of app.Extensions.
type Extensions struct {
	Listeners []consumer.Listener
	Channels  []channel.Channel
	Wrap      func(api http.Handler) http.Handler
}

type options struct {
	wrap      func(http.Handler) http.Handler
	listeners []consumer.Listener
	channels  []channel.Channel
	decorate  func(*consumer.Listener)
	source    func(broker.Transport) broker.Transport
}

// Option changes what an App runs.
type Option func(*options)

// With adds a program's own parts.
func With(e Extensions) Option {
	return func(o *options) {
		o.listeners, o.channels = append(o.listeners, e.Listeners...), append(o.channels, e.Channels...)
		if e.Wrap != nil {
			o.wrap = e.Wrap
		}
	}
}

// WithEachListener lets decorate change every listener before it is registered.
func WithEachListener(decorate func(listener *consumer.Listener)) Option {
	return func(o *options) { o.decorate = decorate }
}

// WithSource has the listeners read from what wrap makes of the transport.
func WithSource(wrap func(transport broker.Transport) broker.Transport) Option {
	return func(o *options) { o.source = wrap }
}

// New prepares an App, which takes no port. It refuses settings under which it could not keep its guarantees.
func New(ctx context.Context, cfg configs.Config, logger *slog.Logger, opts ...Option) (*App, error) {
	if err := cfg.Validate(); err != nil {
		return nil, err
	}
	if err := cfg.EnsureSecrets(); err != nil {
		return nil, err
	}
	stack, err := Open(ctx, cfg, logger, opts...)
	if err != nil {
		return nil, err
	}
	a := &App{Stack: stack}
	if err := a.assemble(ctx); err != nil {
		return nil, errors.Join(err, stack.Close())
	}
	return a, nil
}

func (a *App) assemble(ctx context.Context) (err error) {
	cfg := a.Config
	if err := errors.Join(a.checkTransport(ctx), a.checkOwner(ctx)); forbidsRunning(err) {
		return err
	}
	operator := a.Operator()
	a.Metrics.Registry.MustRegister(operator.Gauges())
	a.Metrics.Registry.MustRegister(a.cacheMetrics()...)
	a.handler = handler.New(handler.Options{
		Forum: a.Forum, Inbox: a.Inbox, Upkeep: a.Upkeep, Catalog: a.Catalog,
		Operator: operator, Metrics: a.Metrics, Logger: a.Logger, Ready: a.Store.Ready, API: cfg.Role != configs.RoleWorker,
		JWTSecrets: cfg.JWTSecret, ServiceKeys: cfg.ServiceKey, MetricsKey: cfg.MetricsKey,
		CORSOrigins: cfg.CORSOrigins, PublicReads: cfg.PublicReads, WriteRate: cfg.WriteRate, WriteBurst: cfg.WriteBurst,
		MaxConnections: cfg.MaxConnections,
	})
	a.intake = []part{a.serveAPI}
	a.core = []part{a.Forum.Run, a.Inbox.Run, a.Bus.Run}
	a.workers = []part{a.prepareTransport}
	if cfg.PprofAddr != "" {
		a.core = append(a.core, a.serveProfiles)
	}
	runner := jobs.New(a.Store, a.Bus, a.Metrics, a.Logger)
	if a.Relayed() {
		if err := a.assembleRelay(runner); err != nil {
			return err
		}
	}
	if cfg.Role != configs.RoleAPI {
		if err := a.assembleWorker(runner); err != nil {
			return err
		}
	}
	return nil
}

// assembleRelay is for every role. All stand by for the relay, so events flow while any process lives.
func (a *App) assembleRelay(runner *jobs.Runner) error {
	a.confirmer = outbox.NewConfirmer(a.Outbox)
	relay, err := outbox.NewRelay(outbox.RelayOptions{
		Outbox: a.Outbox, Confirmer: a.confirmer, Remote: a.Transport, Jobs: runner, Metrics: a.Metrics,
		InboxGroup: inbox.Group, InboxTopics: a.inboxTopics(), OtherTopics: a.otherTopics(),
	})
	if err != nil {
		return err
	}
	a.workers = append(a.workers, relay.Run, a.watchOwner)
	a.core = append(a.core, a.confirmer.Run)
	return nil
}

// Handler returns the HTTP API.
func (a *App) Handler() *handler.Handler { return a.handler }

// Run serves until ctx is cancelled or a part fails. It then stops in order: it takes nothing new,
// answers the requests that it has accepted, finishes and acknowledges its batches, and closes the Stack.
func (a *App) Run(ctx context.Context) error {
	a.Logger.Info("tidings is running", "url", a.URL(), "role", a.Config.Role, "transport", a.Config.Transport, "version", Version())
	a.Logger.Debug("settings in use", "settings", a.Config)
	ctx, stop := context.WithCancel(ctx)
	defer stop()

	stages := [][]part{a.intake, a.workers, a.core}
	groups, cancels := make([]errgroup.Group, len(stages)), make([]context.CancelFunc, len(stages))
	for i, parts := range stages {
		stageCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
		cancels[i] = cancel
		for _, run := range parts {
			groups[i].Go(func() error {
				err := run(stageCtx)
				if err != nil {
					stop()
				}
				return err
			})
		}
	}

	<-ctx.Done()
	var err error
	for i := range stages {
		cancels[i]()
		err = errors.Join(err, groups[i].Wait())
	}
	a.Logger.Info("tidings has stopped")
	return errors.Join(err, a.Close())
}
