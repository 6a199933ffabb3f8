package servers

import (
	"context"
	"database/sql"
	"os/user"
	"slices"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"
)

// MySQLServer is a private MySQL with the default durability.
type MySQLServer struct {
	*Process

	// DSN names an empty database, "tidings", as root with no password.
	DSN string
}

// MySQL starts a MySQL server, with args as further options of mysqld.
func MySQL(t testing.TB, args ...string) *MySQLServer {
	t.Helper()
	options := []string{"--innodb-redo-log-capacity=32M", "--performance-schema=OFF", "--loose-mysqlx=OFF"}
	return startMySQL(t, "mysqld", true, options, args)
}

// MySQL57 starts MySQL 5.7, which Tidings does not support.
func MySQL57(t testing.TB) *MySQLServer {
	t.Helper()
	return startMySQL(t, "mysqld-5.7", true, []string{"--innodb-log-file-size=4M", "--performance-schema=OFF"}, nil)
}

// MariaDB starts MariaDB, which Tidings does not support. Without accounts it needs no set-up.
func MariaDB(t testing.TB) *MySQLServer {
	t.Helper()
	return startMySQL(t, "mariadbd", false, []string{"--innodb-log-file-size=4M", "--skip-grant-tables"}, nil)
}

// startMySQL passes options to both the set-up and the server, and args to the server alone.
func startMySQL(t testing.TB, program string, needsSetup bool, options, args []string) *MySQLServer {
	t.Helper()
	me, err := user.Current()
	require.NoError(t, err)

	p := newProcess(t)
	mysqld := slices.Concat([]string{Bin(t, program), "--no-defaults", "--user=" + me.Username, "--datadir=" + p.dataDir()}, options)
	if needsSetup {
		p.setup = slices.Concat(mysqld, []string{"--initialize-insecure"})
	}
	p.command = slices.Concat(mysqld, []string{
		"--bind-address=127.0.0.1", "--port=" + p.port(), "--secure-file-priv=" + p.dir,
		"--socket=mysql.sock", // Relative, since a socket's path is limited to 107 bytes.
	}, args)

	root := mysql.NewConfig()
	root.User, root.Net, root.Addr = "root", "tcp", p.Addr
	connector, err := mysql.NewConnector(root)
	require.NoError(t, err)
	p.probe = func(ctx context.Context) error {
		db := sql.OpenDB(connector)
		defer db.Close()
		_, err := db.ExecContext(ctx, "CREATE DATABASE IF NOT EXISTS tidings")
		return err
	}
	p.Start()
	return &MySQLServer{Process: p, DSN: "root@tcp(" + p.Addr + ")/tidings"}
}
