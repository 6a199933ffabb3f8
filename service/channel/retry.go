package channel

import (
	"net/http"
	"strconv"
	"time"

	"tidings/consumer"
)

const longestRetryAfter = 24 * time.Hour

// RetryAsAsked has the next attempt after err wait as long as a reply's Retry-After says, if it has one.
func RetryAsAsked(err error, reply http.Header) error {
	if wait := retryAfter(reply.Get("Retry-After"), time.Now()); wait > 0 {
		return consumer.RetryAfter(err, wait)
	}
	return err
}

// retryAfter reads either form of the header, and returns 0 for anything else.
func retryAfter(header string, now time.Time) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return min(time.Duration(seconds)*time.Second, longestRetryAfter)
	}
	if at, err := http.ParseTime(header); err == nil {
		return min(max(at.Sub(now), 0), longestRetryAfter)
	}
	return 0
}
