package store

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"slices"
	"time"

	"gorm.io/gorm"

	"tidings/model"
)

// Tx is a unit of work. Callers change rows in memory, through its tables, and it writes all the
// changes as a few multi-row statements when it commits, or before a query that might see them.
//
// As with a bufio.Writer, its first failure sticks: later calls do nothing and return empty results,
// and the Store's method returns that failure in place of whatever the caller made of them.
type Tx struct {
	Inboxes            Table[model.ID, model.Inbox]
	Notifications      Table[model.NotificationKey, model.Notification]
	Deliveries         Table[model.DeliveryKey, model.Delivery]
	Mutes              Table[model.MuteKey, model.Mute]
	Blocks             Table[model.BlockKey, model.Block]
	PushSubscriptions  Table[model.PushSubscriptionKey, model.PushSubscription]
	Users              Table[model.ID, model.User]
	Posts              Table[model.ID, model.Post]
	Comments           Table[model.ID, model.Comment]
	Reports            Table[model.ReportKey, model.Report]
	Lookups            Table[model.Entity, model.Lookup]
	Likes              Table[model.LikeKey, model.Like]
	Follows            Table[model.FollowKey, model.Follow]
	Subscriptions      Table[model.SubscriptionKey, model.Subscription]
	Announcements      Table[model.ID, model.Announcement]
	Tombstones         Table[model.Entity, model.Tombstone]
	IdempotencyRecords Table[model.IdempotencyKey, model.IdempotencyRecord]
	heads              Table[model.ID, model.Head]

	pipeline
	store     *Store
	tables    []table
	events    []Record
	jobs      []model.Job
	subtotals subtotals
	wake      []string
	// lockRank is that of the last lock taken.
	lockRank lockRank
	wrote    bool
	changes  changes

	// snapshot is nil except in a CachedView. fetched is true once that has needed the database.
	snapshot *snapshot
	fetched  bool
	sources  sources
}

const (
	primary      = "PRIMARY"
	deliveryLock = "delivery"
	headID       = 1
)

// newTx returns a Tx that uses the pipeline's connection or, if there is a snapshot, that and the cache.
func (s *Store) newTx(p pipeline, shared *snapshot) *Tx {
	tx := &Tx{store: s, pipeline: p, snapshot: shared}
	// Tables load in this order, so locks are taken before the rows that they guard are read.
	tx.tables = []table{
		openTable(tx, &tx.heads, nil),
		openTable(tx, &tx.Inboxes, inboxRule),
		openTable(tx, &tx.Notifications, itemRule),
		openTable(tx, &tx.Deliveries, deliveryRule),
		openTable(tx, &tx.Mutes, muteRule),
		openTable(tx, &tx.Blocks, blockRule),
		// A lookup that is read as answered must come with the user or post that the answer stored.
		openTable(tx, &tx.Lookups, lookupRule),
		openTable(tx, &tx.Users, userRule),
		openTable(tx, &tx.Posts, postRule),
		openTable(tx, &tx.Comments, commentRule),
		openTable(tx, &tx.Reports, nil),
		openTable(tx, &tx.Likes, likeRule),
		openTable(tx, &tx.Follows, followRule),
		openTable(tx, &tx.Subscriptions, subscriptionRule),
		openTable(tx, &tx.Announcements, announcementRule),
		openTable(tx, &tx.Tombstones, tombstoneRule),
		openTable(tx, &tx.IdempotencyRecords, nil),
		openTable(tx, &tx.PushSubscriptions, nil),
	}
	return tx
}

func (s *Store) run(ctx context.Context, pool *sql.DB, begin string, fn func(tx *Tx) error) error {
	conn, err := pool.Conn(ctx)
	if err != nil {
		return failure{err}
	}
	defer conn.Close()

	tx := s.newTx(pipeline{ctx: ctx, conn: s.traced(conn), dialect: s.dialect}, nil)
	if tx.writing = pool == s.writer; tx.writing {
		tx.heads.locking = s.dialect.locking("UPDATE")
		tx.Inboxes.locking = tx.heads.locking
		tx.heads.lockRank, tx.Inboxes.lockRank = rankHead, rankInboxes
		tx.Inboxes.changed = func(before, after *model.Inbox) { tx.Wake(InboxTopic(cmp.Or(after, before).UserID)) }
		tx.subtotals = subtotals{}
		tx.Notifications.changed = tx.subtotals.move
	}

	open := begin != ""
	if open {
		tx.queue(statement{sql: begin})
		defer func() {
			if open {
				rollback(ctx, conn)
			}
		}()
	}
	if err = fn(tx); err == nil && open {
		tx.flushAllButHead()
		tx.logChanges()
		tx.flushHead()
		tx.queue(statement{sql: "COMMIT"})
		tx.send()
		open = tx.err != nil
	}
	if tx.err != nil {
		return tx.err
	}
	if err == nil && len(tx.wake) > 0 && s.notify != nil {
		s.notify(tx.wake...)
	}
	return err
}

