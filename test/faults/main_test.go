//go:build integration && linux

// Package faults tries to break the guarantees. It runs the real binary on real servers, harms both,
// and compares what every user can see with a record of what was acknowledged.
package faults

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	root = "../.."
	// patience is how long anything may take on a busy machine. Only a failing test waits it out.
	patience = 3 * time.Minute
)

var (
	seed = flag.Uint64("seed", 1, "decides the order of the faults, their victims and what each client does")
	long = flag.Bool("long", false, "go on for at least 200 faults and a million acknowledged actions")

	binary string
)

// slots bounds how many tests run beside TestFaults.
var slots = make(chan struct{}, 3)

// runBesideFaults is t.Parallel for a test that mostly waits. TestFaults takes the longest, so it must not
// queue behind the others, as it might under go test's own limit.
func runBesideFaults(t *testing.T) {
	t.Parallel()
	slots <- struct{}{}
	t.Cleanup(func() { <-slots })
}

func TestMain(m *testing.M) {
	if err := flag.Set("test.parallel", "100"); err != nil {
		panic(err)
	}
	dir, err := os.MkdirTemp("", "tidings-faults")
	if err == nil {
		defer os.RemoveAll(dir)
		binary, err = build(dir)
	}
	if err != nil {
		panic(err)
	}
	m.Run()
}

// build leaves out the race detector, which would change the binary's timing and memory.
func build(dir string, flags ...string) (string, error) {
	path := filepath.Join(dir, "tidings")
	cmd := exec.Command("go", append(append([]string{"build", "-race=false", "-o", path}, flags...), "./cmd/tidings")...)
	cmd.Dir = root
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, out)
	}
	return path, nil
}

// sabotage builds the binary with a passage of one source file replaced. The tree is not touched.
func sabotage(t *testing.T, file, passage, replacement string) string {
	t.Helper()
	source, err := os.ReadFile(filepath.Join(root, file))
	require.NoError(t, err)
	require.Equal(t, 1, strings.Count(string(source), passage), "%s has changed, so the sabotage must too", file)

	dir := t.TempDir()
	changed, overlay := filepath.Join(dir, "changed.go"), filepath.Join(dir, "overlay.json")
	require.NoError(t, os.WriteFile(changed, []byte(strings.Replace(string(source), passage, replacement, 1)), 0o600))
	mapping, err := json.Marshal(map[string]any{"Replace": map[string]string{file: changed}})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(overlay, mapping, 0o600))
	path, err := build(dir, "-overlay", overlay)
	require.NoError(t, err)
	return path
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for start := time.Now(); !done(); time.Sleep(50 * time.Millisecond) {
		require.False(t, t.Failed(), "gave up waiting for %s", what)
		require.Less(t, time.Since(start), patience, "gave up waiting for %s", what)
	}
}
