package operate_test

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/event"
	"tidings/internal/apptest"
	"tidings/internal/broker"
	"tidings/internal/testenv"
	"tidings/internal/wiring"
	"tidings/model"
	"tidings/producer"
	"tidings/service/upkeep/operate"
)

func TestMetricsMove(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	before := s.scrape()
	s.follow(2)
	like := apptest.Body{"id": "same", "time": time.Now(), "topic": "like", "userId": 2, "entityType": 1, "entityId": 7, "entityUserId": 1}
	s.Do(http.MethodPost, "/events", []apptest.Body{like, like})
	s.Settle()
	like["id"] = "another"
	s.Do(http.MethodPost, "/events", like)
	s.Do(http.MethodPost, "/announcements", apptest.Body{"title": "Hello", "all": true})

	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, s.URL+"/api/v1/notifications/stream", nil)
	require.NoError(t, err)
	request.Header = s.As(1).Header
	stream, err := http.DefaultClient.Do(request)
	require.NoError(t, err)

	for _, name := range []string{
		`request_duration_seconds_count{method="PUT",route="/api/v1/users/:id/follow",status="200"}`,
		`batch_size_sum{stage="commit"}`, `batch_size_sum{stage="inbox"}`, `delivery_delay_seconds_sum`, `consumed_total{group="inbox"}`,
		`duplicates_skipped_total{by="cache",group="inbox"}`, `duplicates_skipped_total{by="database",group="inbox"}`,
		`retries_total{queue="mail"}`, `dead_letters_total{queue="mail"}`, `jobs_done_total{queue="fanout"}`, `fanout_recipients_total`,
		`jobs{queue="mail",state="dead"}`, `jobs{queue="webhook",state="retrying"}`, `jobs_oldest_age_seconds{queue="webhook"}`,
		`open_streams`,
	} {
		assert.Zero(t, before[name], name)
		s.awaitSeries(name, positive)
	}
	require.NoError(t, stream.Body.Close())
	s.awaitSeries("open_streams", exactly(0))
	s.awaitSeries(`group_lag_records{group="inbox",topic="like"}`, exactly(0))

	metrics := map[string]bool{}
	for series := range s.scrape() {
		name, _, _ := strings.Cut(series, "{")
		metrics[name] = true
	}
	t.Run("the alerts use only metrics that exist", func(t *testing.T) {
		assert.Subset(t, slices.Collect(maps.Keys(metrics)), namesIn(t, "../../../configs/alerts.yml"))
	})
	t.Run("the manual lists every metric", func(t *testing.T) {
		families := map[string]bool{}
		for name := range metrics {
			families[regexp.MustCompile(`_(bucket|sum|count)$`).ReplaceAllString(name, "")] = true
		}
		assert.ElementsMatch(t, slices.Collect(maps.Keys(families)), namesIn(t, "../../../docs/operating.md"))
	})
}

func namesIn(t *testing.T, path string) (names []string) {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	for _, match := range regexp.MustCompile(`tidings_(\w+)`).FindAllStringSubmatch(string(text), -1) {
		names = append(names, match[1])
	}
	require.NotEmpty(t, names)
	slices.Sort(names)
	return slices.Compact(names)
}

// gather returns the sum of each gauge that is present.
func gather(t *testing.T, op *operate.Operator) map[string]float64 {
	registry := prometheus.NewPedanticRegistry()
	require.NoError(t, registry.Register(op.Gauges()))
	families, err := registry.Gather()
	require.NoError(t, err)
	sums := map[string]float64{}
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			sums[strings.TrimPrefix(family.GetName(), "tidings_")] += metric.GetGauge().GetValue()
		}
	}
	return sums
}

