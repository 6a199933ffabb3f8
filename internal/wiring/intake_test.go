package wiring_test

import (
	"testing"

	"github.com/alicebob/miniredis/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/internal/apptest"
)

func TestReplayedIntakeRecordIsJudgedAgain(t *testing.T) {
	server := apptest.Start(t, func(cfg *configs.Config) {
		cfg.IntakeList = cfg.Prefix + "EVENT_QUEUE"
		if cfg.RedisURL == "" {
			cfg.RedisURL = "redis://" + miniredis.RunT(t).Addr()
		}
	})
	require.NoError(t, server.App.Redis.LPush(t.Context(), server.App.Config.IntakeList, `{"type":"LOGIN"}`).Err())
	dead := server.App.Operator().Dead
	letter := awaitDeadLetter(t, dead, "")
	assert.Equal(t, "intake", letter.Queue)
	assert.Contains(t, letter.Reason, `not "LOGIN"`)

	require.NoError(t, dead.Replay(t.Context(), letter.ID))
	assert.Equal(t, letter.Reason, awaitDeadLetter(t, dead, "").Reason)
}
