package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	// minVersion is the first to have both row aliases in an upsert and the INDEX optimizer hint.
	minVersion = "8.0.20"
	// minPacket holds the longest statement: rows of up to maxPipelined bytes, and then one more, which
	// may be the dead letter of a 1 MiB record that escaping has doubled.
	minPacket = 4 << 20
)

var errReadOnly = errors.New("the MySQL server is read-only: the DSN must lead to the primary")

// checkVersion refuses MariaDB and an old MySQL.
func checkVersion(ctx context.Context, db *sql.DB) error {
	var version string
	if err := db.QueryRowContext(ctx, "SELECT VERSION()").Scan(&version); err != nil {
		return err
	}
	number, _, _ := strings.Cut(version, "-")
	if strings.Contains(version, "MariaDB") {
		return fmt.Errorf("the server is MariaDB %s, which is not supported: Tidings needs MySQL %s or later", number, minVersion)
	}
	if slices.Compare(parseVersion(number), parseVersion(minVersion)) < 0 {
		return fmt.Errorf("the server is MySQL %s, which is too old: Tidings needs MySQL %s or later", number, minVersion)
	}
	return nil
}

func parseVersion(version string) []int {
	parts := make([]int, 3)
	_, _ = fmt.Sscanf(version, "%d.%d.%d", &parts[0], &parts[1], &parts[2]) // A missing part is 0.
	return parts
}

// serverState is what a server says of itself on one connection.
type serverState struct {
	uuid           string
	readOnly       bool
	logsStatements bool
	maxPacket      int64
}

// readServerState takes the driver's connection, because a new one is checked before its pool has it.
func readServerState(ctx context.Context, conn driver.QueryerContext) (serverState, error) {
	const query = "SELECT @@server_uuid, @@read_only OR @@innodb_read_only, @@log_bin AND @@binlog_format = 'STATEMENT', @@max_allowed_packet"
	rows, err := conn.QueryContext(ctx, query, nil)
	if err != nil {
		return serverState{}, err
	}
	defer rows.Close()
	values := make([]driver.Value, len(rows.Columns()))
	if err := rows.Next(values); err != nil {
		return serverState{}, err
	}
	var (
		uuid                     sql.NullString
		readOnly, logsStatements sql.NullBool
		maxPacket                sql.NullInt64
	)
	err = errors.Join(uuid.Scan(values[0]), readOnly.Scan(values[1]), logsStatements.Scan(values[2]), maxPacket.Scan(values[3]))
	return serverState{uuid: uuid.String, readOnly: readOnly.Bool, logsStatements: logsStatements.Bool, maxPacket: maxPacket.Int64}, err
}

// problem returns why Tidings cannot use the server, or nil.
func (s serverState) problem() error {
	switch {
	case s.readOnly:
		return errReadOnly
	case s.logsStatements:
		return errors.New("the MySQL server has binlog_format=STATEMENT, under which it refuses writes at READ COMMITTED: set it to ROW or MIXED")
	case s.maxPacket < minPacket:
		return fmt.Errorf("the MySQL server has max_allowed_packet=%d, which is too small: set it to %d (4 MiB) or more", s.maxPacket, minPacket)
	}
	return nil
}
