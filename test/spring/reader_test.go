//go:build integration

package spring_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/internal/apptest"
	"tidings/internal/testenv"
	"tidings/internal/testenv/servers"
)

// The headings in docs/spring.md whose code is run.
const (
	stepSettings = "### 2. Write the settings"
	stepStarter  = "### 3. Add the starter to the forum"
	stepHistory  = "### 4. Bring the old notifications along"
	stepStart    = "### 5. Start both"
	aboutStarter = "## The starter"
	handOver     = "## Handing over comments, likes and follows"
)

// blocks returns the code in one language under a heading of docs/spring.md.
func blocks(t *testing.T, heading, language string) (code []string) {
	t.Helper()
	_, section, found := strings.Cut(readFile(t, "../../docs/spring.md"), "\n"+heading+"\n")
	require.True(t, found, "the page has no heading %q", heading)
	section, _, _ = strings.Cut(section, "\n##")
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(section, -1) {
		code = append(code, match[1])
	}
	require.NotEmpty(t, code, "there is no %s under %q", language, heading)
	return code
}

// reader runs the page's commands in an empty folder. As a person would, it puts its own addresses in place of the
// page's examples, and changes nothing else.
type reader struct {
	t          *testing.T
	dir        string
	cfg        configs.Config
	tidingsURL string
	examples   *strings.Replacer
}

func newReader(t *testing.T, f *forum) *reader {
	t.Helper()
	addr := servers.FreeAddr(t)
	r := &reader{t: t, dir: t.TempDir(), tidingsURL: "http://" + addr}
	r.cfg.Prefix, r.cfg.Kafka.Brokers = testenv.Prefix(t), testenv.KafkaBrokers()
	r.examples = strings.NewReplacer(
		"localhost:8080", f.addr, "localhost:8090", addr, "localhost:9092", strings.Join(r.cfg.Kafka.Brokers, ","),
		" community ", " "+f.mysql.DBName+" ")

	self, err := os.Executable()
	require.NoError(t, err)
	bin := filepath.Join(r.dir, "bin")
	require.NoError(t, os.Mkdir(bin, 0o700))
	require.NoError(t, os.Symlink(self, filepath.Join(bin, "tidings")))
	for name, client := range map[string][]string{"mysql": f.mysqlClient(), "redis-cli": f.redisClient()} {
		script := fmt.Sprintf("#!/bin/sh\nexec '%s' \"$@\"\n", strings.Join(client, "' '"))
		require.NoError(t, os.WriteFile(filepath.Join(bin, name), []byte(script), 0o700))
	}
	return r
}

// shell returns a command that has the settings, once they are written.
func (r *reader) shell(script string) *exec.Cmd {
	script = "[ ! -e tidings.env ] || . ./tidings.env\n" + r.examples.Replace(script)
	command := exec.CommandContext(r.t.Context(), "bash", "-eo", "pipefail", "-c", script)
	command.Dir = r.dir
	command.Env = append(environment(), "TIDINGS_PREFIX="+r.cfg.Prefix, "PATH="+filepath.Join(r.dir, "bin")+":"+os.Getenv("PATH"))
	servers.DieWithParent(command)
	return command
}

// run returns what the scripts print. They must succeed, which an import does not if it rejects a line.
func (r *reader) run(scripts ...string) string {
	r.t.Helper()
	out, err := r.shell(strings.Join(scripts, "\n")).CombinedOutput()
	require.NoError(r.t, err, "%s", out)
	return string(out)
}

// startTidings returns a client for the server, whose secrets are those that the page's commands made.
func (r *reader) startTidings() apptest.Client {
	r.t.Helper()
	serve(r.t, r.shell("exec "+blocks(r.t, stepStart, "sh")[0]), r.tidingsURL+"/healthz")
	r.cfg.JWTSecret = strings.Fields(r.run(`echo "$TIDINGS_JWT_SECRET"`))
	r.cfg.ServiceKey = strings.Fields(r.run("cat data/service-key"))
	return apptest.NewClient(r.t, r.tidingsURL, r.cfg)
}

// settings returns the variables that tidings.env sets.
func (r *reader) settings() []string {
	r.t.Helper()
	return strings.Fields(r.run("env | grep ^TIDINGS_"))
}
