package handler

import (
	"math"
	"net/http"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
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
	r.Header("Retry-After", strconv.Itoa(int(math.Ceil((1-bucket.TokensAt(now))/float64(l.rate)))))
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

const (
	maxInFlight = 2048
	// Bodies above smallBody share a budget of their own, so that they cannot crowd out the rest.
	smallBody   = 64 << 10
	largeBodies = 8 * maxBody
)

// loadLimiter bounds the requests in hand and the memory that their bodies take. Past that, a request
// is refused at once, so that those admitted are still answered quickly.
type loadLimiter struct {
	requests, bytes *semaphore.Weighted
}

func newLoadLimiter() *loadLimiter {
	return &loadLimiter{requests: semaphore.NewWeighted(maxInFlight), bytes: semaphore.NewWeighted(largeBodies)}
}

var errOverloaded = model.Errorf(model.Unavailable, "overloaded", "too many requests are in hand: try again shortly")

func (l *loadLimiter) admit(r *http.Request) (release func(), err error) {
	pool, weight := l.requests, int64(1)
	if r.ContentLength > smallBody {
		pool, weight = l.bytes, r.ContentLength
	}
	if !pool.TryAcquire(weight) {
		return nil, errOverloaded
	}
	return func() { pool.Release(weight) }, nil
}
