package operate_test

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/consumer"
	"tidings/event"
	"tidings/internal/apptest"
	"tidings/internal/testenv"
	"tidings/internal/wiring"
	"tidings/model"
	"tidings/service/upkeep/operate"
)

// mailFailure is markup, which the console must show as text.
const mailFailure = "the mail server answered <h1>502 Bad Gateway</h1>"

// site is a server whose "mail" listener fails until it is fixed, and whose webhook receiver is down.
type site struct {
	*apptest.Server
	t      *testing.T
	fixed  atomic.Bool
	mailed atomic.Int64
}

func startSite(t *testing.T, changes ...func(*configs.Config)) *site {
	s, cfg := &site{t: t}, testenv.Config(t)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "600")
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	t.Cleanup(receiver.Close)
	cfg.Webhook.URL, cfg.Webhook.Secret, cfg.Webhook.Types = receiver.URL, []string{"whsec_" + strings.Repeat("abcd", 11)}, []string{"follow"}
	for _, change := range changes {
		change(&cfg)
	}
	s.Server = apptest.StartWith(t, cfg, wiring.With(wiring.Extensions{Listeners: []consumer.Listener{{
		Group: "mail", Topics: []string{event.Follow}, Retry: consumer.Retry{Attempts: 2, First: time.Millisecond},
		Handle: func(context.Context, event.Event) error {
			if !s.fixed.Load() {
				return errors.New(mailFailure)
			}
			s.mailed.Add(1)
			return nil
		},
	}}}))
	return s
}

// hungBroker takes connections and never answers, which is the slowest way to be down.
func hungBroker(t *testing.T) func(*configs.Config) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, listener.Close()) })
	return func(cfg *configs.Config) {
		cfg.Transport, cfg.Kafka.Brokers = configs.TransportKafka, []string{listener.Addr().String()}
	}
}

// follow has users from 2 on follow user 1.
func (s *site) follow(followers model.ID) {
	s.Register(1)
	for user := range followers {
		s.As(user+2).Do(http.MethodPut, "/users/1/follow", nil)
	}
}

func (s *site) overview() operate.Overview {
	return apptest.Get[operate.Overview](s.Client, "/admin/overview")
}

func (s *site) awaitQueue(name string, ready func(operate.Queue) bool) (found operate.Queue) {
	testenv.Await(s.t, "the queue "+name, func() bool {
		for _, q := range s.overview().Queues {
			if q.Name == name {
				found = q
			}
		}
		return ready(found)
	})
	return found
}

// scrape returns each series of Tidings' own, named as it is written but for the prefix.
func (s *site) scrape() map[string]float64 {
	reply := s.Send(http.MethodGet, "/metrics", nil)
	require.Equal(s.t, http.StatusOK, reply.Status, "%s", reply.Body)
	series := map[string]float64{}
	for line := range strings.SplitSeq(string(reply.Body), "\n") {
		if line, ours := strings.CutPrefix(line, "tidings_"); ours {
			space := strings.LastIndexByte(line, ' ')
			value, err := strconv.ParseFloat(line[space+1:], 64)
			require.NoError(s.t, err)
			series[line[:space]] = value
		}
	}
	return series
}

func (s *site) awaitSeries(name string, ready func(value float64) bool) {
	s.t.Helper()
	testenv.Await(s.t, name, func() bool {
		value, present := s.scrape()[name]
		return present && ready(value)
	})
}

func positive(value float64) bool { return value > 0 }

func exactly(want float64) func(float64) bool {
	return func(value float64) bool { return value == want }
}
