//go:build unix

package store

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// maxSuspensionDelay is how long Ctrl-Z waits for a transaction that does not end.
const maxSuspensionDelay = 15 * time.Second

// HandleSuspension makes a terminal's Ctrl-Z suspend the process only between write transactions. It
// takes over SIGTSTP for the life of the process, so only a program's entry point should call it, once.
func HandleSuspension() {
	if signal.Ignored(syscall.SIGTSTP) {
		return
	}
	requests := make(chan os.Signal, 1)
	signal.Notify(requests, syscall.SIGTSTP)
	go func() {
		for range requests {
			suspendBetweenWrites()
			// Ctrl-Z may have been pressed again during the wait.
			select {
			case <-requests:
			default:
			}
		}
	}()
}

func suspendBetweenWrites() {
	resumed, stop := signal.NotifyContext(context.Background(), syscall.SIGCONT)
	defer stop()
	waiting, cancel := context.WithTimeout(resumed, maxSuspensionDelay)
	defer cancel()
	if err := writesUnderWay.Acquire(waiting, allWrites); err == nil {
		defer writesUnderWay.Release(allWrites)
	}
	if resumed.Err() != nil {
		return // The shell has resumed the job already, and would not do so again.
	}
	_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP) // A process may always signal itself.

	// The signal may arrive after Kill has returned. It never arrives in a container's first process.
	select {
	case <-resumed.Done():
	case <-time.After(time.Second):
	}
}
