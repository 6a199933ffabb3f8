package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/go-sql-driver/mysql"
	gormmysql "gorm.io/driver/mysql"
	"gorm.io/gorm"
)

func (s *Store) openMySQL(opts Options) (gorm.Dialector, error) {
	var err error
	s.dialect = mysqlDialect{}
	if s.reader, err = OpenMySQLPool(opts.MySQLDSN, opts.Pool, false); err != nil {
		return nil, err
	}
	if s.writer, err = OpenMySQLPool(opts.MySQLDSN, opts.Pool, true); err != nil {
		return nil, errors.Join(err, s.reader.Close())
	}
	return gormmysql.New(gormmysql.Config{Conn: s.reader, SkipInitializeWithVersion: true}), nil
}

// OpenMySQLPool opens a pool with the driver and session settings that Tidings relies on, whatever
// the DSN and the server's defaults say.
func OpenMySQLPool(dsn string, size int, writing bool) (*sql.DB, error) {
	cfg, err := mysql.ParseDSN(dsn)
	if err != nil {
		// The driver's message can quote a part of the password.
		return nil, errors.New("the MySQL DSN is not of the form user:password@tcp(host:3306)/database")
	}
	if err := cfg.Apply(mysql.Charset("utf8mb4", "utf8mb4_0900_bin")); err != nil {
		return nil, fmt.Errorf("set the MySQL character set: %w", err)
	}
	cfg.InterpolateParams, cfg.MultiStatements, cfg.ClientFoundRows = true, true, false
	cfg.Logger = &mysql.NopLogger{} // Every failure also reaches us as an error.
	for timeout, fallback := range map[*time.Duration]time.Duration{
		&cfg.Timeout: 5 * time.Second, &cfg.ReadTimeout: 30 * time.Second, &cfg.WriteTimeout: 30 * time.Second,
	} {
		if *timeout == 0 {
			*timeout = fallback
		}
	}
	session := map[string]string{
		"autocommit":            "1",
		"time_zone":             "'+00:00'",
		"sql_mode":              "'TRADITIONAL'",
		"transaction_isolation": "'REPEATABLE-READ'",
		// Past this limit, a long list of keys would become a table scan.
		"range_optimizer_max_mem_size": "0",
	}
	idle := 5 * time.Minute
	if writing {
		// A frozen or cut-off process must not hold its locks for long: the server drops a writer
		// that is silent for 8 s, and the pool lets go of idle ones before that.
		maps.Copy(session, map[string]string{
			"transaction_isolation":    "'READ-COMMITTED'",
			"innodb_lock_wait_timeout": "10",
			"wait_timeout":             "8",
			"net_read_timeout":         "8",
			"net_write_timeout":        "8",
		})
		idle = 5 * time.Second
	}
	if cfg.Params == nil {
		cfg.Params = map[string]string{}
	}
	maps.Copy(cfg.Params, session)
	connector, err := mysql.NewConnector(cfg)
	if err != nil {
		return nil, fmt.Errorf("use the MySQL DSN: %w", err)
	}
	db := sql.OpenDB(connector)
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	db.SetConnMaxIdleTime(idle)
	return db, nil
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
	const duplicateKey, lockTimeout, deadlock = 1062, 1205, 1213
	e, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && (e.Number == duplicateKey || e.Number == lockTimeout || e.Number == deadlock)
}

func (mysqlDialect) badData(err error) bool {
	const dataException, syntax, badString = "22", 1064, 1366
	e, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && (string(e.SQLState[:2]) == dataException || e.Number == syntax || e.Number == badString)
}

// migrating holds a named lock, which the server frees if this process dies. It uses the reading
// pool, whose connections may idle for as long as a migration takes.
func (mysqlDialect) migrating(ctx context.Context, s *Store, migrate func(db *sql.DB) error) error {
	const lockName = "CONCAT('tidings:', LEFT(SHA2(DATABASE(), 256), 40))"
	conn, err := s.reader.Conn(ctx)
	if err != nil {
		return err
	}
	defer discard(conn) // Ending the session frees the lock.
	for locked := false; !locked; {
		if err := conn.QueryRowContext(ctx, "SELECT GET_LOCK("+lockName+", 5)").Scan(&locked); err != nil {
			return err
		}
	}
	return migrate(s.reader)
}
