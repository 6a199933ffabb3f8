//go:build integration

// Package spring_test runs a real Spring Boot forum, with the starter, against Tidings.
package spring_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"tidings/cmd"
	"tidings/configs"
	"tidings/internal/testenv/servers"
)

const (
	patience     = 3 * time.Minute
	pollInterval = 100 * time.Millisecond
)

// The Maven modules that build the forum, on Boot 2.6 and on Boot 3.5.
const (
	boot2 = "boot2"
	boot3 = "boot3"
)

// TestMain lets this binary stand in for the tidings command, which saves building that.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "tidings" {
		cmd.Execute()
	}
	m.Run()
}

func onEachBoot(t *testing.T, test func(t *testing.T, boot string)) {
	for _, boot := range []string{boot2, boot3} {
		t.Run(boot, func(t *testing.T) { test(t, boot) })
	}
}

// build also runs the starter's own tests.
var build = sync.OnceValues(func() ([]byte, error) {
	mvn := exec.CommandContext(context.Background(), "mvn", "--quiet", "--batch-mode", "package")
	mvn.Env = append(os.Environ(), "MAVEN_OPTS=-XX:TieredStopAtLevel=1 "+os.Getenv("MAVEN_OPTS"))
	return mvn.CombinedOutput()
})

// java returns the command that runs a main class of the module, on the settings' Kafka.
func java(ctx context.Context, t *testing.T, boot string, cfg configs.Config, class string, args ...string) *exec.Cmd {
	t.Helper()
	log, err := build()
	require.NoError(t, err, "mvn package:\n%s", log)

	target := filepath.Join(boot, "target")
	classPath := filepath.Join(target, "classes") + string(os.PathListSeparator) + readFile(t, filepath.Join(target, "classpath"))
	command := exec.CommandContext(ctx, "java", slices.Concat([]string{
		"-Xmx256m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-classpath", classPath,
		"-Dspring.kafka.bootstrap-servers=" + strings.Join(cfg.Kafka.Brokers, ","), "-Dforum.prefix=" + cfg.Prefix, class,
	}, args)...)
	command.Env = environment()
	servers.DieWithParent(command)
	return command
}

// environment leaves out the variables that point tests at servers, since Tidings and the starter read them too.
func environment() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "TIDINGS_") })
}

func readFile(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(name)
	require.NoError(t, err)
	return string(content)
}
