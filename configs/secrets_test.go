package configs

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

func TestProcessesStartingTogetherAgreeOnSecrets(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	processes := make([]Config, 16)
	var group errgroup.Group
	for i := range processes {
		processes[i] = Default()
		processes[i].DataDir = dir
		group.Go(processes[i].EnsureSecrets)
	}
	require.NoError(t, group.Wait())

	first := processes[0]
	require.NoError(t, first.Validate())
	assert.NotEqual(t, first.JWTSecret, first.ServiceKey)
	for _, other := range processes {
		assert.Equal(t, first, other)
	}

	files, err := os.ReadDir(dir)
	require.NoError(t, err)
	modes := map[string]os.FileMode{}
	for _, file := range files {
		info, err := file.Info()
		require.NoError(t, err)
		modes[file.Name()] = info.Mode()
	}
	assert.Equal(t, map[string]os.FileMode{"jwt-secret": 0o600, "service-key": 0o600}, modes)
}

func TestStoredSecrets(t *testing.T) {
	a, b := strings.Repeat("a", 32), strings.Repeat("b", 32)
	for file, want := range map[string][]string{
		a:                         {a},
		"\ufeff" + a + "\r\n\r\n": {a},
		a + ", " + b + "\n":       {a, b},
		a + "\r\n" + b + "\r\n":   {a, b},
		"":                        nil,
		"hunter2\n":               nil,
	} {
		cfg := Config{DataDir: t.TempDir(), ServiceKey: []string{"given"}}
		require.NoError(t, os.WriteFile(filepath.Join(cfg.DataDir, "jwt-secret"), []byte(file), 0o600))
		if err := cfg.EnsureSecrets(); want == nil {
			require.ErrorContains(t, err, "jwt-secret: want one value of at least 32 bytes")
			assert.NotContains(t, err.Error(), "hunter2")
		} else {
			require.NoError(t, err)
		}
		assert.Equal(t, want, cfg.JWTSecret)
		assert.Equal(t, []string{"given"}, cfg.ServiceKey)
	}
}

func TestMySQLRequiresSecrets(t *testing.T) {
	cfg := Config{DataDir: filepath.Join(t.TempDir(), "data"), MySQLDSN: "root@/tidings"}
	err := cfg.EnsureSecrets()
	assert.ErrorContains(t, err, "TIDINGS_JWT_SECRET")
	assert.ErrorContains(t, err, "TIDINGS_SERVICE_KEY")
	assert.NoDirExists(t, cfg.DataDir)

	cfg.JWTSecret, cfg.ServiceKey = []string{"a"}, []string{"b"}
	assert.NoError(t, cfg.EnsureSecrets())
}
