package jobs

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"tidings/internal/store"
	"tidings/internal/testenv"
	"tidings/model"
)

func TestAScheduledJobIsNotCountedOrRunUntilItIsDue(t *testing.T) {
	f := newFixture(t)
	ran := make(chan model.Job, 2)
	f.start(Queue{Handle: func(_ context.Context, job model.Job) error {
		ran <- job
		return nil
	}})
	f.write(func(tx *store.Tx) {
		tx.Schedule(model.Job{Queue: testQueue, Origin: "later"}, model.Now().Add(time.Hour))
	})
	f.enqueue(model.Job{})
	assert.Equal(t, "0", testenv.Receive(t, ran).Origin)
	f.awaitOnlyDead(0)
	assert.Empty(t, f.counts())
	assert.Empty(t, ran)

	due := model.Now().Add(100 * time.Millisecond)
	f.write(func(tx *store.Tx) { tx.Reschedule(testQueue, "later", due) })
	job := testenv.Receive(t, ran)
	assert.GreaterOrEqual(t, model.Now(), due)
	assert.Equal(t, due, job.CreatedAt, "its age counts from when it was due")
}

func TestPostponingUsesNoAttemptAndIsNoError(t *testing.T) {
	f := newFixture(t)
	var runs atomic.Int32
	last := make(chan model.Job, 1)
	f.start(Queue{Retry: Retry{Attempts: 1}, Handle: func(_ context.Context, job model.Job) error {
		if runs.Add(1) < 3 {
			return Postpone(model.Now())
		}
		last <- job
		return nil
	}})
	f.enqueue(model.Job{})
	job := testenv.Receive(t, last)
	assert.Zero(t, job.Attempts)
	assert.Empty(t, job.LastError)
	f.read(func(tx *store.Tx) { assert.Empty(t, tx.QueueErrors()) })
}
