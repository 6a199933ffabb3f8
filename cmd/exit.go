package cmd

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/spf13/cobra"

	"tidings/model"
)

// The exit codes, which docs/operating.md promises to scripts.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitNotFound    = 3
	exitRefused     = 4
	exitUnavailable = 5
)

func usageError(message string) error { return model.Errorf(model.Malformed, "usage", "%s", message) }

// execute runs the command line, reports any error and returns the exit code.
func execute(ctx context.Context, root *cobra.Command) int {
	// Cobra's errors have no type, but it finds all of them before it calls this.
	understood := false
	root.PersistentPreRun = func(*cobra.Command, []string) { understood = true }
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	for line := range strings.SplitSeq("tidings: "+strings.ReplaceAll(err.Error(), "\t", "  "), "\n") {
		fmt.Fprintln(root.ErrOrStderr(), printable(line))
	}
	if !understood {
		return exitUsage
	}
	return exitCode(err)
}

func exitCode(err error) int {
	switch model.KindOf(err) {
	case model.Malformed, model.Invalid, model.TooLarge:
		return exitUsage
	case model.NotFound:
		return exitNotFound
	case model.Conflict:
		return exitRefused
	case model.Unavailable:
		return exitUnavailable
	default:
	}
	if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" {
		return exitUnavailable
	}
	return exitFailed
}
