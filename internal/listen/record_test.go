package listen

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/internal/broker"
)

func TestAnEventIsNeverLaterThanItsRecord(t *testing.T) {
	arrival := time.Date(2027, 1, 2, 7, 0, 0, 0, time.UTC)
	ahead, sameMillisecond := arrival.Add(8*time.Hour), arrival.Add(400*time.Microsecond)
	for name, c := range map[string]struct {
		record        broker.Record
		claimed, want time.Time
	}{
		"ahead":                   {broker.Record{Time: arrival}, ahead, arrival},
		"earlier":                 {broker.Record{Time: ahead}, arrival, arrival},
		"in the same millisecond": {broker.Record{Time: arrival}, sameMillisecond, sameMillisecond},
		"with no timestamp":       {broker.Record{Time: time.UnixMilli(-1)}, arrival, arrival},
		"relayed":                 {broker.Record{Time: arrival, Outbox: broker.OutboxPosition{Database: "a", Position: 7}}, ahead, ahead},
	} {
		t.Run(name, func(t *testing.T) {
			c.record.Topic, c.record.Value = "orders", fmt.Appendf(nil, `{"time":%q}`, c.claimed.Format(time.RFC3339Nano))
			first, err := eventOf(&c.record)
			require.NoError(t, err)
			assert.WithinDuration(t, c.want, first.Time, 0)

			parked, err := recordOf(jobOf(&c.record, &first))
			require.NoError(t, err)
			retried, err := eventOf(&parked)
			require.NoError(t, err)
			assert.Equal(t, first, retried)
		})
	}
}
