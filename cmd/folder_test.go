package cmd

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/configs"
)

// inEmptyFolder gives a terminal whose settings name neither a database nor secrets.
func inEmptyFolder(t *testing.T, transport string) terminal {
	t.Helper()
	term := newTerminal(t, transport)
	for _, name := range []string{"DATA_DIR", "MYSQL_DSN", "JWT_SECRET", "SERVICE_KEY"} {
		t.Setenv("TIDINGS_"+name, "")
	}
	t.Chdir(t.TempDir())
	return term
}

func TestCommandsCreateNothingInTheWrongFolder(t *testing.T) {
	term := inEmptyFolder(t, configs.TransportMemory)
	for _, line := range []string{
		"import -", sendLike, "token 1", "export", "check", "backup copy", "restored", "dead list",
		"topics", "topics create mine", "groups", "groups reset inbox --to latest", "tail",
	} {
		got := term.try("", line)
		assert.NotZero(t, got.code, line)
		assert.Contains(t, got.err, "there is no database", line)
		require.NoDirExists(t, "data", line)
	}

	term.do("migrate")
	for _, line := range []string{"import -", sendLike, "token 1"} {
		term.do(line)
	}
}

func TestAFolderThatASettingNamesIsCreated(t *testing.T) {
	term := inEmptyFolder(t, configs.TransportMemory)
	for _, line := range []string{"import -", sendLike, "token 1"} {
		term.do(line + " --data-dir ./data")
		require.DirExists(t, "data", line)
		require.NoError(t, os.RemoveAll("data"))
	}
}

func TestCommandsThatNeedNoDatabaseRunInAnyFolder(t *testing.T) {
	term := inEmptyFolder(t, configs.TransportKafka)
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	t.Setenv("TIDINGS_JWT_SECRET", strings.Repeat("s", 32))
	for _, line := range []string{"token 1", "topics create like", "topics", sendLike + " --direct"} {
		term.do(line)
	}
	assert.Contains(t, term.try("", sendLike).err, "there is no database", "the event would stay in a temporary outbox")
	assert.NoDirExists(t, "data")
	left, err := os.ReadDir(temporary)
	require.NoError(t, err)
	assert.Empty(t, left)
}
