//go:build integration

package bench

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A scenario fails by itself unless what was stored matches what was sent.
func TestEveryScenario(t *testing.T) {
	on, err := exportedServices()
	require.NoError(t, err)
	chosen := scenarios()
	results, err := newBench(on, tiny).run(t.Context(), chosen, t.Output())
	require.NoError(t, err)
	require.Len(t, results, len(chosen))
	for _, r := range results {
		assert.Positive(t, r.Ours, r.Scenario)
		assert.Positive(t, r.Baseline, r.Scenario)
	}
}

func TestVerifyFindsDamageInTheBaseline(t *testing.T) {
	on, err := exportedServices()
	require.NoError(t, err)
	checkVerify(t, on, baseline,
		"DELETE FROM messages LIMIT 1",
		"UPDATE messages SET user_id = user_id + 1 LIMIT 1",
		"INSERT INTO messages SELECT NULL, user_id, actor_id, type, entity_type, entity_id, post_id, comment_id, is_read, created_at FROM messages LIMIT 1",
	)
}
