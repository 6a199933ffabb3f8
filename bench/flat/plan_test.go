package flat

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"modernc.org/sqlite"

	"tidings/internal/apptest"
	"tidings/internal/store"
	"tidings/internal/task"
	"tidings/model"
	"tidings/service/upkeep"
	"tidings/service/upkeep/operate"
)

// slack is how many rows a statement may examine beyond those that it names or returns. Every list in
// the planned forum is several times as long.
const slack = 150

var planned = Size{Notifications: 3000, Unread: 2400, Thread: 1200, Actors: 600, Followers: 600, DeadLetters: 600}

var (
	// These have a row for each group, topic, queue or lock.
	boundedTable = regexp.MustCompile(`(?:FROM|UPDATE) \W?(heads|locks|cursors|outbox_topics|queue_errors)\b`)
	reads        = regexp.MustCompile(`^(SELECT|UPDATE|DELETE) `)
	literals     = regexp.MustCompile(`\(?-?\d+[\d,()-]*`)
	locking      = regexp.MustCompile(` FOR (UPDATE|SHARE)$`)
	deletion     = regexp.MustCompile(`^DELETE .*?FROM (\w+)`)
	update       = regexp.MustCompile(`^UPDATE (.*?) SET (.*?) WHERE `)
)

// visits counts SQLite's rows. A function that is not deterministic is called for each row examined.
var visits atomic.Int64

func init() {
	sqlite.MustRegisterScalarFunction("visited", 0, func(*sqlite.FunctionContext, []driver.Value) (driver.Value, error) {
		visits.Add(1)
		return true, nil
	})
}

// examiner runs each statement again as a SELECT, just before the server does, and counts the rows
// that the database examines. A scan shows as too many, and so does a sort of an unbounded range.
type examiner struct {
	db Database

	mu     sync.Mutex
	seen   map[string]bool
	faults map[string]string
}

func newExaminer(db Database) *examiner {
	return &examiner{db: db, seen: map[string]bool{}, faults: map[string]string{}}
}

func (e *examiner) trace(ctx context.Context, text string, args []any) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for statement := range strings.SplitSeq(text, ";") {
		own := args[:strings.Count(statement, "?")]
		args = args[len(own):]
		if !reads.MatchString(statement) || boundedTable.MatchString(statement) || e.seen[fmt.Sprint(statement, own)] {
			continue
		}
		e.seen[fmt.Sprint(statement, own)] = true
		if fault := e.judge(context.WithoutCancel(ctx), statement, own); fault != "" {
			e.faults[literals.ReplaceAllString(statement, "N")] = fault
		}
	}
}

func (e *examiner) judge(ctx context.Context, statement string, args []any) string {
	query := deletion.ReplaceAllString(locking.ReplaceAllString(statement, ""), "SELECT 1 FROM $1")
	if parts := update.FindStringSubmatch(query); parts != nil {
		query, args = "SELECT 1 FROM "+parts[1]+" WHERE "+query[len(parts[0]):], args[strings.Count(parts[2], "?"):]
	}
	examined, returned, err := e.examine(ctx, query, args)
	if err != nil {
		return err.Error()
	}
	_, condition, _ := strings.Cut(query, " WHERE ")
	// A row may cost a seek, a step past it, and a look at another table.
	allowed := 3*(returned+int64(strings.Count(condition, ","))) + slack
	if strings.HasPrefix(query, "SELECT COUNT(*) FROM notifications") {
		allowed += store.SeqsPerBlock
	}
	if strings.HasSuffix(query, fmt.Sprintf(" LIMIT %d) AS first_rows", store.CountLimit)) {
		allowed += 2 * store.CountLimit // MySQL reads each row from the index, and again from a temporary table.
	}
	if examined > allowed {
		return fmt.Sprintf("examined %d rows to return %d", examined, returned)
	}
	return ""
}

func (e *examiner) examine(ctx context.Context, query string, args []any) (examined, returned int64, err error) {
	if !strings.Contains(query, " FROM ") {
		return 0, 0, nil // It reads no table.
	}
	conn, err := e.db.Conn(ctx)
	if err != nil {
		return 0, 0, err
	}
	defer conn.Close()
	counter := func() (total int64) {
		_ = eachRow(ctx, conn, "SHOW SESSION STATUS LIKE 'Handler_read%'", nil, func(rows *sql.Rows) error {
			var name, value string
			err := rows.Scan(&name, &value)
			n, _ := strconv.ParseInt(value, 10, 64)
			total += n
			return err
		})
		return total
	}
	if e.db.SQLite {
		counter, query = visits.Load, strings.ReplaceAll(query, " WHERE ", " WHERE visited() AND ")
		if !strings.Contains(query, " WHERE ") {
			return 0, 0, fmt.Errorf("it has no condition: %s", query)
		}
	} else if _, err := conn.ExecContext(ctx, "SET optimizer_switch = 'index_condition_pushdown=off'"); err != nil {
		return 0, 0, err // With it on, the rows that the engine passes over would not be counted.
	}
	before := counter()
	err = eachRow(ctx, conn, query, args, func(*sql.Rows) error { returned++; return nil })
	return counter() - before, returned, err
}

