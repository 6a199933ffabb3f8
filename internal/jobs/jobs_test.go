package jobs

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/internal/store"
	"tidings/internal/testenv"
	"tidings/model"
)

// ledger checks that each key's jobs run one at a time, once each and in order.
type ledger struct {
	t     *testing.T
	total atomic.Int64

	mu      sync.Mutex
	running map[string]bool
	last    map[string]model.ID
}

func newLedger(t *testing.T) *ledger {
	return &ledger{t: t, running: map[string]bool{}, last: map[string]model.ID{}}
}

func (l *ledger) handle(_ context.Context, job model.Job) error {
	l.mu.Lock()
	assert.False(l.t, l.running[job.Key], "two jobs of the key %s ran at once", job.Key)
	assert.Greater(l.t, job.ID, l.last[job.Key])
	l.running[job.Key], l.last[job.Key] = true, job.ID
	l.mu.Unlock()

	time.Sleep(time.Millisecond) // The work, during which another job of the key could overlap.
	l.mu.Lock()
	defer l.mu.Unlock()
	l.running[job.Key] = false
	l.total.Add(1)
	return nil
}

func TestKeysStayInOrderAsRunnersComeAndGo(t *testing.T) {
	f, l := newFixture(t), newLedger(t)
	q := Queue{Handle: l.handle, Concurrency: 8}
	stop := f.start(q)
	for round := range 5 {
		next := f.start(q)
		f.enqueue(spread(400, 40)...)
		f.enqueue(spread(50, 1)...)
		testenv.Await(t, "some progress", func() bool { return l.total.Load() > int64(round*450+100) })
		stop()
		stop = next
	}
	f.awaitOnlyDead(0)
	assert.EqualValues(t, f.added, l.total.Load())
}

func TestEverySlotIsUsedAndNoMore(t *testing.T) {
	const slots = 1000
	f := newFixture(t)
	var running atomic.Int64
	full := make(chan struct{})
	fill := sync.OnceFunc(func() { close(full) })
	// Each key's jobs stand together, so the head of the queue holds too few keys to fill the slots.
	jobs := spread(4400, 1100)
	slices.SortStableFunc(jobs, func(a, b model.Job) int { return strings.Compare(a.Key, b.Key) })
	f.enqueue(jobs...)
	f.start(Queue{Concurrency: slots, Handle: func(ctx context.Context, _ model.Job) error {
		defer running.Add(-1)
		now := running.Add(1)
		if assert.LessOrEqual(t, now, int64(slots)); now == slots {
			fill()
		}
		select {
		case <-full:
		case <-ctx.Done():
		}
		return nil
	}})
	f.awaitOnlyDead(0)
}

func TestAHotKeyStarvesNoOtherAndIsNotAllLoaded(t *testing.T) {
	f := newFixture(t)
	f.enqueue(spread(3000, 1)...)
	f.enqueue(model.Job{Key: ""}, model.Job{Key: "a"}, model.Job{Key: "a"}, model.Job{Key: "b"})
	release := make(chan struct{})
	defer close(release)
	var others atomic.Int64
	f.start(Queue{Concurrency: 2, Handle: func(_ context.Context, job model.Job) error {
		if job.Key == "0" {
			<-release
		} else {
			others.Add(1)
		}
		return nil
	}})
	testenv.Await(t, "the other keys", func() bool { return others.Load() == 4 })
	assert.Less(t, f.counts()[model.JobRunning], int64(50))
}

func TestLargePayloadsAreClaimedUpToABound(t *testing.T) {
	f := newFixture(t)
	f.enqueue(slices.Repeat([]model.Job{{Payload: make([]byte, 1<<20)}}, 20)...)
	entered, release := make(chan struct{}, 20), make(chan struct{})
	f.start(Queue{Concurrency: 100, Handle: func(_ context.Context, job model.Job) error {
		assert.Len(t, job.Payload, 1<<20)
		entered <- struct{}{}
		<-release
		return nil
	}})
	testenv.Receive(t, entered)
	assert.EqualValues(t, maxBytes>>20, f.counts()[model.JobRunning])
	close(release)
	f.awaitOnlyDead(0)
}

