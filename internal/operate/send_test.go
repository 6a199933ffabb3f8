package operate_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"tidings/event"
	"tidings/internal/operate"
)

func FuzzReadEvents(f *testing.F) {
	f.Add([]byte("\uFEFF{\"topic\":\"audit\"}\r\n\r\n{\"topic\":\"audit\",\"data\":{\"a\":1}}"))
	f.Add([]byte("\xff\xfe{\x00"))
	f.Fuzz(func(t *testing.T, input []byte) {
		events, err := operate.ReadEvents("", bytes.NewReader(input))
		require.Equal(t, err == nil, len(events) > 0, "it returns all the events or none")
		for _, e := range events {
			value, err := event.Encode(&e)
			require.NoError(t, err)
			_, err = event.Decode("", value)
			require.NoError(t, err, "what is accepted must not become a dead letter")
		}
	})
}
