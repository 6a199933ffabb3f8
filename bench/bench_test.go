package bench

import (
	"bytes"
	"encoding/xml"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/bench/load"
	"tidings/bench/server"
	"tidings/event"
	"tidings/model"
)

var tiny = options{runs: 1, scale: 0.005, duration: 100 * time.Millisecond}

// The benchmark runs its own binary as the servers, which here is the test's.
func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == server.Command {
		Execute()
		return
	}
	m.Run()
}

// checkVerify damages a site's data in each way, and expects verify to notice.
func checkVerify(t *testing.T, on services, d design, damages ...string) {
	t.Helper()
	ctx, b := t.Context(), newBench(on, tiny)
	forum := load.Forum{Users: 200, Posts: 20, Comments: true}
	plan := forum.Plan(100, load.Mix{Comments: 20, Replies: 20, Follows: 20})
	_, err := b.onSite(ctx, d, forum, func(s *site) (figures, error) {
		require.NoError(t, s.start(ctx, "test", event.Comment, event.Follow))
		generator, err := s.warmUp(ctx, 4, 1, plan)
		require.NoError(t, err)
		sent, err := generator.Saturate(ctx, time.Minute, len(plan))
		require.NoError(t, err)
		_, err = s.servers[0].Await(len(sent))
		require.NoError(t, err)
		require.NoError(t, s.servers[0].Stop())

		require.NoError(t, s.verify(ctx, plan))
		assert.ErrorIs(t, s.verify(ctx, plan[1:]), errMismatch, "an action that was never sent")
		assert.ErrorIs(t, s.verifyAnnounced(ctx, forum.Users), errMismatch)
		// A transaction on the only connection lets each damage be tried by itself.
		s.db.SetMaxOpenConns(1)
		for _, damage := range damages {
			_, err := s.db.ExecContext(ctx, "BEGIN; "+damage)
			require.NoError(t, err)
			assert.ErrorIs(t, s.verify(ctx, plan), errMismatch, damage)
			_, err = s.db.ExecContext(ctx, "ROLLBACK")
			require.NoError(t, err)
		}
		return nil, s.verify(ctx, plan)
	})
	require.NoError(t, err)
}

func TestVerifyFindsDamageInTidings(t *testing.T) {
	checkVerify(t, services{}, tidingsSQLite,
		"DELETE FROM likes WHERE entity_id = 1",
		"DELETE FROM follows",
		"UPDATE comments SET parent_id = 0",
		"DELETE FROM notices WHERE user_id = 1",
		"UPDATE notices SET actor_id = actor_id + 1000 WHERE user_id = 2",
		"UPDATE notifications SET actor_count = actor_count + 1 WHERE user_id = 1",
	)
}

func TestVerifyOrder(t *testing.T) {
	sent := []event.Event{{EntityID: 1, EntityUserID: 7}, {EntityID: 2, EntityUserID: 8}, {EntityID: 3, EntityUserID: 7}}
	handled := func(order ...int) (marks []server.Mark) {
		for _, i := range order {
			marks = append(marks, server.Mark{Entity: sent[i].EntityID, Recipient: sent[i].EntityUserID})
		}
		return marks
	}
	assert.NoError(t, verifyOrder(sent, handled(1, 0, 2)))
	assert.ErrorIs(t, verifyOrder(sent, handled(2, 1, 0)), errMismatch)
	assert.ErrorIs(t, verifyOrder(sent, handled(0, 1, 1)), errMismatch)
	assert.ErrorIs(t, verifyOrder(sent, handled(0, 1)), errMismatch)
}

func TestEveryPlannedLikeIsNewAndNotifies(t *testing.T) {
	plan := load.Forum{Users: 3000, Posts: 1000}.Plan(10_000, load.Mix{})
	require.Len(t, plan, 10_000)
	seen, onFirst := map[load.Action]bool{}, 0
	for _, a := range plan {
		require.False(t, seen[a] || a.Actor == a.Recipient || a.Type != model.TypeLike, "%+v", a)
		if seen[a] = true; a.Post == 1 {
			onFirst++
		}
	}
	assert.InDelta(t, 1794, onFirst, 150, "Zipf 1.1 over 1,000 gives the first 17.94%")
}

// These only parse the settings: nothing is dialled.
func TestOnlyLoopbackServicesAreAccepted(t *testing.T) {
	local := map[string]string{
		"TIDINGS_MYSQL_DSN": "root@tcp(127.0.0.1:3306)/x", "TIDINGS_KAFKA_BROKERS": "localhost:9092, [::1]:9092", "TIDINGS_REDIS_URL": "redis://127.0.0.1",
	}
	for name, value := range local {
		t.Setenv(name, value)
	}
	_, err := exportedServices()
	require.NoError(t, err)
	for name, value := range map[string]string{
		"TIDINGS_MYSQL_DSN": "root@tcp(db.invalid:3306)/x", "TIDINGS_KAFKA_BROKERS": "localhost:9092,kafka.invalid:9092", "TIDINGS_REDIS_URL": "redis://cache.invalid",
	} {
		t.Setenv(name, value)
		_, err = exportedServices()
		assert.ErrorContains(t, err, "not a loopback", name)
		t.Setenv(name, local[name])
	}
}

func TestSummarizeTakesMedians(t *testing.T) {
	runs := []figures{
		{"ours": 9, "baseline": 2, "baseline30": 3, "ours.count": 1},
		{"ours": 100, "baseline": 4, "baseline30": 6, "ours.count": 3},
		{"ours": 12, "baseline": 3, "baseline30": 9, "ours.count": 2},
	}
	assert.Equal(t, result{
		Ours: 12, Baseline: 3, Ratio: 4, Baseline30: 6, Ratio30: 2, Runs: [][2]float64{{9, 2}, {100, 4}, {12, 3}}, Details: figures{"ours.count": 2},
	}, summarize(scenario{}, runs))
	assert.InDelta(t, 0.25, summarize(scenario{lowerIsBetter: true}, runs).Ratio, 0)
}

func TestChartDrawsBarsToScale(t *testing.T) {
	var out bytes.Buffer
	require.NoError(t, writeChart(&out, []result{{Scenario: "drain", Ours: 1000, Baseline: 200, Ratio: 5}, {Scenario: "latency", Ours: 5000}}))
	var svg struct {
		Rects []struct {
			Width float64 `xml:"width,attr"`
		} `xml:"rect"`
	}
	require.NoError(t, xml.Unmarshal(out.Bytes(), &svg))
	bars := svg.Rects[2:] // The legend has the two series that were measured.
	require.Len(t, bars, 2)
	assert.InDelta(t, 5, bars[0].Width/bars[1].Width, 0.01)
	assert.ErrorContains(t, writeChart(&out, nil), "none of the headline scenarios")
}
