//go:build integration && linux

package faults

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/event"
	"tidings/internal/broker"
	"tidings/internal/wiring"
	"tidings/model"
	"tidings/service/inbox"
)

// stack opens the site's database and broker in the test's process, as an operator's command does.
func (s *site) stack() *wiring.Stack {
	stack, err := wiring.Open(s.t.Context(), s.cfg, slog.New(slog.DiscardHandler))
	require.NoError(s.t, err)
	s.t.Cleanup(func() { require.NoError(s.t, stack.Close()) })
	return stack
}

// throughLink returns the setting that takes one process to MySQL through a link of its own.
func (s *site) throughLink() (l link, setting string) {
	dsn, err := mysql.ParseDSN(s.cfg.MySQLDSN)
	require.NoError(s.t, err)
	l = s.link(dsn.Addr)
	dsn.Addr = l.Listen
	return l, "TIDINGS_MYSQL_DSN=" + dsn.FormatDSN()
}

// work has the clients do some actions, and stop.
func (c *crowd) work(actions int64) {
	defer c.run(1000)()
	c.progress(actions)
}

func TestKillsOfEitherRoleLoseNothingAndKeepEachKeyInOrder(t *testing.T) {
	runBesideFaults(t)
	s := sharedSite(t).start(2, 2)
	c := newCrowd(s, 32, 8)
	stop := c.run(500)
	for _, victim := range []func(*site) *node{anAPI, (*site).relay, aWorker} {
		c.progress(400)
		n := victim(s)
		n.kill()
		c.progress(200)
		n.start()
	}
	stop()
	c.verify()

	// An event's time is given under the lock that orders all actions, whichever api took them.
	transport := s.stack().Transport
	lags, err := transport.Lag(t.Context(), inbox.Group, []string{event.Like})
	require.NoError(t, err)
	var left int64
	each(lags, func(lag broker.Lag) { left += lag.End })
	require.Positive(t, left)
	seen, latest, errEnd := map[string]bool{}, map[string]time.Time{}, errors.New("all are read")
	require.ErrorIs(t, transport.Tail(t.Context(), []string{event.Like}, broker.Position{}, func(_ context.Context, records []broker.Record) error {
		for _, r := range records {
			e, err := event.Decode(r.Topic, r.Value)
			require.NoError(t, err)
			if key := string(r.Key); !seen[e.ID] {
				require.True(t, e.Time.After(latest[key]), "key %s is out of order at %s", key, r.Origin())
				seen[e.ID], latest[key] = true, e.Time
			}
		}
		if left -= int64(len(records)); left <= 0 {
			return errEnd
		}
		return nil
	}), errEnd)
}

func TestWorkersJoinAndLeaveUnderLoad(t *testing.T) {
	runBesideFaults(t)
	s := sharedSite(t).start(1, 1)
	c := newCrowd(s, 16, 8)
	stop := c.run(300)
	for range 3 { // Four workers for three partitions, so one has none.
		s.workers = append(s.workers, s.node("worker"))
		s.workers[len(s.workers)-1].start()
		c.progress(300)
		c.roundTrip()
	}
	for _, worker := range s.workers[:3] {
		worker.stop()
		c.roundTrip()
	}
	stop()
	c.verify()
}

func TestReplayingEveryTopicWithRedisWipedChangesNoInbox(t *testing.T) {
	runBesideFaults(t)
	s := sharedSite(t).withRedis().start(1, 1)
	c := newCrowd(s, 16, 8)
	c.work(2000)
	c.verify()
	c.forEach(authors, func(via *caller, user model.ID) {
		if items := list[inbox.Notification](via, user, "/notifications"); len(items) > 0 {
			via.call(user, http.MethodDelete, "/notifications/"+items[0].ID.String(), "", "")
			via.call(user, http.MethodPut, "/users/"+c.users.String()+"/mute", "", "")
		}
	})
	inboxes := func() map[model.ID]any {
		c.settle()
		var mu sync.Mutex
		all := map[model.ID]any{}
		c.forEach(c.users, func(via *caller, user model.ID) {
			state := []any{list[inbox.Notification](via, user, "/notifications"), get[inbox.Summary](via, user, "/notifications/summary")}
			mu.Lock()
			defer mu.Unlock()
			all[user] = state
		})
		return all
	}
	before := inboxes()

	s.workers[0].stop()
	wipeRedis(s)
	transport := s.stack().Transport
	await(t, "the group to be reset", func() bool {
		return transport.Reset(t.Context(), inbox.Group, event.Topics(), broker.Position{}) == nil
	})
	forInbox := s.number("SELECT position FROM heads") - s.number("SELECT COALESCE(SUM(size), 0) FROM outbox_chunks WHERE topic = 'review'")
	await(t, "every event to be pending again", func() bool {
		pending := c.status().Pending
		return pending != nil && *pending >= forInbox
	})
	s.workers[0].start()
	assert.Equal(t, before, inboxes())
}

func TestRequestsSucceedWhileTheBrokerIsDown(t *testing.T) {
	runBesideFaults(t)
	type server interface {
		Kill()
		Start()
	}
	for name, with := range map[string]func(s *site) server{
		"Kafka": func(s *site) server { return s.withKafka(1).kafka },
		"Redis": func(s *site) server { return s.withRedisTransport().redis },
	} {
		t.Run(name, func(t *testing.T) {
			s := sharedSite(t)
			server := with(s)
			server.Kill() // Tidings starts without it, too.
			c := newCrowd(s.start(1, 1), 16, 8)
			for range 2 {
				c.work(500)
				assert.Nil(t, c.status().Pending)
				server.Start()
				c.verify()
				server.Kill()
			}
		})
	}
}

func TestADatabaseOutageParksNoEvent(t *testing.T) {
	runBesideFaults(t)
	s := sharedSite(t).start(1, 1)
	s.workers[0].stop()
	l, setting := s.throughLink()
	worker := s.node("worker", setting)
	worker.start()
	c := newCrowd(s, 16, 8)
	c.roundTrip()

	mend := l.cut()
	c.work(500)
	await(t, "a batch to fail", func() bool {
		return strings.Contains(worker.log.String(), `listener \"inbox\": the database is unavailable`)
	})
	mend()
	c.verify()
	assert.Zero(t, c.status().Retrying)
}
