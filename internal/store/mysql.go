package store

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	gormmysql "gorm.io/driver/mysql"
	"gorm.io/gorm"
)

// A process that is frozen or cut off must not hold up the others for more than 8 s. Each of its
// transactions holds its locks until the server drops it for silence, and one that is waiting for a lock
// when the process stops would begin that silence only once it has the lock. So waits are short. The
// server ends one within two seconds, which takes the process's transactions out of every queue long
// before a lock that it holds comes free. Store.Write runs a live process's transaction again.
const (
	lockWaitSeconds = "1"
	silenceSeconds  = "6"
	// writerIdleTime makes the pool close an idle connection before the server does.
	writerIdleTime = 4 * time.Second
	readerIdleTime = 5 * time.Minute
)

func (s *Store) openMySQL(ctx context.Context, opts Options) (gorm.Dialector, error) {
	cfg, err := parseDSN(opts.MySQLDSN)
	if err != nil {
		return nil, err
	}
	primary, err := findPrimary(ctx, cfg)
	if err != nil {
		return nil, fmt.Errorf("open the mysql database: %w", err)
	}
	s.dialect = mysqlDialect{}
	s.reader = newPool(primary.connector(withSession(cfg, false)), opts.Pool, false)
	s.writer = newPool(primary.connector(withSession(cfg, true)), opts.Pool, true)
	s.openMigrator = func() *sql.DB {
		unhurried := withSession(cfg, false)
		unhurried.ReadTimeout = 0 // Altering a large table takes minutes.
		return newPool(primary.connector(unhurried), 2, false)
	}
	s.stopWatching = primary.watch(context.WithoutCancel(ctx), s.reader)
	s.ready = func(ctx context.Context) error {
		// Either pool may be unable to connect while the other still has a connection.
		if err := primary.check(ctx, s.reader); err != nil {
			return err
		}
		return primary.check(ctx, s.writer)
	}
	return gormmysql.New(gormmysql.Config{Conn: s.reader, SkipInitializeWithVersion: true}), nil
}

// OpenMySQLPool opens a pool with the same driver and session settings as a Store's. It does not
// follow a failover.
func OpenMySQLPool(dsn string, size int, writing bool) (*sql.DB, error) {
	cfg, err := parseDSN(dsn)
	if err != nil {
		return nil, err
	}
	connector, err := mysql.NewConnector(withSession(cfg, writing))
	if err != nil {
		return nil, fmt.Errorf("use the MySQL DSN: %w", err)
	}
	return newPool(connector, size, writing), nil
}

// parseDSN applies the driver settings that Tidings relies on, whatever the DSN says. They work on any
// server, even one that Tidings is going to refuse.
func parseDSN(dsn string) (*mysql.Config, error) {
	cfg, err := mysql.ParseDSN(dsn)
	if err != nil {
		// The driver's message can quote a part of the password.
		return nil, errors.New("the MySQL DSN is not of the form user:password@tcp(host:3306)/database")
	}
	if err := cfg.Apply(mysql.Charset("utf8mb4", "")); err != nil {
		return nil, fmt.Errorf("set the MySQL character set: %w", err)
	}
	cfg.InterpolateParams = true
	cfg.MultiStatements = true
	cfg.ClientFoundRows = false
	cfg.Logger = &mysql.NopLogger{} // Every failure also reaches us as an error.
	cfg.Timeout = cmp.Or(cfg.Timeout, 5*time.Second)
	cfg.ReadTimeout = cmp.Or(cfg.ReadTimeout, 30*time.Second)
	cfg.WriteTimeout = cmp.Or(cfg.WriteTimeout, 30*time.Second)
	return cfg, nil
}

// withSession returns a copy of cfg with the session settings that Tidings relies on, whatever the
// DSN and the server's defaults say.
func withSession(cfg *mysql.Config, writing bool) *mysql.Config {
	cfg = cfg.Clone()
	cfg.Collation = "utf8mb4_0900_bin"
	// Zero makes the driver ask the server for its limit. It then sends a value unescaped, as a
	// parameter, if the escaped statement would be too long.
	cfg.MaxAllowedPacket = 0
	if cfg.Params == nil {
		cfg.Params = map[string]string{}
	}
	maps.Copy(cfg.Params, map[string]string{
		"autocommit":            "1",
		"time_zone":             "'+00:00'",
		"sql_mode":              "'TRADITIONAL'",
		"transaction_isolation": "'REPEATABLE-READ'",
		// Past this limit, a long list of keys would become a table scan.
		"range_optimizer_max_mem_size": "0",
	})
	if writing {
		maps.Copy(cfg.Params, map[string]string{
			"transaction_isolation":    "'READ-COMMITTED'",
			"innodb_lock_wait_timeout": lockWaitSeconds,
			"wait_timeout":             silenceSeconds,
			"net_read_timeout":         silenceSeconds,
			"net_write_timeout":        silenceSeconds,
		})
	}
	return cfg
}

func newPool(connector driver.Connector, size int, writing bool) *sql.DB {
	db := sql.OpenDB(connector)
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	if writing {
		db.SetConnMaxIdleTime(writerIdleTime)
	} else {
		db.SetConnMaxIdleTime(readerIdleTime)
	}
	return db
}

type mysqlDialect struct{}

func (mysqlDialect) name() string                     { return "mysql" }
func (mysqlDialect) beginWrite() string               { return "BEGIN" }
func (mysqlDialect) pipelines() bool                  { return true }
func (mysqlDialect) locking(strength string) string   { return " FOR " + strength }
func (mysqlDialect) using(index string) string        { return " FORCE INDEX (" + index + ")" }
func (mysqlDialect) tuples(list string, _ int) string { return "(" + list + ")" }

func (mysqlDialect) upsert(assignments string) string {
	return " AS excluded ON DUPLICATE KEY UPDATE " + assignments
}

// INSERT IGNORE would also turn bad data into warnings.
func (mysqlDialect) orSkip(column string) string {
	return " ON DUPLICATE KEY UPDATE " + column + " = " + column
}

func (mysqlDialect) lostRace(err error) bool {
	const duplicateKey, deadlock = 1062, 1213
	e, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && (e.Number == duplicateKey || e.Number == deadlock)
}

func (mysqlDialect) lockTimedOut(err error) bool {
	const lockWaitTimeout = 1205
	e, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && e.Number == lockWaitTimeout
}

func (mysqlDialect) badData(err error) bool {
	const dataException, syntax, badString = "22", 1064, 1366
	e, ok := errors.AsType[*mysql.MySQLError](err)
	if !ok {
		return errors.Is(err, mysql.ErrPktTooLarge)
	}
	// A value that is too long has only the number of an unknown error, so the message must tell.
	tooLong := strings.Contains(e.Message, "max_allowed_packet")
	return tooLong || string(e.SQLState[:2]) == dataException || e.Number == syntax || e.Number == badString
}

// migrating holds a named lock, which the server frees if this process dies. It has a pool of its
// own, whose connections may idle, or wait for an answer, for as long as a migration takes.
func (mysqlDialect) migrating(ctx context.Context, s *Store, migrate func(db *sql.DB) error) error {
	const lockName = "CONCAT('tidings:', LEFT(SHA2(DATABASE(), 256), 40))"
	db := s.openMigrator()
	defer db.Close()
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer discard(conn) // Ending the session frees the lock.
	for locked := false; !locked; {
		if err := conn.QueryRowContext(ctx, "SELECT GET_LOCK("+lockName+", 5)").Scan(&locked); err != nil {
			return err
		}
	}
	return migrate(db)
}

func (mysqlDialect) serverID() string { return "@@server_uuid" }
