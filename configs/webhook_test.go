package configs

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAWebhookTakesOneSecretOrTwo(t *testing.T) {
	a, b := "whsec_"+strings.Repeat("abcd", 8), "whsec_"+strings.Repeat("efg+", 8)
	const start = "webhook.url: https://forum.example/hook\nwebhook.secret: "
	for value, want := range map[string][]string{a: {a}, a + "," + b: {a, b}, "[" + a + ", " + b + "]": {a, b}} {
		cfg, err := load(t, start+value, nil)
		require.NoError(t, err)
		assert.Equal(t, want, cfg.Webhook.Secret)
	}
	for _, value := range []string{`""`, a + ",whsec_short", a + "," + b + "," + a} {
		_, err := load(t, start+value, nil)
		require.ErrorContains(t, err, "TIDINGS_WEBHOOK_SECRET")
		assert.NotContains(t, err.Error(), a)
	}
}
