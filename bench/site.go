package bench

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/libtnb/sqlite"

	"tidings/bench/direct"
	"tidings/bench/load"
	"tidings/bench/server"
	"tidings/configs"
	"tidings/event"
	"tidings/internal/purge"
	"tidings/internal/store"
)

// design is what is measured.
type design struct {
	name string
	// listeners above 0 makes it the baseline.
	listeners int
	sqlite    bool
	// redis makes Redis Streams the transport, in place of Kafka.
	redis bool
	// binary, if set, is another Tidings, which is run as `serve`.
	binary string
	// secondAPI adds a process in the api role, which takes half of the connections.
	secondAPI bool
}

var (
	tidings       = design{name: "tidings"}
	tidingsSQLite = design{name: "tidings-sqlite", sqlite: true}
	tidingsRedis  = design{name: "tidings-redis", redis: true}
	tidingsTwoAPI = design{name: "tidings-two-api", secondAPI: true}
	baseline      = design{name: "baseline", listeners: 3}
	baseline30    = design{name: "baseline-30", listeners: 30}
)

func (d design) isBaseline() bool { return d.listeners > 0 }

// site is one deployment of a design, with a database and a prefix of its own.
type site struct {
	design
	bench *bench
	forum load.Forum
	// spec is what start runs. A scenario may change it until then.
	spec server.Spec
	db   *sql.DB
	// servers begins with the one that stores notifications.
	servers []*server.Process
	undo    []func(ctx context.Context) error
}

// onSite gives measure a seeded site whose servers are yet to be started, and then removes it.
func (b *bench) onSite(ctx context.Context, d design, forum load.Forum, measure func(s *site) (figures, error)) (_ figures, err error) {
	s := &site{design: d, bench: b, forum: forum}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Minute)
		defer cancel()
		for _, undo := range slices.Backward(s.undo) {
			err = errors.Join(err, undo(ctx))
		}
		if err != nil {
			err = fmt.Errorf("%s: %w", d.name, err)
		}
	}()
	for _, step := range []func(context.Context) error{s.claim, s.createSchema, s.seed} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return measure(s)
}

// later runs undo when the site is removed, before whatever was registered earlier.
func (s *site) later(undo func() error) {
	s.undo = append(s.undo, func(context.Context) error { return undo() })
}

// claim takes a database and a prefix. Every other setting keeps its default.
func (s *site) claim(ctx context.Context) (err error) {
	s.spec = server.Spec{Config: configs.Default(), Listeners: s.listeners}
	cfg, on := &s.spec.Config, s.bench.services
	cfg.HTTPAddr, cfg.JWTSecret, cfg.ServiceKey = "127.0.0.1:0", []string{s.bench.jwtSecret}, []string{newSecret()}
	if s.sqlite {
		if cfg.DataDir, err = os.MkdirTemp("", "tidings-bench"); err != nil {
			return err
		}
		s.later(func() error { return os.RemoveAll(cfg.DataDir) })
		s.db, err = sql.Open(sqlite.DriverName, filepath.Join(cfg.DataDir, store.SQLiteFile))
		return err
	}

	database := on.mysql.Clone()
	database.DBName = ""
	admin, err := sql.Open("mysql", database.FormatDSN())
	if err != nil {
		return err
	}
	s.later(admin.Close)
	database.DBName = "bench" + strings.ToLower(rand.Text()[:12])
	if _, err := admin.ExecContext(ctx, "CREATE DATABASE "+database.DBName+" CHARSET utf8mb4 COLLATE utf8mb4_0900_bin"); err != nil {
		return fmt.Errorf("create a database: %w", err)
	}
	cfg.MySQLDSN, cfg.Prefix = database.FormatDSN(), database.DBName+"-"
	cfg.Transport, cfg.Kafka.Brokers, cfg.RedisURL = configs.TransportKafka, on.brokers, on.redisURL
	if s.redis {
		cfg.Transport, cfg.Kafka.Brokers = configs.TransportRedis, nil
	}
	s.undo = append(s.undo, func(ctx context.Context) error {
		_, err := admin.ExecContext(ctx, "DROP DATABASE "+database.DBName)
		return errors.Join(err, purge.Kafka(ctx, on.brokers[0], cfg.Prefix), purge.Redis(ctx, on.redisURL, cfg.Prefix))
	})
	s.db, err = store.OpenMySQLPool(cfg.MySQLDSN, 2, false)
	return err
}

