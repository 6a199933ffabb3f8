package app_test

import (
	"database/sql"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/pressly/goose/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/internal/apptest"
	"tidings/internal/store"
	"tidings/internal/testenv"
	"tidings/model"
	"tidings/service/forum"
	"tidings/service/inbox"
)

// storedByVersion1 makes a database of the first schema, with the rows in testdata and those of any
// further statements.
func storedByVersion1(t *testing.T, statements ...string) configs.Config {
	t.Helper()
	cfg := testenv.Config(t)
	dialect, folder := goose.DialectSQLite3, "sqlite"
	open := func() (*sql.DB, error) { return sql.Open("sqlite", filepath.Join(cfg.DataDir, store.SQLiteFile)) }
	if cfg.MySQLDSN != "" {
		dialect, folder = goose.DialectMySQL, "mysql"
		open = func() (*sql.DB, error) { return store.OpenMySQLPool(cfg.MySQLDSN, 2, false) }
	}
	db, err := open()
	require.NoError(t, err)
	defer db.Close()
	migrations, err := goose.NewProvider(dialect, db, os.DirFS("../internal/store/migrations/"+folder))
	require.NoError(t, err)
	_, err = migrations.UpTo(t.Context(), 1)
	require.NoError(t, err)
	rows, err := os.ReadFile("testdata/schema-1.sql")
	require.NoError(t, err)
	for _, statement := range append([]string{string(rows)}, statements...) {
		_, err = db.ExecContext(t.Context(), statement)
		require.NoError(t, err)
	}
	return cfg
}

func TestWhatVersion1StoredOpensWhole(t *testing.T) {
	server := apptest.StartWith(t, storedByVersion1(t))
	for user, want := range map[model.ID][]string{
		1: {"news", "dan, cat and 1 other liked your post “Post 1”", "bob followed you", "bob commented on “Post 1”"},
		2: {"news"},
		3: {"news", "bob mentioned you in “Post 1”"},
		4: {"news", "bob commented on “Post 1”"},
	} {
		var texts []string
		for _, item := range server.Inbox(user) {
			texts = append(texts, item.Text)
		}
		assert.ElementsMatch(t, want, texts, "user %d", user)
	}
	assert.Equal(t, "你好 @cat", apptest.Get[forum.Comment](server.Client, "/comments/1").Content)
	assert.Equal(t, []string{"mods", "staff"}, apptest.Get[forum.User](server.Forum(), "/users/3").Audiences)

	var summary inbox.Summary
	server.As(1).Do(http.MethodPost, "/notifications/read", apptest.Body{"through": 100}).Into(&summary)
	assert.EqualValues(t, 2, summary.Unread, "the like and the announcement are above the mark")

	checked, err := server.App.Upkeep.Check(t.Context(), false)
	require.NoError(t, err)
	assert.Empty(t, checked.Drift)
}
