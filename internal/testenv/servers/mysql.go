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
	me, err := user.Current()
	require.NoError(t, err)

	p := newProcess(t)
	mysqld := []string{
		Bin(t, "mysqld"), "--no-defaults", "--user=" + me.Username, "--datadir=" + p.dataDir(),
		"--innodb-redo-log-capacity=32M", "--performance-schema=OFF",
	}
	p.setup = slices.Concat(mysqld, []string{"--initialize-insecure"})
	p.command = slices.Concat(mysqld, []string{
		"--bind-address=127.0.0.1", "--port=" + p.port(), "--mysqlx=OFF", "--secure-file-priv=NULL",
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
