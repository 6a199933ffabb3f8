package store

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"tidings/model"
)

// snapshotLife bounds how long reads wait for a database that has stopped answering.
const snapshotLife = 10 * time.Second

// Each read keeps its rows in memory while it waits for the others, and a page can be megabytes. So the reads in
// all snapshots together are bounded. One snapshot may have only half of them, in case it stalls.
const (
	readsPerSnapshot = 64
	maxSharedReads   = 2 * readsPerSnapshot
)

// A process counts as busy for busyFor after busyReads reads have had to share one snapshot.
const (
	busyReads = 8
	busyFor   = 50 * time.Millisecond
	// busyWait is how long a busy process lets the last snapshot's reads go on before it opens another. Each
	// snapshot costs several round trips, so fewer and larger ones leave more time for the reads.
	busyWait = 8 * time.Millisecond
)

// Busy reports whether reads are queueing for the processor or the database. Writers then do better to
// commit less often, and more at a time.
func (s *Store) Busy() bool { return model.Now() < model.Time(s.snapshots.busyUntil.Load()) }

// CachedView is View for the reads that users make. It sees every commit, by any process, that ended
// before it was called. fn must not change the rows that it reads, must wait for nothing but its Tx, and must
// make only quick queries, since other reads wait for them.
//
// Reads that arrive together share a snapshot. It is opened after they have all arrived, and its first
// query asks the change logs what the cache must no longer use. The reads then answer from the cache, and
// fetch whatever it lacks together, from that same snapshot.
func (s *Store) CachedView(ctx context.Context, fn func(tx *Tx) error) error {
	if s.cache == nil {
		return s.View(ctx, fn)
	}
	all := &s.snapshots
	if err := all.sharing.Acquire(ctx, 1); err != nil {
		return s.classify(failure{err})
	}
	defer all.sharing.Release(1)
	shared, err := s.awaitSnapshot(ctx)
	if err != nil {
		return s.classify(failure{err})
	}
	defer shared.leave()
	if shared.openErr != nil {
		return s.classify(shared.openErr)
	}

	tx := s.newTx(pipeline{ctx: ctx, dialect: s.dialect}, shared)
	err = fn(tx)
	if tx.fetched {
		s.cache.misses.Add(1)
	} else {
		s.cache.hits.Add(1)
	}
	if tx.err != nil {
		return s.classify(tx.err)
	}
	return err
}

// snapshots opens them one at a time, so each sees all that the one before it saw.
type snapshots struct {
	// sharing counts the reads in CachedView, and joining those whose snapshot has yet to open.
	sharing, joining *semaphore.Weighted

	mu sync.Mutex
	// next is the snapshot that arriving reads join. It is nil if none is waiting.
	next    *snapshot
	opening bool
	running sync.WaitGroup
	// busyUntil is a model.Time.
	busyUntil atomic.Int64

	// Only the goroutine that opens snapshots uses these.
	count uint64
	ends  logEnds
	// lastEnded is closed once the last snapshot's reads have finished.
	lastEnded chan struct{}
}

// snapshot is a read transaction that several reads share. They go in step: when each has either finished
// or asked for something, one round trip fetches all that was asked for.
type snapshot struct {
	// opened is closed once number, tx and openErr are set.
	opened  chan struct{}
	number  uint64
	tx      *Tx
	openErr error
	// end releases the connection.
	end func()

	mu sync.Mutex
	// active counts the reads that are neither finished nor waiting, and the opener until it is done.
	active  int
	waiting []*fetch
}

// fetch is what one read waits for: the rows that its tables want, and then any queries or call.
type fetch struct {
	tx      *Tx
	queries []query
	// unordered are queries that can be united with those of other reads.
	unordered []query
	call      func(shared *Tx)
	done      chan struct{}
}

// awaitSnapshot joins the next snapshot, and returns once that is open. The caller must then leave it.
func (s *Store) awaitSnapshot(ctx context.Context) (*snapshot, error) {
	if err := s.snapshots.joining.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer s.snapshots.joining.Release(1)
	shared := s.joinSnapshot()
	select {
	case <-shared.opened:
		return shared, nil
	case <-ctx.Done():
		shared.leave()
		return nil, ctx.Err()
	}
}

