//go:build integration

package wiring_test

import (
	"bytes"
	"net"
	"os/exec"
	"slices"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/internal/testenv"
	"tidings/internal/testenv/servers"
)

// mysqlTool runs one of MySQL's clients on the DSN's database.
func mysqlTool(t *testing.T, dsn string, input []byte, tool string, args ...string) []byte {
	t.Helper()
	cfg, err := mysql.ParseDSN(dsn)
	require.NoError(t, err)
	host, port, err := net.SplitHostPort(cfg.Addr)
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), servers.Bin(t, tool),
		slices.Concat([]string{"--no-defaults", "-h", host, "-P", port, "-u", cfg.User}, args, []string{cfg.DBName})...)
	cmd.Env = append(cmd.Environ(), "MYSQL_PWD="+cfg.Passwd)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), t.Output()
	output, err := cmd.Output()
	require.NoError(t, err)
	return output
}

func TestBackupAndRestoreOnMySQLAndKafka(t *testing.T) {
	cfg := testenv.Config(t)
	require.Equal(t, configs.TransportKafka, cfg.Transport, "export the servers of `scripts/services env`")
	survivesRestore(t, cfg, func() configs.Config {
		dump := mysqlTool(t, cfg.MySQLDSN, nil, "mysqldump", "--single-transaction", "--hex-blob", "--no-tablespaces", "--set-gtid-purged=OFF")
		restored := cfg
		restored.MySQLDSN = testenv.MySQLDSN(t)
		mysqlTool(t, restored.MySQLDSN, dump, "mysql")
		return restored
	})
}
