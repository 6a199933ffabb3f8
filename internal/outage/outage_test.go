package outage_test

import (
	"bytes"
	"io"
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/internal/outage"
)

func TestOutageLogsChangesOnly(t *testing.T) {
	var log bytes.Buffer
	outageLog := outage.New(slog.New(slog.NewTextHandler(&log, nil)), "reading")
	for _, err := range []error{nil, io.EOF, io.EOF, nil, nil} {
		outageLog.Report(err)
	}
	lines := strings.Split(strings.TrimSpace(log.String()), "\n")
	require.Len(t, lines, 2)
	assert.Contains(t, lines[0], "error=EOF")
	assert.Contains(t, lines[1], "working again")
}
