package handler

import (
	"math"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"tidings/model"
)

// writeLimiter gives each user a token bucket in this process.
type writeLimiter struct {
	rate  rate.Limit
	burst int

	mu sync.Mutex
	// A bucket left alone for as long as it takes to fill is the same as a new one. So buckets move to
	// older after that long, and those still there the next time are dropped.
	recent, older map[model.ID]*rate.Limiter
	turned        time.Time
}

func newWriteLimiter(perSecond float64, burst int) *writeLimiter {
	return &writeLimiter{rate: rate.Limit(perSecond), burst: burst}
}

func (l *writeLimiter) take(r *request) error {
	if l.rate == 0 {
		return nil
	}
	now := time.Now()
	bucket := l.bucket(r.caller.UserID, now)
	if bucket.AllowN(now, 1) {
		return nil
	}
	r.Header("Retry-After", strconv.Itoa(max(1, int(math.Ceil((1-bucket.TokensAt(now))/float64(l.rate))))))
	return model.Errorf(model.TooMany, "rate_limited", "a user may make %g writes a second, with a burst of %d", l.rate, l.burst)
}

func (l *writeLimiter) bucket(user model.ID, now time.Time) *rate.Limiter {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.recent == nil || now.Sub(l.turned).Seconds() > float64(l.burst)/float64(l.rate) {
		l.recent, l.older, l.turned = map[model.ID]*rate.Limiter{}, l.recent, now
	}
	bucket := l.recent[user]
	if bucket == nil {
		if bucket = l.older[user]; bucket == nil {
			bucket = rate.NewLimiter(l.rate, l.burst)
		}
		l.recent[user] = bucket
	}
	return bucket
}
