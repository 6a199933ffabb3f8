package intake

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/event"
	"tidings/internal/redisconn"
	"tidings/internal/testenv"
	"tidings/model"
)

// forum is a list, and all that its workers have stored.
type forum struct {
	*testing.T
	client *redis.Client
	list   string

	mu       sync.Mutex
	failures int // Stores that fail before one succeeds.
	events   []event.Event
	dead     []model.Job
}

func newForum(t *testing.T) *forum {
	t.Helper()
	t.Parallel()
	url := testenv.RedisURL()
	if url == "" {
		url = "redis://" + miniredis.RunT(t).Addr()
	}
	return forumOn(t, url, testenv.Prefix(t)+"EVENT_QUEUE")
}

func forumOn(t *testing.T, url, list string) *forum {
	t.Helper()
	client, err := redisconn.Open(url)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, client.Close()) })
	return &forum{T: t, client: client, list: list}
}

func (f *forum) push(records ...string) {
	require.NoError(f, f.client.LPush(f.Context(), f.list, records).Err())
}

func (f *forum) store(keep func()) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.failures > 0 {
		f.failures--
		return errors.New("the database is down")
	}
	keep()
	return nil
}

func (f *forum) worker() *Intake {
	accept := func(_ context.Context, events []event.Event) error {
		return f.store(func() { f.events = append(f.events, events...) })
	}
	reject := func(_ context.Context, raw []byte, origin, _ string) error {
		return f.store(func() { f.dead = append(f.dead, model.Job{Origin: origin, Payload: raw}) })
	}
	return New(f.client, f.list, accept, reject, slog.New(slog.DiscardHandler))
}

// drain runs workers until, after during has returned, Redis holds no record.
func (f *forum) drain(workers int, during func()) {
	ctx, cancel := context.WithCancel(f.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	for range workers {
		running.Go(func() { assert.NoError(f, f.worker().Run(ctx)) })
	}
	if during != nil {
		during()
	}
	require.Eventually(f, func() bool {
		left, err := f.client.Exists(ctx, f.list, f.worker().held).Result()
		return err == nil && left == 0
	}, time.Minute, 10*time.Millisecond)
}

// storeAndDie stores a batch as a worker does that is killed before it can remove it.
func (f *forum) storeAndDie() *batch {
	doomed := f.worker()
	doomed.lease = 0
	b, err := doomed.take(f.Context())
	require.NoError(f, err)
	killed, kill := context.WithCancel(f.Context())
	kill()
	doomed.settle(killed, b)
	return b
}

func TestWorkersKeepTheOrder(t *testing.T) {
	f := newForum(t)
	records := make([]string, maxRecords+200)
	for i := range records {
		records[i] = likeWith("31", strconv.Itoa(i+1))
	}
	f.push(records[:maxRecords+100]...)
	f.drain(3, func() {
		for _, record := range records[maxRecords+100:] {
			f.push(record)
		}
	})

	require.Len(t, f.events, len(records))
	for i, e := range f.events {
		require.EqualValues(t, i+1, e.UserID)
		require.True(t, i == 0 || e.Time.After(f.events[i-1].Time), "times rise")
	}
	assert.WithinDuration(t, time.Now(), f.events[0].Time, time.Hour)
}

func TestBadRecordsAndOutagesCostNothingElse(t *testing.T) {
	f := newForum(t)
	f.failures = 2
	f.push(like, "broken", like)
	f.drain(1, nil)
	assert.Len(t, f.events, 2)
	require.Len(t, f.dead, 1)
	assert.Equal(t, "broken", string(f.dead[0].Payload))
}

func TestReplayKeepsTheIdentity(t *testing.T) {
	f := newForum(t)
	f.push(like, "broken")
	f.drain(1, nil)
	require.Len(t, f.dead, 1)
	job := f.dead[0]
	job.Payload = []byte(like) // As if a later release could read the record.
	require.NoError(t, f.worker().Queue().Handle(t.Context(), job))

	want := f.events[0]
	want.ID, want.Time = strings.TrimSuffix(want.ID, "0")+"1", want.Time.Add(time.Microsecond)
	assert.Equal(t, []event.Event{want}, f.events[1:])
}

func TestRepeatAfterACrashHasTheSameIdentity(t *testing.T) {
	f := newForum(t)
	comment := likeWith("LIKE", "COMMENT")
	f.push(comment, comment)
	f.storeAndDie()
	f.push(comment)
	f.drain(1, nil)

	require.Len(t, f.events, 5)
	assert.Equal(t, f.events[:2], f.events[2:4])
	ids := []string{f.events[2].ID, f.events[3].ID, f.events[4].ID}
	slices.Sort(ids)
	assert.Len(t, slices.Compact(ids), 3, "identical comments stay apart")
}

func TestLateWorkerLeavesTheNextBatchAlone(t *testing.T) {
	f := newForum(t)
	f.push(like)
	stale := f.storeAndDie()
	f.drain(1, nil)
	f.push(like)
	next := f.storeAndDie()

	f.worker().settle(t.Context(), stale)
	again, err := f.worker().take(t.Context())
	require.NoError(t, err)
	assert.Equal(t, next, again)
}
