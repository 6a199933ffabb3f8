package producer

import (
	"testing"

	"github.com/stretchr/testify/require"

	"tidings/internal/broker"
	"tidings/internal/testenv"
)

func TestOnlyATopicThatTheBrokerLostIsSentAgain(t *testing.T) {
	o := openOutbox(t)
	relayed, _ := join(t, o, broker.Subscription{Group: RelayGroup})
	send := func(topic, value string) {
		require.NoError(t, o.Publish(t.Context(), []broker.Record{{Topic: topic, Value: []byte(value)}}))
	}
	expect := func(values ...string) {
		for _, value := range values {
			require.Equal(t, value, testenv.Receive(t, relayed))
		}
		testenv.Await(t, "the position to be saved", func() bool { return backlog(t, o, RelayGroup) == 0 })
		require.Empty(t, relayed)
	}
	see := func(ids map[string]string) { require.NoError(t, o.ResendLost(t.Context(), ids)) }

	send("a", "a1")
	send("b", "b1")
	expect("a1", "b1")
	see(map[string]string{"a": "first", "b": "first"})
	see(map[string]string{"b": "first"}) // A topic that is missing has nowhere to be sent yet.
	expect()

	see(map[string]string{"a": "second", "b": "first"})
	expect("a1")
	see(map[string]string{"a": "second", "b": "first"})
	send("b", "b2")
	expect("b2")

	see(map[string]string{"a": "second", "b": "second"})
	expect("b1", "b2")
}
