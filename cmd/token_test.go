package cmd

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/handler/token"
)

func TestTokenScopes(t *testing.T) {
	secret := strings.Repeat("s", 32)
	t.Setenv("TIDINGS_JWT_SECRET", secret)
	term := terminal{t: t}
	for line, inboxOnly := range map[string]bool{"token 7": false, "token 7 --scope write": false, "token 7 --scope inbox": true} {
		grant, err := token.NewKeys([]string{secret}).Check(strings.TrimSpace(term.do(line)), token.API)
		require.NoError(t, err, line)
		assert.Equal(t, inboxOnly, grant.InboxOnly, line)
	}
	term.fails(2, "--scope must be write or inbox", "token 7 --scope inbx")
}