func eachRow(ctx context.Context, conn *sql.Conn, query string, args []any, row func(*sql.Rows) error) error {
	rows, err := conn.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := row(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// take returns the faults found since it was last called.
func (e *examiner) take() map[string]string {
	e.mu.Lock()
	defer e.mu.Unlock()
	faults := e.faults
	e.faults = map[string]string{}
	return faults
}

func TestNoStatementExaminesMoreThanItNeeds(t *testing.T) {
	server, v := seeded(t, planned)
	e := newExaminer(v.DB)

	for name, statement := range map[string]string{
		"a scan":            "SELECT id FROM comments WHERE content = 'absent'",
		"a sort":            "SELECT id FROM notifications WHERE user_id = 1 ORDER BY updated_at LIMIT 1",
		"a count":           "SELECT COUNT(*) FROM follows WHERE followee_id = 2",
		"an index's filter": "SELECT id FROM notifications WHERE user_id = 1 AND seq % 100000 = 0",
		"a deletion":        "DELETE FROM likes WHERE created_at = 0",
	} {
		e.trace(t.Context(), statement, nil)
		assert.Contains(t, fmt.Sprint(e.take()), "examined", "%s must be caught", name)
	}

	server.App.Store.Trace(e.trace)
	for _, stop := range planned.Tour() {
		_, err := v.Visit(t.Context(), stop)
		require.NoError(t, err)
		assert.Empty(t, e.take(), stop.Name())
	}
	require.NoError(t, server.App.Forum.ExpireIdempotencyKeys(t.Context()))
	assert.Empty(t, e.take(), "expiring receipts")
}

func TestWatchingCostsNoMoreAsJobsPileUp(t *testing.T) {
	const pile = 3 * store.CountLimit
	server, v := seeded(t, Small())
	// No worker has the queue "retired", and the fan-outs are never due, so the jobs stay as they are.
	fanOut := fmt.Sprintf(`{"task":"fan-out","progress":{"Cause":{"ActorID":%d},"Crowd":"followers"}}`, star)
	for _, jobs := range []struct {
		queue string
		state model.JobState
	}{
		{"retired", model.JobReady}, {"retired", model.JobRunning}, {"retired", model.JobRetrying}, {"retired", model.JobDead},
		{task.FanoutQueue, model.JobRetrying},
	} {
		var runAt int64
		if jobs.state == model.JobRunning || jobs.state == model.JobRetrying {
			runAt = 1 << 62
		}
		_, err := v.DB.ExecContext(t.Context(), `INSERT INTO jobs (queue, order_key, origin, payload, state, attempts, run_at, owner, last_error, created_at)
			SELECT ?, '', CONCAT(?, '/', user_id, '/', id), ?, ?, 1, ?, '', '', 1 FROM notifications LIMIT ?`,
			jobs.queue, jobs.state, []byte(fanOut), jobs.state, runAt, pile)
		require.NoError(t, err)
	}

	e := newExaminer(v.DB)
	e.trace(t.Context(), "SELECT COUNT(*) FROM jobs WHERE state = 0 AND queue = 'retired'", nil)
	assert.Contains(t, fmt.Sprint(e.take()), "examined", "an exact count must be caught")

	server.App.Store.Trace(e.trace)
	for _, stop := range []Stop{
		open("/metrics"), at("GET /admin/status"), at("GET /admin/overview"), at("GET /admin/dead-letters"), at("GET /announcements"),
	} {
		_, err := v.Visit(t.Context(), stop)
		require.NoError(t, err)
		assert.Empty(t, e.take(), stop.Name())
	}

	const limit = store.CountLimit
	status := apptest.Get[upkeep.Status](server.Client, "/admin/status")
	assert.Equal(t, upkeep.Status{Pending: new(int64(limit)), Retrying: 2 * limit, Dead: limit + 1, Capped: true}, status)
	overview := apptest.Get[operate.Overview](server.Client, "/admin/overview")
	assert.Contains(t, overview.Queues, operate.Queue{Name: "retired", Waiting: limit, Running: limit, Retrying: limit, Dead: limit, OldestAt: 1})
	assert.True(t, overview.FanoutCapped)
	assert.Equal(t, 100*Small().Followers, overview.FanoutRemaining)
}
