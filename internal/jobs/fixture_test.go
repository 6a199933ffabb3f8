package jobs

import (
	"log/slog"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"tidings/internal/metrics"
	"tidings/internal/store"
	"tidings/internal/store/storetest"
	"tidings/internal/testenv"
	"tidings/internal/wake"
	"tidings/model"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const testQueue = "work"

var errOutage = model.Errorf(model.Unavailable, "database_unavailable", "the database is unavailable")

type fixture struct {
	*testing.T
	store   *store.Store
	bus     *wake.Bus
	metrics *metrics.Metrics
	lease   time.Duration
	added   int
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	s, bus := storetest.OpenWithBus(t)
	return &fixture{T: t, store: s, bus: bus, metrics: metrics.New(), lease: 10 * time.Second}
}

// start runs the queue in a Runner of its own, as another process would.
func (f *fixture) start(q Queue) (stop func()) {
	r := New(f.store, f.bus, f.metrics, slog.New(slog.DiscardHandler))
	r.lease, q.Name = f.lease, testQueue
	require.NoError(f, r.Add(q))
	return testenv.Run(f, r.Run)
}

func (f *fixture) write(fn func(tx *store.Tx)) {
	require.NoError(f, f.store.Write(f.Context(), func(tx *store.Tx) error {
		fn(tx)
		return nil
	}))
}

func (f *fixture) read(fn func(tx *store.Tx)) {
	require.NoError(f, f.store.Read(f.Context(), func(tx *store.Tx) error {
		fn(tx)
		return nil
	}))
}

// enqueue numbers the jobs' origins from 0, in the order given.
func (f *fixture) enqueue(jobs ...model.Job) {
	f.write(func(tx *store.Tx) {
		for i, job := range jobs {
			job.Queue, job.Origin = testQueue, strconv.Itoa(f.added+i)
			tx.Enqueue(job)
		}
	})
	f.added += len(jobs)
}

// spread returns jobs that take the keys in turn.
func spread(count, keys int) []model.Job {
	jobs := make([]model.Job, count)
	for i := range jobs {
		jobs[i].Key = strconv.Itoa(i % keys)
	}
	return jobs
}

func (f *fixture) counts() map[model.JobState]int64 {
	counts := map[model.JobState]int64{}
	f.read(func(tx *store.Tx) {
		for _, c := range tx.CountJobs() {
			counts[c.State] = c.Total
		}
	})
	return counts
}

// awaitOnlyDead waits until nothing is left but that many dead letters.
func (f *fixture) awaitOnlyDead(dead int64) {
	f.Helper()
	testenv.Await(f, "the queue to empty", func() bool {
		c := f.counts()
		return c[model.JobReady]+c[model.JobRunning]+c[model.JobRetrying] == 0 && c[model.JobDead] == dead
	})
}

func (f *fixture) job(id model.ID) (job *model.Job) {
	f.read(func(tx *store.Tx) { job = tx.Job(id) })
	return job
}
