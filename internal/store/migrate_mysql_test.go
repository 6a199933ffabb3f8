//go:build integration

package store

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/model"
)

// MySQL commits each statement of a migration by itself, so a crash can leave any of them done.
func TestAMySQLMigrationCanRunAgain(t *testing.T) {
	opts := place(t)
	require.NotEmpty(t, opts.MySQLDSN, "this test needs the exported MySQL")
	s := migrated(t, opts)
	within(t, s.Write, func(tx *Tx) {
		tx.Inbox(1).Preferences.Set(model.TypeLike, "webhook", false)
		tx.exec("DELETE FROM goose_db_version WHERE version_id > 0")
	})
	_, err := s.Migrate(t.Context())
	require.NoError(t, err)
	within(t, s.Read, func(tx *Tx) { assert.False(t, tx.Inbox(1).Preferences.Allows(model.TypeLike, "webhook")) })
}
