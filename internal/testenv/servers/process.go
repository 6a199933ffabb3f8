// Package servers starts real MySQL, Redis and Kafka servers that belong to one test, which may
// then kill, freeze or wipe them. They listen on loopback and stop when the test ends.
//
// The programs are those that `scripts/services install` installs and `scripts/services env` points
// to, so tests that use this package carry the build tag "integration".
package servers

import (
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	startTimeout = 3 * time.Minute
	probeTimeout = 2 * time.Second
	probePause   = 50 * time.Millisecond
)

// Process is one server. Its methods fail the test on error, so call them from the test's goroutine.
type Process struct {
	// Addr is the host and port that clients use. It stays the same across restarts.
	Addr string

	t       testing.TB
	dir     string
	command []string
	setup   []string                    // Creates the data directory; nil if an empty one will do.
	probe   func(context.Context) error // Succeeds once the server serves.

	cmd    *exec.Cmd // nil while stopped.
	exited chan struct{}
}

func newProcess(t testing.TB) *Process {
	t.Helper()
	p := &Process{Addr: FreeAddr(t), t: t, dir: t.TempDir()}
	t.Cleanup(p.Kill)
	return p
}

// Start starts a stopped server on its port and data, and waits until it serves.
func (p *Process) Start() {
	p.t.Helper()
	p.launch()
	p.await()
}

// Kill ends the server as `kill -9` does and waits until it is gone. It is safe to repeat.
func (p *Process) Kill() {
	if p.cmd == nil {
		return
	}
	_ = p.cmd.Process.Kill() // It fails only if the server has already gone.
	<-p.exited
	p.cmd = nil
}

// Wipe kills the server and deletes its data. The next Start begins empty.
func (p *Process) Wipe() {
	p.t.Helper()
	p.Kill()
	require.NoError(p.t, os.RemoveAll(p.dataDir()))
}

// Signal sends the server a signal, such as SIGSTOP to freeze it and SIGCONT to thaw it.
func (p *Process) Signal(signal os.Signal) {
	p.t.Helper()
	require.NotNil(p.t, p.cmd, "the server is not running")
	require.NoError(p.t, p.cmd.Process.Signal(signal))
}

// Log returns all that the server has printed.
func (p *Process) Log() string {
	p.t.Helper()
	log, err := os.ReadFile(p.logFile())
	require.NoError(p.t, err)
	return string(log)
}

func (p *Process) dataDir() string { return filepath.Join(p.dir, "data") }
func (p *Process) logFile() string { return filepath.Join(p.dir, "log") }

func (p *Process) launch() {
	p.t.Helper()
	if p.cmd != nil {
		select {
		case <-p.exited: // A signal ended it.
		default:
			return
		}
	}
	if err := os.Mkdir(p.dataDir(), 0o700); !os.IsExist(err) {
		require.NoError(p.t, err)
		if p.setup != nil {
			if err := p.spawn(p.setup).Wait(); err != nil {
				p.t.Fatalf("setting up %s: %v\n%s", p.setup[0], err, p.Log())
			}
		}
	}
	cmd, exited := p.spawn(p.command), make(chan struct{})
	p.cmd, p.exited = cmd, exited
	go func() {
		_ = cmd.Wait() // Being killed is the usual end, and await reports an early one.
		close(exited)
	}()
}

func (p *Process) spawn(args []string) *exec.Cmd {
	p.t.Helper()
	log, err := os.OpenFile(p.logFile(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	require.NoError(p.t, err)
	defer log.Close()

	// The test's context ends before its clean-ups, which may still need the server.
	cmd := exec.CommandContext(context.WithoutCancel(p.t.Context()), args[0], args[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = p.dir, log, log
	DieWithParent(cmd)
	require.NoError(p.t, cmd.Start())
	return cmd
}

func (p *Process) await() {
	p.t.Helper()
	deadline := time.After(startTimeout)
	for {
		ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
		err := p.probe(ctx)
		cancel()
		if err == nil {
			return
		}
		select {
		case <-p.exited:
			p.t.Fatalf("%s stopped while starting:\n%s", p.command[0], p.Log())
		case <-deadline:
			p.t.Fatalf("%s did not answer in %s: %v\n%s", p.command[0], startTimeout, err, p.Log())
		case <-time.After(probePause):
		}
	}
}

func (p *Process) port() string {
	_, port, _ := net.SplitHostPort(p.Addr) // FreeAddr made it.
	return port
}

// Bin returns the path of an installed program, such as mysqld, mysqldump or redis-cli.
func Bin(t testing.TB, name string) string {
	t.Helper()
	return filepath.Join(exported(t, "TIDINGS_TEST_BIN"), name)
}

func exported(t testing.TB, name string) string {
	t.Helper()
	value := os.Getenv(name)
	require.NotEmpty(t, value, `%s is not set: run scripts/services install && eval "$(scripts/services env)"`, name)
	return value
}
