package purge

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBadRedisURLIsNotQuoted(t *testing.T) {
	err := Redis(t.Context(), "redis://:hunter2@127.0.0.1:port", "prefix-")
	require.ErrorContains(t, err, "TIDINGS_REDIS_URL")
	assert.NotContains(t, err.Error(), "hunter2")
}
