package cmd

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"tidings/configs"
)

func TestImportAndExportSayWhatTheyLeaveOut(t *testing.T) {
	term := newTerminal(t, configs.TransportMemory)
	got := term.try(strings.Repeat("INSERT INTO user VALUES (1);\n", 2000), "import -")
	assert.Equal(t, exitRefused, got.code)
	assert.Empty(t, got.out)
	assert.Equal(t, 1, strings.Count(got.err, "\n"), got.err)

	const ownAction = `{"kind":"notification","id":1,"userId":1,"type":"follow","actorId":1,"createdAt":"2024-03-09 14:30:00"}`
	assert.Contains(t, term.pipe(ownAction, "import --timezone UTC -"), "0 rejected, 1 left out")
	assert.Empty(t, term.try("", "export").err)

	term.pipe(`{"topic":"follow","userId":2,"entityType":3,"entityId":1,"entityUserId":1,"time":"2024-03-09 14:30:00"}`, "send --timezone UTC")
	got = term.try("", "export")
	assert.Zero(t, got.code)
	assert.Contains(t, got.err, "yet to reach the inboxes")
}