func (s *Store) joinSnapshot() *snapshot {
	all := &s.snapshots
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.next == nil {
		all.next = &snapshot{opened: make(chan struct{}), active: 1}
		all.running.Add(1)
	}
	all.next.mu.Lock()
	all.next.active++
	if all.next.active > busyReads {
		all.busyUntil.Store(int64(model.Now().Add(busyFor)))
	}
	all.next.mu.Unlock()
	if !all.opening {
		all.opening = true
		go s.openSnapshots()
	}
	return all.next
}

// openSnapshots runs until no read is waiting.
func (s *Store) openSnapshots() {
	all := &s.snapshots
	for more := true; more; {
		s.openNextSnapshot()
		all.mu.Lock()
		more = all.next != nil
		all.opening = more
		all.mu.Unlock()
	}
}

func (s *Store) openNextSnapshot() {
	all := &s.snapshots
	if s.Busy() && all.lastEnded != nil {
		select {
		case <-all.lastEnded:
		case <-time.After(busyWait):
		}
	}
	ended := make(chan struct{})
	all.lastEnded = ended
	ctx, cancel := context.WithTimeout(context.Background(), snapshotLife)
	// Reads keep joining while this waits for a connection, and for its turn on a busy processor.
	conn, err := s.reader.Conn(ctx)
	runtime.Gosched()
	all.mu.Lock()
	next := all.next
	all.next = nil
	all.mu.Unlock()

	defer next.leave()
	defer close(next.opened)
	next.end = func() {
		close(ended)
		if err == nil {
			rollback(ctx, conn)
			_ = conn.Close() // It fails only if the connection has been discarded.
		}
		cancel()
		all.running.Done()
	}
	if err != nil {
		next.openErr = failure{err}
		return
	}

	tx := s.newTx(pipeline{ctx: ctx, conn: s.traced(conn), dialect: s.dialect}, nil)
	tx.queue(statement{sql: "BEGIN"})
	changed, ends := changes{everything: true}, all.ends
	if all.count == 0 {
		ends = tx.logEnds()
	} else {
		changed, ends = tx.changesSince(ends)
	}
	if tx.err != nil {
		next.openErr = tx.err
		return
	}
	all.count, all.ends = all.count+1, ends
	s.cache.outdate(changed, all.count)
	next.number, next.tx = all.count, tx
}

// leave counts a read as finished.
func (s *snapshot) leave() {
	if waiting, last := s.deactivate(nil); last && len(waiting) > 0 {
		go s.fetchAll(waiting)
	} else if last {
		go s.end()
	}
}

// deactivate counts a read as no longer active. If it was the last, it is given the waiting reads, which
// then count as active again.
func (s *snapshot) deactivate(wants *fetch) (waiting []*fetch, last bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if wants != nil {
		s.waiting = append(s.waiting, wants)
	}
	s.active--
	if s.active > 0 {
		return nil, false
	}
	waiting, s.waiting, s.active = s.waiting, nil, len(s.waiting)
	return waiting, true
}

// fetchAll has the snapshot's Tx and those of the waiting reads to itself, since no read is active.
func (s *snapshot) fetchAll(waiting []*fetch) {
	var queries, unordered []query
	for _, f := range waiting {
		defer close(f.done)
		for i, t := range f.tx.tables {
			t.passWanted(s.tx.tables[i])
		}
		queries, unordered = append(queries, f.queries...), append(unordered, f.unordered...)
	}
	// A panic must fail the reads. They would otherwise cache the rows that were not fetched as absent.
	defer func() {
		if cause := recover(); cause != nil {
			s.tx.fail(fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
		}
	}()
	s.tx.load(append(queries, s.tx.united(unordered)...)...)
	for _, f := range waiting {
		if f.call != nil {
			f.call(s.tx)
		}
	}
}

// fetchShared returns once the snapshot has fetched the rows that the Tx wants, and run what else is asked for.
func (tx *Tx) fetchShared(wants *fetch) {
	shared := tx.snapshot
	wants.tx, wants.done = tx, make(chan struct{})
	if waiting, last := shared.deactivate(wants); last {
		shared.fetchAll(waiting)
	}
	<-wants.done
	tx.fetched, tx.err = true, shared.tx.err
	for i, t := range tx.tables {
		t.takeWanted(shared.tx.tables[i])
	}
}