func TestFailuresAreRetriedAndThenDead(t *testing.T) {
	f := newFixture(t)
	var tries [5]atomic.Int64
	f.enqueue(slices.Repeat([]model.Job{{Payload: []byte{0xff, 0}}}, len(tries))...)
	f.start(Queue{Retry: Retry{Attempts: 3, First: time.Millisecond}, Handle: func(_ context.Context, job model.Job) error {
		n, _ := strconv.Atoi(job.Origin)
		switch try := tries[n].Add(1); {
		case n == 0:
			return errors.New("\xff" + strings.Repeat("坏", 100_000))
		case n == 1:
			panic("out of luck")
		case n == 2:
			return Permanent(errors.New("hopeless"))
		case n == 3 && try < 3:
			return errors.New("not yet")
		}
		return nil
	}})
	f.awaitOnlyDead(3)

	for n, want := range []int64{3, 3, 1, 3, 1} {
		assert.Equal(t, want, tries[n].Load(), "job %d", n)
	}
	dead := NewDeadLetters(f.store)
	letters, _, err := dead.List(t.Context(), testQueue, 0, 10)
	require.NoError(t, err)
	assert.True(t, utf8.ValidString(letters[0].Reason))
	assert.Equal(t, maxReason, utf8.RuneCountInString(letters[0].Reason))
	assert.Contains(t, letters[1].Reason, "panic: out of luck")
	letter, err := dead.Get(t.Context(), letters[2].ID)
	require.NoError(t, err)
	assert.Equal(t, Letter{
		ID: letter.ID, Queue: testQueue, Origin: "2", Reason: "hopeless", Attempts: 1, CreatedAt: letter.CreatedAt, Payload: []byte{0xff, 0},
	}, letter)
}

func TestRetryWaits(t *testing.T) {
	r := Retry{Attempts: 1000, First: time.Second, Max: time.Minute}
	for failures, full := range map[int]time.Duration{1: time.Second, 3: 4 * time.Second, 999: time.Minute} {
		assert.InDelta(t, full*7/8, r.wait(failures), float64(full/8))
	}
	job := r.after(model.Job{}, RetryAfter(errors.New("busy"), time.Hour))
	assert.WithinDuration(t, time.Now().Add(time.Hour), job.RunAt.Std(), time.Minute)
	assert.Equal(t, 1, job.Attempts)

	job = Retry{Attempts: 1}.after(model.Job{}, RetryAfter(errOutage, time.Hour))
	assert.Equal(t, model.JobRetrying, job.State)
	assert.Zero(t, job.Attempts)
}

func TestAnOutageKeepsTheJobsPlaceAndProgress(t *testing.T) {
	f := newFixture(t)
	f.enqueue(model.Job{}, model.Job{Payload: []byte("second")})
	seen := make(chan string, 10)
	f.start(Queue{Retry: Retry{Attempts: 1}, Handle: func(_ context.Context, job model.Job) error {
		if seen <- string(job.Payload); len(job.Payload) >= 2 {
			return nil
		}
		f.write(func(tx *store.Tx) { tx.SaveProgress(job.ID, append(job.Payload, '.')) })
		return errOutage
	}})
	for _, want := range []string{"", ".", "..", "second"} {
		assert.Equal(t, want, testenv.Receive(t, seen))
	}
	f.awaitOnlyDead(0)
}

// startLong runs a job that saves its progress and then works until it is cancelled.
func (f *fixture) startLong() (started, cancelled <-chan model.Job, stop func()) {
	starts, cancels := make(chan model.Job, 10), make(chan model.Job, 10)
	return starts, cancels, f.start(Queue{Retry: Retry{Attempts: 1}, Handle: func(ctx context.Context, job model.Job) error {
		if len(job.Payload) > 0 {
			return nil
		}
		f.write(func(tx *store.Tx) { tx.SaveProgress(job.ID, []byte("half")) })
		starts <- job
		<-ctx.Done()
		cancels <- job
		return ctx.Err()
	}})
}

