package consumer

import (
	"time"

	"tidings/internal/jobs"
)

// Retry says how often a listener is given an event that it fails. Attempts counts the first one too, and
// the wait between attempts doubles from First up to Max. The defaults are 10, a second and five minutes.
type Retry = jobs.Retry

// Permanent marks an error that trying again cannot cure, so the event is a dead letter at once. It
// returns nil for nil.
func Permanent(err error) error { return jobs.Permanent(err) }

// RetryAfter sets the least wait before the event's next attempt, if one is left. It returns nil for nil.
func RetryAfter(err error, wait time.Duration) error { return jobs.RetryAfter(err, wait) }
