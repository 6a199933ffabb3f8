package consumer

import (
	"time"

	"tidings/internal/jobs"
)

// Retry says how often a listener or channel is given what it fails.
type Retry struct {
	// Attempts counts the first one too. Zero means 10.
	Attempts int
	// The wait between attempts doubles from First up to Max. Zero means a second, and five minutes.
	First, Max time.Duration
}

// Permanent marks an error that trying again cannot cure, so the event is a dead letter at once. It
// returns nil for nil.
func Permanent(err error) error { return jobs.Permanent(err) }

// RetryAfter sets the least wait before the event's next attempt, if one is left. It returns nil for nil.
func RetryAfter(err error, wait time.Duration) error { return jobs.RetryAfter(err, wait) }
