package store

import (
	"database/sql"
	"net/url"
	"testing"

	gormsqlite "github.com/libtnb/sqlite"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASQLiteURLNamesNoHost(t *testing.T) {
	for path, want := range map[string]string{
		"/var/lib/tidings.db":       "file:///var/lib/tidings.db",
		"C:/My Data/tidings.db":     "file:///C:/My%20Data/tidings.db",
		"//server/share/tidings.db": "file:////server/share/tidings.db",
		"//?/C:/tidings.db":         "file:////%3F/C:/tidings.db",
		"C:/a#b%41/tidings.db":      "file:///C:/a%23b%2541/tidings.db",
	} {
		got := sqliteURL(path, url.Values{"mode": {"memory"}})
		assert.Equal(t, want+"?mode=memory", got)

		// SQLite parses the URL in the same way on every system, and in this mode opens no file.
		db, err := sql.Open(gormsqlite.DriverName, got)
		require.NoError(t, err)
		assert.NoError(t, db.PingContext(t.Context()), path)
		require.NoError(t, db.Close())
	}
}

func TestSQLiteIsNotReadyWhileAnotherProcessHoldsTheWriteLock(t *testing.T) {
	opts := Options{DataDir: t.TempDir()}
	server, other := migrated(t, opts), connect(t, opts)
	require.NoError(t, server.Ready(t.Context()))
	within(t, other.Act, func(tx *Tx) {
		tx.Head()
		assert.ErrorContains(t, server.Ready(t.Context()), "write lock")
	})
	assert.NoError(t, server.Ready(t.Context()))

	var millis int
	require.NoError(t, server.writer.QueryRowContext(t.Context(), "PRAGMA busy_timeout").Scan(&millis))
	assert.Equal(t, 10_000, millis, "writes wait as long as before")
}
