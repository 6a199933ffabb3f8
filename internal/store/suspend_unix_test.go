//go:build unix

package store

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/internal/testenv"
	"tidings/model"
)

const writerDirVariable = "STORE_TEST_WRITER_DIR"

// writeWithoutPause stands for an import. It prints a line from inside each of its transactions.
func writeWithoutPause(t *testing.T, dir string) {
	HandleSuspension()
	s := connect(t, Options{DataDir: dir})
	for {
		within(t, s.Act, func(tx *Tx) {
			tx.Tick()
			fmt.Println("writing")
			time.Sleep(200 * time.Millisecond)
		})
	}
}

func TestCtrlZWaitsForTheTransactionToEnd(t *testing.T) {
	if dir := os.Getenv(writerDirVariable); dir != "" {
		writeWithoutPause(t, dir)
	}
	dir := t.TempDir()
	s := migrated(t, Options{DataDir: dir})

	writer := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	writer.Env = append(os.Environ(), writerDirVariable+"="+dir)
	writer.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // As a shell starts a job.
	output, err := writer.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, writer.Start())
	t.Cleanup(func() { assert.Error(t, writer.Wait(), "it writes until it is killed") })
	lines := bufio.NewScanner(output)

	for user := range model.ID(2) {
		require.True(t, lines.Scan())
		require.Equal(t, "writing", lines.Text())
		testenv.Await(t, "the writer to be suspended", func() bool {
			// It is pressed again, since one that comes just after a resume counts as a repeat of the last.
			require.NoError(t, writer.Process.Signal(syscall.SIGTSTP))
			changed, err := syscall.Wait4(writer.Process.Pid, nil, syscall.WUNTRACED|syscall.WNOHANG, nil)
			require.NoError(t, err)
			return changed != 0
		})
		require.NoError(t, s.Ready(t.Context()))
		within(t, s.Write, func(tx *Tx) { tx.Users.Add(model.User{ID: user + 1}) })
		require.NoError(t, writer.Process.Signal(syscall.SIGCONT))
	}
	assert.True(t, lines.Scan(), "it goes on after it is resumed")
}