func TestLagRisesWithNoWorkerAndVanishesWithTheDatabase(t *testing.T) {
	t.Parallel()
	stack, err := wiring.Open(t.Context(), testenv.Config(t), slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	op := stack.Operator()
	for _, topic := range event.Topics() {
		_, err = op.CreateTopic(t.Context(), topic, 0)
		require.NoError(t, err)
	}
	like := event.Event{Topic: event.Like, UserID: 2, EntityType: event.EntityPost, EntityID: 7, EntityUserID: 1}
	_, err = op.SendDirect(t.Context(), []event.Event{like, like, like}, producer.Options{})
	require.NoError(t, err)
	gauges := gather(t, op)
	assert.InDelta(t, 3, gauges["group_lag_records"], 0)
	assert.InDelta(t, 1, gauges["database_up"], 0)
	assert.InDelta(t, 1, gauges["broker_up"], 0)

	require.NoError(t, stack.Close())
	gauges = gather(t, op)
	delete(gauges, "broker_up") // A closed Kafka client can still dial.
	delete(gauges, "group_lag_records")
	assert.Equal(t, map[string]float64{"database_up": 0}, gauges)
}

// sharedCluster has somebody else's topic in outageLog, so it cannot describe all its topics.
type sharedCluster struct{ broker.Transport }

func (sharedCluster) Topics(context.Context) ([]broker.Topic, error) {
	return nil, errors.New("partition theirs/0 has no leader")
}

func TestOtherProgramsTopicsLeaveTheBrokerUp(t *testing.T) {
	t.Parallel()
	stack, err := wiring.Open(t.Context(), testenv.Config(t), slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	defer stack.Close()
	stack.Transport = sharedCluster{stack.Transport}
	assert.Subset(t, gather(t, stack.Operator()), map[string]float64{"broker_up": 1}, "before our topics exist")
	for _, topic := range event.Topics() {
		require.NoError(t, stack.Transport.CreateTopic(t.Context(), topic, 1))
	}
	assert.Subset(t, gather(t, stack.Operator()), map[string]float64{"broker_up": 1, "group_lag_records": 0})
}

func TestLagIsAbsentWhileTheBrokerIsDown(t *testing.T) {
	t.Parallel()
	s := startSite(t, hungBroker(t))
	s.follow(2)
	gauges := gather(t, s.App.Operator())
	assert.NotContains(t, gauges, "group_lag_records")
	assert.Subset(t, gauges, map[string]float64{"broker_up": 0, "database_up": 1, "outbox_backlog_events": 2})
	assert.Positive(t, gauges["outbox_oldest_age_seconds"])
}

func TestFanoutRemainingFalls(t *testing.T) {
	t.Parallel()
	const audience = 100
	s := startSite(t, func(cfg *configs.Config) { cfg.FanoutRate = 1 })
	s.fixed.Store(true)
	s.follow(audience)
	var users []model.ID
	for user := range model.ID(audience) {
		users = append(users, user+2)
	}
	s.Register(users...)
	s.awaitSeries("fanout_remaining_recipients", exactly(0))

	// At one a second, each send has lost only a few recipients by the time that it is looked at.
	nearly := func(total float64) func(float64) bool {
		return func(left float64) bool { return left < total && left > total-audience/2 }
	}
	s.Do(http.MethodPut, "/posts/7", apptest.Body{"authorId": 1, "title": "News", "notifyFollowers": true})
	s.awaitSeries("fanout_remaining_recipients", nearly(audience))
	s.Do(http.MethodPost, "/announcements", apptest.Body{"title": "Some", "userIds": users})
	s.Do(http.MethodPost, "/announcements", apptest.Body{"title": "All", "all": true})
	s.awaitSeries("fanout_remaining_recipients", nearly(3*audience+1))
}

func TestGaugesCountWhatAwaitsAModerator(t *testing.T) {
	t.Parallel()
	s := startSite(t, func(cfg *configs.Config) { cfg.CommentReview = configs.ReviewAll })
	s.Publish(1, 1)
	var paths []string
	for range 4 {
		paths = append(paths, "/comments/"+s.As(2).Comment(1, 0, "Hello").ID.String())
	}
	s.Do(http.MethodPatch, paths[0], apptest.Body{"state": "visible"})
	s.Do(http.MethodPatch, paths[1], apptest.Body{"state": "hidden"})
	for _, reporter := range []model.ID{3, 4, 5} {
		s.As(reporter).Do(http.MethodPost, paths[0]+"/reports", apptest.Body{"reason": "Spam"})
	}
	assert.Subset(t, gather(t, s.App.Operator()), map[string]float64{"comments_pending": 2, "comments_reported": 1})

	s.Do(http.MethodDelete, paths[0]+"/reports", nil)
	s.Do(http.MethodDelete, paths[2], nil)
	assert.Subset(t, gather(t, s.App.Operator()), map[string]float64{"comments_pending": 1, "comments_reported": 0})
}
