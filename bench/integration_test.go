//go:build integration

package bench

import (
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A scenario fails by itself unless what was stored matches what was sent.
func TestEveryScenario(t *testing.T) {
	on, err := exportedServices()
	require.NoError(t, err)
	// Most of a tiny scenario is waiting for servers to start, so a few runs go side by side.
	all := scenarios()
	var running sync.WaitGroup
	for chosen := range slices.Chunk(all, len(all)/3+1) {
		running.Go(func() {
			results, err := newBench(on, tiny).run(t.Context(), chosen, t.Output())
			assert.NoError(t, err)
			assert.Len(t, results, len(chosen))
			for _, r := range results {
				assert.Positive(t, r.Ours, r.Scenario)
				assert.Positive(t, r.Baseline, r.Scenario)
			}
		})
	}
	running.Wait()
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
