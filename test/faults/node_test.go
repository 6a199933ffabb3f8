//go:build integration && linux

package faults

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"tidings/internal/testenv/servers"
)

// node is one `tidings serve`. It keeps its address across restarts.
type node struct {
	t      *testing.T
	binary string
	role   string
	addr   string
	env    []string
	log    journal

	cmd    *exec.Cmd // nil while stopped
	exited chan struct{}
}

// journal takes a node's output through a pipe, which a limit on file size does not reach.
type journal struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (j *journal) Write(p []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.text.Write(p)
}

func (j *journal) String() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.text.String()
}

func newNode(t *testing.T, role string, env []string) *node {
	n := &node{t: t, binary: binary, role: role, addr: servers.FreeAddr(t), env: env}
	t.Cleanup(func() {
		if n.kill(); t.Failed() {
			log := n.log.String()
			t.Logf("the log of the %s on %s ends:\n%s", role, n.addr, log[max(0, len(log)-6000):])
		}
	})
	return n
}

// command runs the binary with the node's settings, and none from the test's environment.
func (n *node) command(args ...string) *exec.Cmd {
	cmd := exec.Command(n.binary, args...)
	cmd.Env = append([]string{"TIDINGS_ROLE=" + n.role, "TIDINGS_HTTP_ADDR=" + n.addr}, n.env...)
	servers.DieWithParent(cmd)
	return cmd
}

func (n *node) launch() {
	if n.cmd != nil {
		return
	}
	cmd, exited := n.command("serve"), make(chan struct{})
	cmd.Stdout, cmd.Stderr = &n.log, &n.log
	require.NoError(n.t, cmd.Start())
	n.cmd, n.exited = cmd, exited
	go func() {
		_ = cmd.Wait() // Whoever expected the end reads its status.
		close(exited)
	}()
}

func (n *node) hasExited() bool {
	select {
	case <-n.exited:
		return true
	default:
		return false
	}
}

// start launches the node unless it is running, and waits until it is ready.
func (n *node) start() {
	n.launch()
	await(n.t, "the "+n.role+" to be ready", func() bool {
		require.False(n.t, n.hasExited(), "the %s on %s ended by itself", n.role, n.addr)
		return n.answers("/readyz")
	})
}

func (n *node) answers(path string) bool {
	ctx, cancel := context.WithTimeout(n.t.Context(), 5*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+n.addr+path, nil)
	require.NoError(n.t, err)
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

func (n *node) signal(signal syscall.Signal) {
	if n.hasExited() {
		require.FailNow(n.t, "a process ended by itself", "the %s on %s: %s", n.role, n.addr, n.cmd.ProcessState)
	}
	require.NoError(n.t, n.cmd.Process.Signal(signal))
}

func (n *node) kill() {
	if n.cmd != nil {
		_ = n.cmd.Process.Kill() // It fails only if the process has already gone.
		<-n.exited
		n.cmd = nil
	}
}

// wait returns the exit code of a node that is ending.
func (n *node) wait() int {
	await(n.t, "the "+n.role+" to end", n.hasExited)
	code := n.cmd.ProcessState.ExitCode()
	n.cmd = nil
	return code
}

func (n *node) stop() {
	n.signal(syscall.SIGTERM)
	require.Zero(n.t, n.wait(), "the exit code after SIGTERM")
}

// limit lowers one of the running process's resource limits.
func (n *node) limit(resource int, value uint64) (lift func()) {
	var before unix.Rlimit
	pid := n.cmd.Process.Pid
	require.NoError(n.t, unix.Prlimit(pid, resource, nil, &before))
	require.NoError(n.t, unix.Prlimit(pid, resource, &unix.Rlimit{Cur: value, Max: before.Max}, nil))
	return func() { require.NoError(n.t, unix.Prlimit(pid, resource, &before, nil)) }
}

// peakMemory returns the most that the process has had resident, in MiB.
func (n *node) peakMemory() int {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", n.cmd.Process.Pid))
	require.NoError(n.t, err)
	_, rest, found := strings.Cut(string(status), "VmHWM:")
	require.True(n.t, found, "the process has ended")
	kib, err := strconv.Atoi(strings.Fields(rest)[0])
	require.NoError(n.t, err)
	return kib >> 10
}

func (n *node) sockets() (count int) {
	files, err := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", n.cmd.Process.Pid))
	require.NoError(n.t, err)
	for _, file := range files {
		if target, err := os.Readlink(file); err == nil && strings.HasPrefix(target, "socket:") {
			count++
		}
	}
	return count
}