// rollback guarantees that no connection goes back to its pool inside a transaction.
func rollback(ctx context.Context, conn *sql.Conn) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if _, err := conn.ExecContext(ctx, "ROLLBACK"); err != nil {
		discard(conn)
	}
}

func discard(conn *sql.Conn) {
	_ = conn.Raw(func(any) error { return driver.ErrBadConn }) // That error is how to ask for it.
}

// Wake asks for the topics to be notified once the transaction has committed.
func (tx *Tx) Wake(topics ...string) { tx.wake = append(tx.wake, topics...) }

// load reads every row that the tables want, and then runs the queries, all in one round trip. It
// reports whether there was anything to read.
func (tx *Tx) load(then ...query) bool {
	if tx.snapshot != nil {
		tx.sources.untracked = tx.sources.untracked || len(then) > 0
		needed := len(then) > 0 || slices.ContainsFunc(tx.tables, table.wantsRows)
		if needed {
			tx.fetchShared(&fetch{queries: then})
		}
		return needed
	}
	var queries []query
	for _, t := range tx.tables {
		queries = t.loads(queries)
	}
	queries = append(queries, then...)
	tx.ask(queries...)
	return len(queries) > 0
}

// ask runs queries whose results are never cached.
func (tx *Tx) ask(queries ...query) {
	if tx.snapshot == nil {
		tx.pipeline.ask(queries...)
		return
	}
	tx.load(queries...)
}

// askUnordered is ask, after a sync, for queries that can be united.
func (tx *Tx) askUnordered(queries []query) {
	if tx.snapshot == nil {
		tx.sync()
		tx.ask(queries...)
		return
	}
	tx.sources.untracked = true
	tx.fetchShared(&fetch{unordered: queries})
}

// PreloadAll calls preload and loads what it asked for, until it asks for nothing new. Since Table.Preload returns
// the rows that are loaded by then, preload can follow references a level a round trip.
func (tx *Tx) PreloadAll(preload func()) {
	for preload(); tx.load(); {
		preload()
	}
}

// flush queues every change made so far.
func (tx *Tx) flush() {
	tx.flushAllButHead()
	tx.flushHead()
}

func (tx *Tx) flushAllButHead() {
	if !tx.writing {
		return
	}
	tx.wrote = tx.wrote || len(tx.jobs) > 0
	tx.flushEvents()
	for _, t := range tx.tables[1:] {
		t.flush()
	}
	tx.flushSubtotals()
	tx.flushJobs()
}

func (tx *Tx) flushHead() {
	if tx.writing {
		tx.tables[0].flush()
	}
}

// Changed reports whether any row of the tables has been changed, or any event or job added.
func (tx *Tx) Changed() bool {
	tx.flush()
	return tx.wrote
}

// sync readies the Tx for a statement that bypasses the tables: it holds the locks that were asked
// for, and the statement sees every change made so far.
func (tx *Tx) sync() {
	tx.load()
	tx.flush()
}

// exec queues a statement whose result does not matter.
func (tx *Tx) exec(sql string, args ...any) {
	tx.sync()
	tx.queue(statement{sql: sql, args: args})
}

// each runs a query, and calls row after scanning each result into the targets.
func (tx *Tx) each(text string, args, targets []any, row func()) {
	tx.sync()
	tx.ask(query{statement{sql: text, args: args}, func(rows scanner) error {
		err := rows.Scan(targets...)
		if err == nil {
			row()
		}
		return err
	}})
}

// orm runs one GORM call on the Tx's connection, and returns how many rows it read or changed.
func (tx *Tx) orm(call func(db *gorm.DB) *gorm.DB) (rows int64) {
	if tx.snapshot != nil {
		tx.sources.untracked = true
		tx.fetchShared(&fetch{call: func(shared *Tx) { rows = shared.orm(call) }})
		return rows
	}
	tx.sync()
	if tx.send(); tx.err != nil {
		return 0
	}
	db := tx.store.gorm.Session(&gorm.Session{Context: tx.ctx, NewDB: true})
	db.Statement.ConnPool = tx.conn
	result := call(db)
	tx.fail(result.Error)
	return result.RowsAffected
}

// from starts a query on a table, pinned to an index.
func (tx *Tx) from(db *gorm.DB, table, index string) *gorm.DB {
	return db.Table("?", gorm.Expr(table+tx.dialect.using(index)))
}

// Head returns the head. Change it only under Act.
func (tx *Tx) Head() *model.Head {
	return tx.heads.Ensure(model.Head{ID: headID})
}

// Tick returns the time of an action. Under Act, no two are equal and none goes backwards, whatever
// the machines' clocks do.
func (tx *Tx) Tick() model.Time {
	head := tx.Head()
	head.Clock = max(model.Now(), head.Clock+1)
	return head.Clock
}
