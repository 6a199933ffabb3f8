//go:build integration && linux

package faults

import (
	"fmt"
	"io"
	"net/http"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/model"
	"tidings/service/inbox"
)

// block locks the rows of a table until it is released. reached waits for Tidings to be stuck on them.
func (s *site) block(table string) (reached, release func()) {
	tx, err := s.db.BeginTx(s.t.Context(), nil)
	require.NoError(s.t, err)
	_, err = tx.ExecContext(s.t.Context(), "SELECT 1 FROM "+table+" FOR UPDATE")
	require.NoError(s.t, err)
	reached = func() {
		const waiting = "SELECT COUNT(*) FROM information_schema.processlist WHERE db = DATABASE() AND id <> CONNECTION_ID() AND info LIKE ?"
		await(s.t, "a wait for "+table, func() bool { return s.number(waiting, "%FROM "+table+"% FOR %") > 0 })
	}
	return reached, func() { require.NoError(s.t, tx.Rollback()) }
}

// killMidWrite kills the site's one worker once it has a batch that is being handled that it cannot store yet, and
// whatever else it is going to do before storing it is done.
func killMidWrite(s *site, meanwhile func(c *crowd)) *crowd {
	c := newCrowd(s, 16, 8)
	reached, release := s.block("locks")
	c.ping()
	reached()
	meanwhile(c)
	s.workers[0].kill()
	release()
	s.workers[0].start()
	return c
}

func TestAWorkerKilledWithABatchInHandLosesNothing(t *testing.T) {
	runBesideFaults(t)
	killMidWrite(sharedSite(t).start(1, 1), func(*crowd) {}).verify()
}

func TestTheCheckerReportsWhatAWrongDesignLoses(t *testing.T) {
	runBesideFaults(t)
	for name, wrong := range map[string]struct {
		file, passage, replacement string
		meanwhile                  func(c *crowd)
	}{
		"a batch is acknowledged and confirmed before the write": {
			"internal/listen/group.go", "l.receive(ctx, records, g.epoch)",
			"func() error { go l.receive(context.Background(), records, g.epoch); return nil }()",
			func(c *crowd) { c.settle() },
		},
		"dedup is marked before the write": {
			"internal/listen/listener.go", "err = l.deliver(ctx, batch, &out)",
			"for len(batch) > 0 && !l.options.Dedup.Seen(ctx, scope, []string{batch[0].id})[0] { l.options.Dedup.Mark(ctx, scope, appendIDs(nil, batch)) }; err = l.deliver(ctx, batch, &out)",
			func(*crowd) {},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := sharedSite(t)
			worker := s.node("worker")
			worker.binary = sabotage(t, wrong.file, wrong.passage, wrong.replacement)
			s.apis = []*node{s.node("api")}
			s.workers, s.urls = []*node{worker}, []string{"http://" + s.apis[0].addr}
			each(s.nodes(), (*node).start)

			verdict := killMidWrite(s, wrong.meanwhile).check()
			t.Log(verdict)
			assert.NotEmpty(t, verdict.lost)
			assert.Empty(t, verdict.repeated)
		})
	}
}

func TestTheCheckerReportsRepeatsAndWrongCounts(t *testing.T) {
	runBesideFaults(t)
	s := sharedSite(t).start(1, 0, "TIDINGS_CACHE_MB=0") // A cache would not see the damage done by SQL.
	c := newCrowd(s, 16, 8)
	c.roundTrip()
	c.verify()

	// What a client with no Idempotency-Key does after a lost reply.
	probe := c.probes[0]
	probe.call(probe.first, http.MethodPost, "/posts/1/comments", `{"content":"again"}`, "")
	_, err := s.db.ExecContext(t.Context(), "UPDATE posts SET like_count = 7 WHERE id = 2")
	require.NoError(t, err)
	verdict := c.check()
	assert.Len(t, verdict.repeated, 2, "the comment and its notification")
	assert.ElementsMatch(t, []string{"commentCount 1 is 1, and should be 0", "likes of post 2 is 7, and should be 0"}, verdict.wrong)
}

func TestKillsOnSQLiteLoseAndRepeatNothing(t *testing.T) {
	runBesideFaults(t)
	s := newSite(t).start(1, 0)
	c := newCrowd(s, 16, 8)
	stop := c.run(1000)
	for range 4 {
		c.progress(300)
		s.apis[0].kill()
		s.apis[0].start()
	}
	stop()
	c.verify()
}

func TestAKillInTheMiddleOfAFanOutGivesEveryoneOneItem(t *testing.T) {
	runBesideFaults(t)
	s := sharedSite(t).start(1, 1, "TIDINGS_FANOUT_RATE=10")
	c := newCrowd(s, 64, 16)
	everyone := announcement{title: "To all"}
	for user := range c.users + probes {
		everyone.to = append(everyone.to, user+1)
	}
	sender := c.clients[0]
	sender.announcements = append(sender.announcements, everyone)
	var created inbox.Created
	answer, _ := sender.do(forum, http.MethodPost, "/announcements", `{"title":"To all","all":true}`, "all")
	sender.decode(answer, &created)
	progress := func() inbox.Announcement {
		return get[inbox.Announcement](&sender.caller, forum, "/announcements/"+created.ID.String())
	}

	await(t, "the fan-out to begin", func() bool { return progress().Stored > 5 })
	s.workers[0].kill()
	require.Less(t, progress().Stored, int64(len(everyone.to)))
	s.workers[0] = s.node("worker")
	s.workers[0].start()
	c.verify()
	assert.Len(t, everyone.to, int(progress().Stored))
}

func TestSIGTERMAnswersWhatIsInHandAndGivesUpItsLease(t *testing.T) {
	runBesideFaults(t)
	s := sharedSite(t).start(1, 0)
	c, n := newCrowd(s, 16, 8), s.apis[0]
	c.roundTrip()
	via := &caller{crowd: c, patient: true}
	stream, err := via.open(c.ctx, 1, http.MethodGet, "/notifications/stream", "", "")
	require.NoError(t, err)
	defer stream.Body.Close()

	reached, release := s.block("heads")
	like, answered := toggle{model.EntityPost.Of(1), 2, c.author(1)}, make(chan string)
	go func() {
		status, _, err := via.try(like.actor, http.MethodPut, "/posts/1/like", "", "")
		answered <- fmt.Sprint(status, " ", err)
	}()
	reached()
	n.signal(syscall.SIGTERM)
	_, err = io.ReadAll(stream.Body)
	require.NoError(t, err, "a stream is ended, not cut")
	assert.False(t, n.answers("/healthz"), "nothing new is taken")
	assert.False(t, n.hasExited())

	release()
	require.Equal(t, "200 <nil>", <-answered)
	c.clients[0].toggles[like] = toggleState{on: true}
	assert.Zero(t, n.wait())
	assert.Zero(t, s.number("SELECT COUNT(*) FROM cursors WHERE owner <> ''"))
	n.start()
	c.verify()
}
