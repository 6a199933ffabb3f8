package service_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"tidings/event"
	"tidings/internal/metrics"
	"tidings/internal/store"
	"tidings/internal/task"
	"tidings/internal/testenv"
	"tidings/internal/wake"
	"tidings/model"
	"tidings/service"
	"tidings/service/channel"
	"tidings/service/forum"
	"tidings/service/inbox"
	"tidings/service/text"
	"tidings/service/upkeep"
)

// These names let one struct embed all three.
type (
	forumService  = forum.Service
	inboxService  = inbox.Service
	upkeepService = upkeep.Service
)

// settings are what a test may change before its site starts.
type settings struct {
	forum   forum.Options
	inbox   inbox.Options
	types   []inbox.TypeRule
	wording map[string]text.Wording
}

// site is the services with no consumer and no job runner, so that a test decides when, in what order
// and how often each event arrives and each task runs.
type site struct {
	*forumService
	*inboxService
	*upkeepService
	tasks *task.Runner
	t     require.TestingT
	ctx   context.Context //nolint:containedctx // It is the test's.
	store *store.Store
	db    *sql.DB
	// position is that of the last event taken from the outbox, and fired holds all that were taken.
	position int64
	fired    []event.Event
	// committed, if set, is called after each commit that changed an inbox.
	committed atomic.Pointer[func()]
}

// The users whom newSite registers. Ann wrote the post with the id 1.
const ann, bob, cat, dan model.ID = 1, 2, 3, 4

var (
	backend   = service.Caller{Backend: true}
	firstPost = model.EntityPost.Of(1)
)

func as(user model.ID) service.Caller { return service.Caller{UserID: user} }

func emptySite(t *testing.T, options ...func(*settings)) *site {
	t.Helper()
	f := &site{t: t, ctx: t.Context()}
	where := store.Options{MySQLDSN: testenv.MySQLDSN(t), DataDir: t.TempDir(), Pool: 8, CacheBytes: 8 << 20, Notify: func(topics ...string) {
		isInbox := func(topic string) bool { return strings.HasPrefix(topic, "u:") }
		if hook := f.committed.Load(); hook != nil && slices.ContainsFunc(topics, isInbox) {
			(*hook)()
		}
	}}
	var err error
	f.store, err = store.Open(f.ctx, where)
	f.ok(nil, err)
	f.ok(f.store.Migrate(f.ctx))
	if where.MySQLDSN != "" {
		f.db, err = sql.Open("mysql", where.MySQLDSN)
	} else {
		f.db, err = sql.Open("sqlite", filepath.Join(where.DataDir, store.SQLiteFile))
	}
	f.ok(nil, err)
	t.Cleanup(func() {
		assert.NoError(t, f.db.Close())
		assert.NoError(t, f.store.Close())
	})

	f.start(t, options...)
	return f
}

// start runs the services. Calling it again is a restart with other settings.
func (f *site) start(t *testing.T, options ...func(*settings)) {
	t.Helper()
	f.ok(nil, f.store.Write(f.ctx, func(tx *store.Tx) error {
		tx.EmptyCaches() // A real restart loses the cache.
		return nil
	}))
	f.tasks = task.NewRunner(f.store)
	opts := settings{
		forum: forum.Options{Store: f.store, Tasks: f.tasks, Metrics: metrics.New()},
		inbox: inbox.Options{Store: f.store, Tasks: f.tasks, Metrics: metrics.New(), Bus: wake.New(nil, "", slog.New(slog.DiscardHandler))},
	}
	for _, option := range options {
		option(&opts)
	}
	opts.inbox.Types = must(inbox.LoadTypes(f.ctx, f.store, opts.types))
	opts.inbox.Catalog = must(text.NewCatalog("", opts.wording))
	opts.forum.Topics, opts.forum.CheckEvent = opts.inbox.Types.Topics(), opts.inbox.Types.CheckEvent
	f.forumService, f.inboxService, f.upkeepService = forum.New(opts.forum), inbox.New(opts.inbox), upkeep.New(f.store, nil)
	testenv.Run(t, f.forumService.Run)
	testenv.Run(t, f.inboxService.Run)
}

func newSite(t *testing.T, options ...func(*settings)) *site {
	t.Helper()
	f := emptySite(t, options...)
	for i, name := range []string{"ann", "bob", "cat", "dan"} {
		f.ok(f.PutUser(f.ctx, backend, model.ID(i+1), forum.UserInput{Username: model.Some(name)}))
	}
	f.publish(1, ann, forum.PostInput{})
	return f
}

var webhook = channel.Channel{Name: channel.WebhookName}.Route()

func withWebhooks(opts *settings) { opts.inbox.Routes = []inbox.Route{webhook} }

func (f *site) ok(_ any, err error) { require.NoError(f.t, err) }

// must unwraps the result of a call that has no reason to fail.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// decoded is must for an answer that comes as JSON.
func decoded[T any](encoded service.Encoded[T], err error) (value T) {
	if err := json.Unmarshal(must(encoded, err), &value); err != nil {
		panic(err)
	}
	return value
}

