// Package storetest opens a migrated database for one test: on MySQL if one is exported, and
// otherwise on SQLite.
package storetest

import (
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/internal/store"
	"tidings/internal/testenv"
	"tidings/internal/wake"
)

// Open returns an empty store, which is closed when the test ends.
func Open(t testing.TB) *store.Store {
	t.Helper()
	s, _ := OpenWithBus(t)
	return s
}

// OpenWithBus also returns the bus on which the store announces its commits.
func OpenWithBus(t testing.TB) (*store.Store, *wake.Bus) {
	t.Helper()
	bus := wake.New(nil, "", slog.New(slog.DiscardHandler))
	s, err := store.Open(t.Context(), store.Options{
		MySQLDSN: testenv.MySQLDSN(t), DataDir: t.TempDir(), Pool: 8, Notify: bus.Notify,
	})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	_, err = s.Migrate(t.Context())
	require.NoError(t, err)
	return s, bus
}
