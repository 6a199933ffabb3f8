package flat

import (
	"database/sql"
	"net/http"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/internal/apptest"
	"tidings/internal/store"
	"tidings/internal/testenv"
)

const embedded = "it sends a file from the binary, and never asks the database"

var notTimed = map[string]string{
	"GET /openapi.yaml": embedded, "GET /openapi.json": embedded, "GET /inbox.js": embedded, "GET /comments.js": embedded,
	"GET /docs": embedded, "GET /admin": embedded, "GET /assets/*file": embedded,
	"GET /docs/": "it only redirects", "GET /admin/": "it only redirects",
	"GET /api/v1/phrases": "it sends a language file from memory, and never asks the database",
	"GET /push-worker.js": embedded, "GET /unsubscribe": "it shows a page, and never asks the database",
	"POST /unsubscribe":                     "it needs a signed link, and is then PATCH /preferences",
	"POST /api/v1/notifications/:id/opened": "it needs a signed link, and is then POST /notifications/read",
	"POST /api/v1/push/subscribe":           "it needs push to be on, and is then /push/unsubscribe and a read of at most ten rows",
}

func seeded(t *testing.T, size Size) (*apptest.Server, *Visitor) {
	t.Helper()
	cfg := testenv.Config(t)
	cfg.CacheMB = 0 // The tour changes rows by SQL, and is about what the database does.
	server := apptest.StartWith(t, cfg)
	db := Database{SQLite: cfg.MySQLDSN == ""}
	var err error
	if db.SQLite {
		db.DB, err = sql.Open("sqlite", filepath.Join(cfg.DataDir, store.SQLiteFile))
	} else {
		db.DB, err = store.OpenMySQLPool(cfg.MySQLDSN, 4, false)
	}
	require.NoError(t, err)
	v := &Visitor{DB: db, URL: server.URL, ServiceKey: cfg.ServiceKey[0], Client: &http.Client{Transport: &http.Transport{}}}
	t.Cleanup(func() {
		v.Client.CloseIdleConnections()
		server.Stop()
		assert.NoError(t, db.Close())
	})
	require.NoError(t, Seed(t.Context(), db, size))
	return server, v
}

func TestTheSmallForum(t *testing.T) {
	server, v := seeded(t, Small())

	t.Run("has the right counters", func(t *testing.T) {
		result, err := server.App.Upkeep.Check(t.Context(), false)
		require.NoError(t, err)
		assert.Empty(t, result.Drift)
		assert.InDelta(t, Small().Notifications, result.Checked["notification"], starPosts)
	})

	t.Run("is toured by every route", func(t *testing.T) {
		for _, route := range server.App.Handler().Routes() {
			name := route.Method + " " + route.Path
			timed := slices.ContainsFunc(Small().Tour(), func(s Stop) bool { return s.Route == name })
			assert.NotEqual(t, timed, notTimed[name] != "", "%s must have either a stop or a reason in notTimed", name)
		}
	})

	t.Run("fills every page, and lets each stop be made again", func(t *testing.T) {
		require.NoError(t, v.HoldTasks(t.Context()))
		for _, stop := range Small().Tour() {
			for range 2 {
				_, err := v.Visit(t.Context(), stop)
				assert.NoError(t, err)
			}
		}
	})
}