// atOnce runs act for n users at once, with ids from 1001.
func (f *site) atOnce(n int, act func(user model.ID) error) {
	var group errgroup.Group
	group.SetLimit(500)
	for i := range n {
		group.Go(func() error { return act(model.ID(1001 + i)) })
	}
	f.ok(nil, group.Wait())
}

func failure(_ any, err error) error { return err }

func (f *site) publish(id, author model.ID, in forum.PostInput) {
	in.AuthorID, in.Title, in.URL = model.Some(author), model.Some("Post "+id.String()), model.Some("/p/"+id.String()+"#c{commentId}")
	f.ok(f.PutPost(f.ctx, backend, id, in))
}

func (f *site) restrict(post model.ID, audience string) {
	f.ok(f.PutPost(f.ctx, backend, post, forum.PostInput{Audience: model.Some(audience)}))
}

func (f *site) admit(user model.ID, audiences ...string) {
	f.ok(f.PutUser(f.ctx, backend, user, forum.UserInput{Audiences: model.Some(audiences)}))
}

func (f *site) hidePost(post model.ID, hidden bool) {
	f.ok(f.PutPost(f.ctx, backend, post, forum.PostInput{Hidden: model.Some(hidden)}))
}

func (f *site) suspend(user model.ID, suspended bool) {
	f.ok(f.PutUser(f.ctx, backend, user, forum.UserInput{Suspended: model.Some(suspended)}))
}

func (f *site) setState(comment model.ID, state model.CommentState) {
	f.ok(f.EditComment(f.ctx, backend, comment, forum.CommentChange{State: &state}))
}

func (f *site) like(user model.ID, entity model.Entity, liked bool) {
	f.ok(f.Like(f.ctx, as(user), entity, liked))
}

func (f *site) follow(user, followee model.ID, following bool) {
	f.ok(f.Follow(f.ctx, as(user), followee, following))
}

func (f *site) subscribe(user, post model.ID, level model.Level) {
	f.ok(f.Subscribe(f.ctx, as(user), post, forum.Subscription{Level: level}))
}

func (f *site) prefer(user model.ID, t model.Type, channels inbox.Switches) {
	f.ok(f.ChangePreferences(f.ctx, as(user), inbox.PreferencesInput{Types: map[model.Type]inbox.Switches{t: channels}}))
}

// say comments on the first post.
func (f *site) say(user, parent model.ID, content string) model.ID {
	return must(f.AddComment(f.ctx, as(user), 1, forum.CommentInput{CommentText: forum.CommentText{Content: content}, ParentID: parent})).ID
}

func (f *site) editAs(caller service.Caller, comment model.ID, in forum.CommentText) (forum.Comment, error) {
	return f.EditComment(f.ctx, caller, comment, forum.CommentChange{Content: &in.Content, MentionIDs: in.MentionIDs})
}

func (f *site) edit(user, comment model.ID, content string) {
	f.ok(f.editAs(as(user), comment, forum.CommentText{Content: content}))
}

// codeOf returns the code of a refusal.
func codeOf(err error) string {
	if refusal, ok := errors.AsType[*model.Error](err); ok {
		return refusal.Code
	}
	return fmt.Sprint("no refusal: ", err)
}

func (f *site) readThrough(user model.ID, seq int64) inbox.Summary {
	return decoded(f.MarkRead(f.ctx, as(user), inbox.ReadInput{Through: &seq}))
}

func (f *site) summary(user model.ID) inbox.Summary { return decoded(f.Summary(f.ctx, as(user))) }

// take returns the events fired since the last call.
func (f *site) take() (events []event.Event) {
	f.ok(nil, f.store.Read(f.ctx, func(tx *store.Tx) error {
		for records, _ := tx.RecordsAfter(f.position); len(records) > 0; records, _ = tx.RecordsAfter(f.position) {
			for _, r := range records {
				events, f.position = append(events, must(event.Decode(r.Topic, r.Value))), r.Position
			}
		}
		return nil
	}))
	f.fired = append(f.fired, events...)
	return events
}

// forInbox leaves out the events on the topic that the inbox does not read.
func forInbox(events []event.Event) []event.Event {
	return slices.DeleteFunc(slices.Clone(events), func(e event.Event) bool { return e.Topic == event.Review })
}

// receive delivers the events one at a time, in the order given.
func (f *site) receive(events ...event.Event) {
	for i := range events {
		f.ok(nil, f.Receive(f.ctx, forInbox(events[i:i+1])))
	}
}

// jobs returns what waits in the queues.
func (f *site) jobs(queues ...string) (jobs []model.Job) {
	f.ok(nil, f.store.Read(f.ctx, func(tx *store.Tx) error {
		for _, queue := range queues {
			for _, ready := range tx.Queue(queue, "test").Oldest(1000) {
				jobs = append(jobs, *tx.Job(ready.ID))
			}
		}
		return nil
	}))
	return jobs
}

