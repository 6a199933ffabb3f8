package servers

import (
	"os/exec"
	"syscall"
)

// DieWithParent has the kernel kill cmd if the test binary dies before its clean-ups run, as it does
// on a timeout.
func DieWithParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
