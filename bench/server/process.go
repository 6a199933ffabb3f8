package server

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"
)

// stopTimeout is how long a child has to stop in order before it is killed.
const stopTimeout = 20 * time.Second

// Process is a running child.
type Process struct {
	// Addr is the host and port of its HTTP API.
	Addr string
	PID  int
	// Stop ends the child and waits for it. It is safe to repeat.
	Stop func() error

	profile  string
	requests *gob.Encoder
	replies  *gob.Decoder
}

// Start runs this binary again as a server, and returns once that has its port.
func Start(ctx context.Context, spec Spec) (*Process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, self, Command)
	cmd.Stderr = os.Stderr
	var in io.WriteCloser
	out, err := cmd.StdoutPipe()
	if err == nil {
		in, err = cmd.StdinPipe()
	}
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start a server: %w", err)
	}
	p := &Process{PID: cmd.Process.Pid, profile: spec.Profile, requests: gob.NewEncoder(in), replies: gob.NewDecoder(out)}
	p.Stop = sync.OnceValue(func() error {
		_ = in.Close() // It fails only if the child has gone, which Wait reports.
		defer time.AfterFunc(stopTimeout, func() { _ = cmd.Process.Kill() }).Stop()
		return cmd.Wait()
	})
	if err := p.ask(spec, &p.Addr); err != nil {
		return nil, errors.Join(err, p.Stop())
	}
	return p, nil
}

// Begin ends the warm-up: the Progress and the profile start afresh.
func (p *Process) Begin() error {
	return p.ask(request{Reset: true, Profile: p.profile}, new(Progress))
}

// Forget starts the Progress afresh.
func (p *Process) Forget() error { return p.ask(request{Reset: true}, new(Progress)) }

// Profile ends any profile, and starts one in the file. With no file it does nothing.
func (p *Process) Profile(file string) error { return p.ask(request{Profile: file}, new(Progress)) }

// Await returns once the server has stored count events, and fails if it stalls or stores more.
func (p *Process) Await(count int) (Progress, error) { return p.await(request{Await: count}) }

// Marks is Await, and also returns when each event was stored.
func (p *Process) Marks(count int) (Progress, error) {
	return p.await(request{Await: count, Marks: true})
}

func (p *Process) await(r request) (progress Progress, err error) {
	if err = p.ask(r, &progress); err == nil && progress.Count != r.Await {
		err = fmt.Errorf("%d events were sent, and the server handled %d", r.Await, progress.Count)
	}
	return progress, err
}

func (p *Process) ask(question, reply any) error {
	err := p.requests.Encode(question)
	if err == nil {
		err = p.replies.Decode(reply)
	}
	if err != nil {
		return fmt.Errorf("the server has stopped: %w", err)
	}
	return nil
}
