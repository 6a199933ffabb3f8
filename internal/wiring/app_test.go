package wiring_test

import (
	"log/slog"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/internal/wiring"
)

func TestBadSettingsWriteNothing(t *testing.T) {
	cfg := configs.Default()
	cfg.DataDir, cfg.Role = filepath.Join(t.TempDir(), "data"), "neither"
	_, err := wiring.New(t.Context(), cfg, slog.New(slog.DiscardHandler))
	require.ErrorContains(t, err, "TIDINGS_ROLE")
	assert.NoDirExists(t, cfg.DataDir)
}