// runTasks runs tasks until none is left. Each runs twice, as it would after a crash at its very end.
func (f *site) runTasks() {
	for more := true; more; {
		jobs := f.jobs(task.FanoutQueue, task.SweepQueue)
		for _, job := range jobs {
			f.ok(nil, f.tasks.Run(f.ctx, job))
			f.ok(nil, f.tasks.Run(f.ctx, job))
			f.finish(job)
		}
		more = len(jobs) > 0
	}
}

func (f *site) finish(job model.Job) {
	f.ok(nil, f.store.Write(f.ctx, func(tx *store.Tx) error {
		queue := tx.Queue(job.Queue, "test")
		queue.Claim([]model.ID{job.ID}, 0)
		queue.Finish([]model.ID{job.ID})
		return nil
	}))
}

// step runs a queue's first task until it has changed some inboxes, and then stops its worker.
func (f *site) step(queue string) {
	ctx, stop := context.WithCancel(f.ctx)
	defer stop()
	f.committed.Store(new(func() { stop() }))
	defer f.committed.Store(nil)
	require.ErrorIs(f.t, f.tasks.Run(ctx, f.jobs(queue)[0]), context.Canceled)
}

// settle delivers what has been fired and runs the tasks, until nothing is left to do.
func (f *site) settle() {
	for events := f.take(); ; {
		f.ok(nil, f.Receive(f.ctx, forInbox(events)))
		f.runTasks()
		if events = f.take(); len(events) == 0 {
			return
		}
	}
}

// replay delivers every event so far again, newest first.
func (f *site) replay() {
	events := slices.Clone(f.fired)
	slices.Reverse(events)
	f.receive(events...)
	f.runTasks()
}

// count counts rows, given what follows FROM.
func (f *site) count(from string, args ...any) (n int) {
	f.ok(nil, f.db.QueryRowContext(f.ctx, "SELECT COUNT(*) FROM "+from, args...).Scan(&n))
	return n
}

// allPages follows a list's cursors to its end.
func allPages[T any](limit int, list func(p service.Paging) (service.Page[T], error)) (items []T) {
	for p := (service.Paging{Limit: limit}); ; {
		page := must(list(p))
		if items = append(items, page.Items...); page.NextCursor == "" {
			return items
		}
		p.Cursor = string(page.NextCursor)
	}
}

func (f *site) list(user model.ID, filter inbox.Filter, limit int) []inbox.Notification {
	return allPages(limit, func(p service.Paging) (service.Page[inbox.Notification], error) {
		return decoded(f.Notifications(f.ctx, as(user), filter, p)), nil
	})
}

func (f *site) actors(user, item model.ID, limit int) []model.ID {
	return idsOf(allPages(limit, func(p service.Paging) (service.Page[forum.Actor], error) {
		return f.Actors(f.ctx, as(user), item, p)
	}))
}

func idsOf(actors []forum.Actor) (ids []model.ID) {
	for _, actor := range actors {
		ids = append(ids, actor.ID)
	}
	return ids
}

// items returns a whole inbox, having checked that every count equals what its list returns.
func (f *site) items(user model.ID) []inbox.Notification {
	items, summary := f.list(user, inbox.Filter{}, 20), f.summary(user)
	counted := map[model.Type]inbox.TypeSummary{}
	var unread []inbox.Notification
	for i, item := range items {
		require.True(f.t, i == 0 || item.Seq < items[i-1].Seq, "the list is in seq order")
		require.Len(f.t, item.Actors, int(min(item.ActorCount, 3)))
		tally := counted[item.Type]
		if tally.Total++; tally.Latest == nil {
			tally.Latest = &item
		}
		if !item.Read {
			tally.Unread++
			unread = append(unread, item)
		}
		counted[item.Type] = tally
	}
	for t := range counted {
		require.Contains(f.t, summary.Types, t)
	}
	for t := range summary.Types {
		require.Equal(f.t, counted[t], summary.Types[t], "the summary of %s", t)
	}
	require.Len(f.t, unread, int(summary.Unread))
	require.Equal(f.t, unread, f.list(user, inbox.Filter{Unread: true}, 20))
	return items
}

// outline puts an item in a line such as "like p1 c7 by [3 2] read".
func outline(t model.Type, post, comment model.ID, actors []model.ID, read bool) string {
	line := t.String()
	if post != 0 {
		line += " p" + post.String()
	}
	if comment != 0 {
		line += " c" + comment.String()
	}
	if len(actors) > 0 {
		line += fmt.Sprint(" by ", actors)
	}
	if read {
		line += " read"
	}
	return line
}

// expect compares an inbox with outlines, newest first.
func (f *site) expect(user model.ID, want ...string) {
	var got []string
	for _, n := range f.items(user) {
		got = append(got, outline(n.Type, n.PostID, n.CommentID, idsOf(n.Actors), n.Read))
	}
	require.Equal(f.t, want, got, "the inbox of user %d", user)
}
