package configs

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

func TestExampleHoldsEverySettingAtItsDefault(t *testing.T) {
	example, err := os.ReadFile("tidings.example.yaml")
	require.NoError(t, err)
	cfg, err := load(t, string(example), nil)
	require.NoError(t, err)
	assert.Equal(t, Default(), cfg)

	var document yaml.Node
	require.NoError(t, yaml.Unmarshal(example, &document))
	file := settingsFile{settings: cfg.settings(), lines: map[string]int{}}
	require.NoError(t, file.readSection("", document.Content[0]))
	for _, s := range file.settings {
		assert.Contains(t, file.lines, s.key)
	}
}

func TestManualListsEverySettingWithItsDefault(t *testing.T) {
	manual, err := os.ReadFile("../docs/settings.md")
	require.NoError(t, err)
	listed := map[string]string{}
	for _, row := range regexp.MustCompile("(?m)^\\| `(TIDINGS_\\w+)` \\|([^|]*)\\|").FindAllStringSubmatch(string(manual), -1) {
		listed[row[1]] = strings.Trim(row[2], " `")
	}

	defaults, want := Default(), map[string]string{}
	for _, s := range defaults.settings() {
		want[envName(s.key)] = strings.Trim(fmt.Sprint(s.field.Interface()), "[]")
	}
	delete(want, envName("types")) // Only the file can give it.
	assert.Equal(t, want, listed)
}