func TestALongJobKeepsItsLeaseAndIsReleasedAtAStop(t *testing.T) {
	f := newFixture(t)
	f.lease = 2 * time.Second
	f.enqueue(model.Job{})
	started, cancelled, stop := f.startLong()
	job := testenv.Receive(t, started)
	testenv.Await(t, "a renewal past the first lease", func() bool { return f.job(job.ID).RunAt > job.RunAt.Add(f.lease) })
	assert.Empty(t, cancelled)

	stop()
	left := f.job(job.ID)
	assert.Equal(t, model.JobReady, left.State)
	assert.Zero(t, left.Attempts)
	assert.Equal(t, "half", string(left.Payload))
}

func TestALostJobIsCancelledAndADeadWorkersIsTakenOver(t *testing.T) {
	f := newFixture(t)
	f.lease = 2 * time.Second
	f.enqueue(model.Job{})
	started, cancelled, _ := f.startLong()
	job := testenv.Receive(t, started)
	// A worker whose clock is far ahead takes the job, and then dies.
	until := model.Now().Add(f.lease)
	f.write(func(tx *store.Tx) {
		q := tx.Queue(testQueue, "other")
		q.Promote(model.Now().Add(time.Hour))
		q.Claim([]model.ID{job.ID}, until)
	})
	testenv.Receive(t, cancelled)
	f.awaitOnlyDead(0)
	assert.GreaterOrEqual(t, model.Now(), until)
}

func TestRateIsACap(t *testing.T) {
	f := newFixture(t)
	f.enqueue(spread(11, 11)...)
	began := time.Now()
	f.start(Queue{Concurrency: 11, Rate: 50, Handle: func(context.Context, model.Job) error { return nil }})
	f.awaitOnlyDead(0)
	assert.GreaterOrEqual(t, time.Since(began), 200*time.Millisecond)
}

func TestDeadLettersArePagedReplayedAndDropped(t *testing.T) {
	f := newFixture(t)
	const count = MaxPage + 3
	f.enqueue(slices.Repeat([]model.Job{{State: model.JobDead, Attempts: 9}}, count)...)
	f.write(func(tx *store.Tx) { tx.Enqueue(model.Job{Queue: "other", State: model.JobDead}) })
	dead, ctx := NewDeadLetters(f.store), t.Context()

	page, next, err := dead.List(ctx, "", 0, 0)
	require.NoError(t, err)
	require.Len(t, page, MaxPage)
	for queue, want := range map[string]int{"": 4, testQueue: 3, "other": 1, "absent": 0} {
		rest, end, err := dead.List(ctx, queue, next, 4)
		require.NoError(t, err)
		assert.Len(t, rest, want)
		assert.Zero(t, end)
	}

	require.NoError(t, dead.Drop(ctx, page[0].ID))
	require.NoError(t, dead.Replay(ctx, page[1].ID))
	assert.Equal(t, model.NotFound, model.KindOf(dead.Replay(ctx, page[0].ID)))
	assert.Equal(t, model.NotFound, model.KindOf(dead.Drop(ctx, page[1].ID)), "a live job cannot be dropped")
	replayed, err := dead.ReplayAll(ctx, testQueue)
	require.NoError(t, err)
	assert.Equal(t, count-2, replayed)

	var ran atomic.Int64
	f.start(Queue{Handle: func(_ context.Context, job model.Job) error {
		assert.Zero(t, job.Attempts)
		ran.Add(1)
		return nil
	}})
	f.awaitOnlyDead(1)
	assert.EqualValues(t, count-1, ran.Load())
	dropped, err := dead.DropAll(ctx, "")
	require.NoError(t, err)
	assert.Equal(t, 1, dropped)
	assert.Empty(t, f.counts())
}