func (s *site) createSchema(ctx context.Context) error {
	s.later(s.db.Close)
	if s.isBaseline() {
		_, err := s.db.ExecContext(ctx, direct.Schema)
		return err
	}
	if s.binary != "" {
		if out, err := s.command(ctx, s.binary, "migrate").CombinedOutput(); err != nil {
			return fmt.Errorf("%s migrate: %w: %s", s.binary, err, out)
		}
		return nil
	}
	cfg := s.spec.Config
	db, err := store.Open(ctx, store.Options{MySQLDSN: cfg.MySQLDSN, DataDir: cfg.DataDir, Pool: cfg.MySQLPool})
	if err != nil {
		return err
	}
	_, err = db.Migrate(ctx)
	return errors.Join(err, db.Close())
}

// start creates the topics and runs the servers. The baseline listens for likes and the other topics given.
func (s *site) start(ctx context.Context, label string, otherTopics ...string) error {
	if err := s.createTopics(ctx, append(otherTopics, event.Like)...); err != nil {
		return err
	}
	if s.binary == "" {
		return s.launch(ctx, label)
	}
	addr, pid, err := s.serve(ctx, s.binary)
	s.servers = append(s.servers, &server.Process{Addr: addr, PID: pid})
	return err
}

// profileFile returns "" without --profile.
func (s *site) profileFile(label string) string {
	if s.bench.profiles == "" {
		return ""
	}
	return filepath.Join(s.bench.profiles, label+"."+s.name+".pprof")
}

// profileAs ends the first server's profile, if there is one, and begins another.
func (s *site) profileAs(label string) error {
	if s.binary != "" {
		return nil
	}
	return s.servers[0].Profile(s.profileFile(label))
}

// launch runs the servers. With --profile, the first is profiled under the label.
func (s *site) launch(ctx context.Context, label string) error {
	specs := []server.Spec{s.spec}
	specs[0].Profile = s.profileFile(label)
	if s.secondAPI {
		specs = append(specs, s.spec)
		specs[1].Config.Role = configs.RoleAPI
	}
	for _, spec := range specs {
		process, err := server.Start(ctx, spec)
		if err != nil {
			return err
		}
		s.servers = append(s.servers, process)
		s.later(process.Stop)
	}
	return nil
}

// dial connects a generator to the servers.
func (s *site) dial(ctx context.Context, connections int, plan []load.Action) (*load.Generator, error) {
	tokens, err := s.bench.tokensFor(plan)
	if err != nil {
		return nil, err
	}
	var addrs []string
	for _, process := range s.servers {
		addrs = append(addrs, process.Addr)
	}
	generator, err := load.Dial(ctx, addrs, connections, tokens, plan)
	if err != nil {
		return nil, err
	}
	s.later(generator.Close)
	return generator, nil
}

// warmUp connects a generator and sends the start of the plan, until all of that is stored.
func (s *site) warmUp(ctx context.Context, connections, limit int, plan []load.Action) (*load.Generator, error) {
	generator, err := s.dial(ctx, connections, plan)
	if err != nil {
		return nil, err
	}
	// One action goes first and alone, so that the listeners have joined before the rest are sent.
	for _, limit := range []int{1, limit} {
		if _, err := generator.Saturate(ctx, s.bench.duration/6, limit); err != nil {
			return nil, err
		}
		if _, err := s.servers[0].Await(len(generator.Sent())); err != nil {
			return nil, err
		}
	}
	return generator, s.servers[0].Begin()
}

func newSecret() string { return rand.Text() + rand.Text() }
