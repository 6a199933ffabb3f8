package channel

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestRetryAfter(t *testing.T) {
	now := time.Date(2027, 1, 2, 7, 0, 0, 0, time.UTC)
	for header, want := range map[string]time.Duration{
		"120":                           2 * time.Minute,
		"Sat, 02 Jan 2027 07:05:00 GMT": 5 * time.Minute,
		"Sat, 02 Jan 2027 06:00:00 GMT": 0,
		"4000000000":                    24 * time.Hour,
		"-5":                            0,
		"soon":                          0,
		"":                              0,
	} {
		assert.Equal(t, want, retryAfter(header, now), header)
	}
}

func TestRetriesSpanAboutADay(t *testing.T) {
	var total time.Duration
	for i, wait := 1, webhookRetry.First; i < webhookRetry.Attempts; i, wait = i+1, min(2*wait, webhookRetry.Max) {
		total += wait * 7 / 8
	}
	assert.InDelta(t, 24, total.Hours(), 1)
}
