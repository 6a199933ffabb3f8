package jobs

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"strings"
	"time"

	"tidings/model"
)

// maxReason is the most characters kept of an error.
const maxReason = 4000

// Retry says how often a job is tried. The wait doubles from First up to Max, and each is shortened
// at random by up to a quarter, so that jobs which failed together do not return together.
type Retry struct {
	// Attempts counts the first one too. Zero means 10.
	Attempts int
	// First is a second, and Max five minutes, if zero.
	First, Max time.Duration
}

func (r Retry) withDefaults() Retry {
	first := cmp.Or(r.First, time.Second)
	return Retry{Attempts: cmp.Or(r.Attempts, 10), First: first, Max: cmp.Or(r.Max, max(first, 5*time.Minute))}
}

func (r Retry) wait(failures int) time.Duration {
	wait := r.First
	for ; failures > 1 && wait < r.Max; failures-- {
		wait *= 2
	}
	wait = min(wait, r.Max)
	return wait - rand.N(wait/4+1)
}

// after returns the job as it stands once it has failed with err.
func (r Retry) after(job model.Job, err error) model.Job {
	if postponed, ok := errors.AsType[postponedError](err); ok {
		job.Owner, job.State, job.RunAt = "", model.JobScheduled, postponed.until
		return job
	}
	outage := model.KindOf(err) == model.Unavailable
	if !outage {
		job.Attempts++
	}
	job.Owner, job.LastError = "", reasonOf(err)
	if _, permanent := errors.AsType[permanentError](err); !outage && (permanent || job.Attempts >= r.Attempts) {
		job.State, job.RunAt = model.JobDead, 0
		return job
	}
	wait := r.wait(job.Attempts)
	if delayed, ok := errors.AsType[delayedError](err); ok {
		wait = max(wait, delayed.wait)
	}
	job.State, job.RunAt = model.JobRetrying, model.Now().Add(wait)
	return job
}

// reasonOf returns an error's text in a form that any database can store.
func reasonOf(err error) string {
	return fmt.Sprintf("%.*s", maxReason, strings.ToValidUTF8(err.Error(), "\uFFFD"))
}

type permanentError struct{ error }

func (e permanentError) Unwrap() error { return e.error }

// Permanent marks an error that trying again cannot cure, so the job is a dead letter at once.
// It returns nil for nil.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return permanentError{err}
}

type delayedError struct {
	error
	wait time.Duration
}

func (e delayedError) Unwrap() error { return e.error }

// RetryAfter sets the least wait before the next attempt, if one is left. It never shortens the
// backoff, which would use up a day's attempts in a minute. It returns nil for nil.
func RetryAfter(err error, wait time.Duration) error {
	if err == nil {
		return nil
	}
	return delayedError{err, wait}
}

type postponedError struct{ until model.Time }

func (postponedError) Error() string { return "the job is not due yet" }

// Postpone is what a handler returns to have its job run at a later time. That is no failure, and uses no attempt.
func Postpone(until model.Time) error { return postponedError{until} }

// Guard calls fn, and turns a panic into an error that holds the stack.
func Guard(fn func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v\n%s", value, debug.Stack())
		}
	}()
	return fn()
}
