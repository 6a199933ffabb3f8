// Package testenv gives each test a place of its own on the servers that `scripts/services env`
// exports. With nothing exported, the same tests run on SQLite and the in-process queue.
package testenv

import (
	"context"
	"crypto/rand"
	"database/sql"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/internal/purge"
)

// timeout bounds each set-up and clean-up, so that a hung server fails a test and does not hang it.
const timeout = 2 * time.Minute

// Config returns valid settings that share nothing with any other test: on the exported servers
// where there are any, and otherwise on SQLite and the in-process queue.
func Config(t testing.TB) configs.Config {
	t.Helper()
	cfg := configs.Default()
	cfg.HTTPAddr = "127.0.0.1:0"
	cfg.DataDir = t.TempDir()
	cfg.MySQLDSN = MySQLDSN(t)
	cfg.RedisURL = RedisURL()
	cfg.Prefix = Prefix(t)
	cfg.JWTSecret = []string{rand.Text() + rand.Text()}
	cfg.ServiceKey = []string{rand.Text() + rand.Text()}
	if cfg.Kafka.Brokers = KafkaBrokers(); len(cfg.Kafka.Brokers) > 0 {
		cfg.Transport = configs.TransportKafka
	}
	return cfg
}

// KafkaBrokers returns the exported brokers, or nil.
func KafkaBrokers() []string {
	return strings.FieldsFunc(os.Getenv("TIDINGS_KAFKA_BROKERS"), func(r rune) bool { return r == ',' || r == ' ' })
}

// RedisURL returns the exported Redis, or "".
func RedisURL() string {
	return os.Getenv("TIDINGS_REDIS_URL")
}

// Prefix returns a prefix that no other test has. When the test ends, the topics, groups and keys
// that start with it are deleted from the exported servers.
func Prefix(t testing.TB) string {
	t.Helper()
	prefix := uniqueName() + "-"
	if brokers := KafkaBrokers(); len(brokers) > 0 {
		cleanUp(t, func(ctx context.Context) error { return purge.Kafka(ctx, brokers[0], prefix) })
	}
	if url := RedisURL(); url != "" {
		cleanUp(t, func(ctx context.Context) error { return purge.Redis(ctx, url, prefix) })
	}
	return prefix
}

// MySQLDSN returns an empty database on the exported MySQL, which is dropped when the test ends.
// It returns "" if none is exported.
func MySQLDSN(t testing.TB) string {
	t.Helper()
	server := os.Getenv("TIDINGS_MYSQL_DSN")
	if server == "" {
		return ""
	}
	dsn, err := mysql.ParseDSN(server)
	require.NoError(t, err, "TIDINGS_MYSQL_DSN")
	dsn.DBName = uniqueName()

	ctx, cancel := context.WithTimeout(t.Context(), timeout)
	defer cancel()
	require.NoError(t, execMySQL(ctx, server, "CREATE DATABASE "+dsn.DBName), "is `scripts/services up`?")
	cleanUp(t, func(ctx context.Context) error { return execMySQL(ctx, server, "DROP DATABASE "+dsn.DBName) })
	return dsn.FormatDSN()
}

func execMySQL(ctx context.Context, dsn, statement string) error {
	db, err := sql.Open("mysql", dsn)
	if err != nil {
		return err
	}
	defer db.Close()
	_, err = db.ExecContext(ctx, statement)
	return err
}

func uniqueName() string {
	return "test" + strings.ToLower(rand.Text()[:12])
}

func cleanUp(t testing.TB, remove func(context.Context) error) {
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), timeout)
		defer cancel()
		if err := remove(ctx); err != nil {
			t.Errorf("cleaning up: %v", err)
		}
	})
}
