//go:build integration && linux

package faults

import (
	"crypto/rand"
	"database/sql"
	"fmt"
	mathrand "math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/internal/outbox"
	"tidings/internal/testenv"
	"tidings/internal/testenv/servers"
)

// site is one deployment of Tidings: its settings, its processes, and the servers that are its own.
type site struct {
	t      *testing.T
	cfg    configs.Config
	random *mathrand.Rand

	mysql *servers.MySQLServer
	redis *servers.RedisServer
	kafka *servers.KafkaCluster
	// db reaches MySQL directly, whatever is done to the links.
	db *sql.DB

	mysqlLink, redisLink link
	links                []link

	apis, workers []*node
	// urls are where clients reach the apis.
	urls []string
}

// newSite returns a site on SQLite and the in-process queue, with no processes yet.
func newSite(t *testing.T) *site {
	cfg := configs.Default()
	cfg.DataDir, cfg.JWTSecret, cfg.ServiceKey = t.TempDir(), []string{rand.Text() + rand.Text()}, []string{rand.Text() + rand.Text()}
	return &site{t: t, cfg: cfg, random: mathrand.New(mathrand.NewPCG(*seed, 0))}
}

// sharedSite returns a site on the exported servers, for a test that harms only Tidings itself.
func sharedSite(t *testing.T) *site {
	s := newSite(t)
	s.cfg = testenv.Config(t)
	require.True(t, s.cfg.MySQLDSN != "" && s.cfg.RedisURL != "" && s.cfg.Transport == configs.TransportKafka,
		`run scripts/services up && eval "$(scripts/services env)"`)
	s.cfg.MySQLPool = 6
	return s.connect(s.cfg.MySQLDSN)
}

func (s *site) connect(dsn string) *site {
	var err error
	s.db, err = sql.Open("mysql", dsn)
	require.NoError(s.t, err)
	s.db.SetMaxIdleConns(0)
	s.t.Cleanup(func() { require.NoError(s.t, s.db.Close()) })
	return s
}

func (s *site) link(upstream string) link {
	s.links = append(s.links, newLink(s.t, upstream))
	return s.links[len(s.links)-1]
}

func (s *site) withMySQL() *site {
	s.mysql = servers.MySQL(s.t, "--max-connections=500", "--innodb-buffer-pool-size=512M", "--innodb-redo-log-capacity=128M")
	s.mysqlLink = s.link(s.mysql.Addr)
	s.cfg.MySQLDSN = strings.Replace(s.mysql.DSN, s.mysql.Addr, s.mysqlLink.Listen, 1)
	return s.connect(s.mysql.DSN)
}

func (s *site) withRedis(args ...string) *site {
	s.redis = servers.Redis(s.t, args...)
	s.redisLink = s.link(s.redis.Addr)
	s.cfg.RedisURL = "redis://" + s.redisLink.Listen
	return s
}

func (s *site) withRedisTransport() *site {
	s.cfg.Transport = configs.TransportRedis
	return s.withRedis("--appendfsync", "always")
}

func (s *site) withKafka(brokers int) *site {
	s.kafka = servers.Kafka(s.t, servers.KafkaOptions{Brokers: brokers, Front: func(addr string) string { return s.link(addr).Listen }})
	s.cfg.Transport, s.cfg.Kafka.Brokers = configs.TransportKafka, s.kafka.Addrs
	return s
}

// node returns a process with the site's settings and some more, which is not started.
func (s *site) node(role string, env ...string) *node {
	cfg := s.cfg
	return newNode(s.t, role, append([]string{
		"TIDINGS_DATA_DIR=" + cfg.DataDir, "TIDINGS_MYSQL_DSN=" + cfg.MySQLDSN, "TIDINGS_REDIS_URL=" + cfg.RedisURL,
		"TIDINGS_KAFKA_BROKERS=" + strings.Join(cfg.Kafka.Brokers, ","), "TIDINGS_TRANSPORT=" + cfg.Transport, "TIDINGS_PREFIX=" + cfg.Prefix,
		"TIDINGS_JWT_SECRET=" + cfg.JWTSecret[0], "TIDINGS_SERVICE_KEY=" + cfg.ServiceKey[0], "TIDINGS_WRITE_RATE=0",
		fmt.Sprint("TIDINGS_MYSQL_POOL=", cfg.MySQLPool),
	}, env...))
}

// start runs the processes, all at once. With no workers, each api has both roles.
func (s *site) start(apis, workers int, env ...string) *site {
	role := configs.RoleAPI
	if workers == 0 {
		role = configs.RoleAll
	}
	for range apis {
		api := s.node(role, env...)
		s.apis, s.urls = append(s.apis, api), append(s.urls, "http://"+api.addr)
	}
	for range workers {
		s.workers = append(s.workers, s.node(configs.RoleWorker, env...))
	}
	each(s.nodes(), (*node).launch)
	each(s.nodes(), (*node).start)
	return s
}

// withClientLinks puts a link between the clients and each api.
func (s *site) withClientLinks() *site {
	for i, api := range s.apis {
		s.urls[i] = "http://" + s.link(api.addr).Listen
	}
	return s
}

func (s *site) nodes() []*node { return slices.Concat(s.apis, s.workers) }

func each[T any](all []T, do func(T)) {
	for _, one := range all {
		do(one)
	}
}

func pick[T any](random *mathrand.Rand, from []T) T { return from[random.IntN(len(from))] }

// number runs a query on MySQL that gives one.
func (s *site) number(query string, args ...any) (n int64) {
	s.t.Helper()
	require.NoError(s.t, s.db.QueryRowContext(s.t.Context(), query, args...).Scan(&n))
	return n
}

// relay returns the process that holds the relay's lease.
func (s *site) relay() (holder *node) {
	await(s.t, "a holder of the relay's lease", func() bool {
		for _, n := range s.nodes() {
			const holds = "SELECT COUNT(*) FROM cursors WHERE name = ? AND owner LIKE ?"
			if n.cmd != nil && s.number(holds, outbox.RelayGroup, fmt.Sprint(n.cmd.Process.Pid, "-%")) > 0 {
				holder = n
			}
		}
		return holder != nil
	})
	return holder
}

// awaitRelay waits until the broker has all that the outbox has now.
func (s *site) awaitRelay() {
	head := s.number("SELECT position FROM heads")
	await(s.t, "the relay", func() bool {
		return s.number("SELECT position FROM cursors WHERE name = ?", outbox.RelayGroup) >= head
	})
}
