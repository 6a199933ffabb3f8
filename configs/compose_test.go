//go:build integration

package configs

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// composeConfig resolves docker-compose.yml with the .env and tidings.env of dir. It needs no engine.
func composeConfig(dir string) ([]byte, error) {
	cmd := exec.Command("docker-compose", "-f", "../docker-compose.yml", "--project-directory", dir, "config", "--format", "json")
	cmd.Env = []string{"HOME=" + dir}
	return cmd.Output()
}

func TestComposeGivesValidSettings(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, exec.Command("../scripts/compose-secrets", filepath.Join(dir, ".env")).Run())
	require.NoError(t, os.WriteFile(filepath.Join(dir, "tidings.env"), []byte("TIDINGS_LOCALE=zh-CN\n"), 0o600))
	resolved, err := composeConfig(dir)
	require.NoError(t, err)

	var project struct {
		Services map[string]struct {
			Command     []string
			Environment env
			Healthcheck struct{ Test []string }
			Ports       []struct {
				HostIP string `json:"host_ip"`
			}
		}
	}
	require.NoError(t, json.Unmarshal(resolved, &project))
	require.Len(t, project.Services, 5)
	require.NotEmpty(t, project.Services["api"].Ports)
	for name, service := range project.Services {
		assert.NotEmpty(t, service.Healthcheck.Test, name)
		for _, port := range service.Ports {
			assert.Equal(t, "127.0.0.1", port.HostIP, name)
		}
	}

	var known []string
	for _, s := range new(Config).settings() {
		known = append(known, envName(s.key))
	}
	for _, role := range []string{RoleAPI, RoleWorker} {
		service := project.Services[role]
		require.Equal(t, "serve", service.Command[0])
		for name := range service.Environment {
			assert.Contains(t, known, name, "Load would ignore it")
		}
		cfg, err := load(t, "", service.Environment, service.Command[1:]...)
		require.NoError(t, err)
		require.NoError(t, cfg.EnsureSecrets())

		assert.Equal(t, role, cfg.Role)
		assert.Equal(t, TransportKafka, cfg.Transport)
		assert.Equal(t, "zh-CN", cfg.Locale)
		assert.Contains(t, cfg.MySQLDSN, ":"+project.Services["mysql"].Environment["MYSQL_PASSWORD"]+"@")
		assert.Contains(t, cfg.RedisURL, ":"+project.Services["redis"].Environment["REDISCLI_AUTH"]+"@")
		assert.Contains(t, project.Services["kafka"].Environment["KAFKA_ADVERTISED_LISTENERS"], cfg.Kafka.Brokers[0])
		assert.Contains(t, strings.Join(service.Healthcheck.Test, " "), cfg.HTTPAddr+"/readyz")
	}
}

func TestComposeHasNoBuiltInSecrets(t *testing.T) {
	_, err := composeConfig(t.TempDir())
	var refusal *exec.ExitError
	require.ErrorAs(t, err, &refusal)
	assert.Contains(t, string(refusal.Stderr), "run scripts/compose-secrets")
}

func TestComposeSecretsArePrivateAndWrittenOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), ".env")
	require.NoError(t, exec.Command("../scripts/compose-secrets", path).Run())
	first, err := os.ReadFile(path)
	require.NoError(t, err)
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())

	require.Error(t, exec.Command("../scripts/compose-secrets", path).Run())
	second, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, first, second)
}
