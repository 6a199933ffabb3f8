//go:build integration

package intake

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/internal/testenv/servers"
)

func TestStampSurvivesRedisBeingKilled(t *testing.T) {
	server := servers.Redis(t)
	f := forumOn(t, server.URL, "list")
	f.push(like, like)
	f.storeAndDie()
	server.Kill()
	f.drain(2, server.Start)

	require.Len(t, f.events, 4)
	assert.Equal(t, f.events[:2], f.events[2:])
}

func TestDrainsAFullRedisWithNoAppendOnlyFile(t *testing.T) {
	f := forumOn(t, servers.Redis(t, "--appendonly", "no").URL, "list")
	f.push(like)
	f.storeAndDie()
	f.push(like)
	require.NoError(t, f.client.ConfigSet(t.Context(), "maxmemory", "1").Err())
	f.drain(1, nil)
	assert.Len(t, f.events, 3)
}
