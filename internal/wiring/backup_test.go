package wiring_test

import (
	"log/slog"
	"net/http"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/internal/apptest"
	"tidings/internal/store"
	"tidings/internal/testenv"
	"tidings/internal/wiring"
)

// survivesRestore backs up a running server whose inbox is behind, goes on, and then starts again from
// the copy, on the same broker and cache. backUp returns the settings that use the copy.
func survivesRestore(t *testing.T, cfg configs.Config, backUp func() configs.Config) {
	t.Helper()
	live := apptest.StartWith(t, cfg)
	live.Register(1, 2, 3)
	live.Publish(1, 1)
	live.As(2).Comment(1, 0, "delivered before the backup")
	live.Settle()
	live.Stop()

	apiOnly := cfg
	if cfg.Transport != configs.TransportMemory {
		apiOnly.Role = configs.RoleAPI
	}
	live = apptest.StartWith(t, apiOnly)
	live.As(2).Comment(1, 0, "under way during the backup")
	restored := backUp()
	live.Stop()

	live = apptest.StartWith(t, cfg)
	lost := live.As(3).Comment(1, 0, "lost")
	live.As(3).Do(http.MethodPut, "/posts/1/like", nil)
	lostSeq := live.Inbox(1)[0].Seq
	live.Stop()

	stack, err := wiring.Open(t.Context(), restored, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	defer stack.Close()
	testenv.Await(t, "the leases in the copy to end", func() bool { return stack.Restored(t.Context(), 1000) == nil })

	after := apptest.StartWith(t, restored)
	assert.Greater(t, after.As(3).Comment(1, 0, "new").ID, lost.ID)
	var excerpts []string
	items := after.Inbox(1)
	for _, item := range items {
		excerpts = append(excerpts, string(item.Excerpt))
	}
	require.ElementsMatch(t, []string{"new", "under way during the backup", "delivered before the backup"}, excerpts)
	assert.Greater(t, items[0].Seq, lostSeq)
	result, err := stack.Upkeep.Check(t.Context(), false)
	require.NoError(t, err)
	assert.Empty(t, result.Drift)
}

func TestBackupAndRestoreOnSQLite(t *testing.T) {
	cfg := testenv.Config(t)
	cfg.MySQLDSN, cfg.Kafka.Brokers, cfg.Transport = "", nil, configs.TransportMemory
	restored := cfg
	restored.DataDir = t.TempDir()
	file := filepath.Join(restored.DataDir, store.SQLiteFile)

	require.ErrorContains(t, wiring.Backup(t.Context(), cfg, file), "there is no database")
	survivesRestore(t, cfg, func() configs.Config {
		require.NoError(t, wiring.Backup(t.Context(), cfg, file))
		require.ErrorContains(t, wiring.Backup(t.Context(), cfg, file), "exists already")
		return restored
	})
}
