package push

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/model"
	"tidings/service/inbox"
)

func TestAnyNotificationFitsInAPush(t *testing.T) {
	readURL := strings.Repeat("r", 500)
	for name, n := range map[string]inbox.Notification{
		"long text":       {Text: strings.Repeat("<", 700), Excerpt: model.Text(strings.Repeat("长", 10_000)), URL: model.Text("/" + strings.Repeat("u", 1999))},
		"a long link":     {Text: "hello", URL: model.Text("/" + strings.Repeat("&", 1999))},
		"combining marks": {Text: "a" + strings.Repeat("\u0301", 5000)},
	} {
		encoded, err := encodePayload(n, readURL)
		require.NoError(t, err, name)
		assert.LessOrEqual(t, len(encoded), maxPayload, name)
		var p payload
		require.NoError(t, json.Unmarshal(encoded, &p), name)
		assert.NotEmpty(t, p.Title, name)
		assert.Equal(t, name == "long text", p.URL != "", name)
	}
}
