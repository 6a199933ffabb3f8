package bench

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"

	"tidings/bench/load"
	"tidings/bench/server"
	"tidings/model"
)

const (
	receiverDelay      = 500 * time.Millisecond
	webhookConcurrency = 1000
)

func massSendScenario() scenario {
	return scenario{name: "mass-send", unit: perSecond, against: "the most a pool of ten can do, computed", run: func(ctx context.Context, b *bench) (figures, error) {
		forum := load.Forum{Users: int64(b.scaled(10_000))}
		f, err := b.compare(ctx, "mass-send", forum, []side{{"ours", tidings}}, func(s *site) (figures, error) { return massSend(ctx, s) })
		if err != nil {
			return nil, err
		}
		f["baseline"] = 10 / receiverDelay.Seconds()
		return f, nil
	}}
}

// massSend times from the request for an announcement to the answer to its last webhook.
func massSend(ctx context.Context, s *site) (figures, error) {
	hooks := newReceiver(s.forum.Users)
	endpoint := httptest.NewServer(hooks)
	s.later(func() error {
		endpoint.Close()
		return nil
	})
	webhook := &s.spec.Config.Webhook
	webhook.URL, webhook.Concurrency = endpoint.URL, webhookConcurrency
	webhook.Secret = []string{"whsec_" + base64.StdEncoding.EncodeToString([]byte(newSecret()))}
	if err := s.start(ctx, "mass-send"); err != nil {
		return nil, err
	}

	cpu, began := s.meterCPU(), time.Now()
	if err := s.announce(ctx); err != nil {
		return nil, err
	}
	if err := hooks.await(ctx); err != nil {
		return nil, err
	}
	f := cpu().withRate(int(s.forum.Users), time.Since(began))
	_, repeats := hooks.counts()
	f["repeats"] = float64(repeats)
	return f, s.verifyAnnounced(ctx, s.forum.Users)
}

// receiver is a slow webhook endpoint or mail server, which expects to hear of the users numbered from 1.
type receiver struct {
	users int64
	// everyone is closed once all of them are reached.
	everyone chan struct{}

	mu      sync.Mutex
	reached map[model.ID]bool
	repeats int
}

func newReceiver(users int64) *receiver {
	return &receiver{users: users, reached: map[model.ID]bool{}, everyone: make(chan struct{})}
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var body struct {
		Data struct{ Recipient struct{ ID model.ID } }
	}
	err := json.NewDecoder(request.Body).Decode(&body)
	if err == nil {
		err = r.take(body.Data.Recipient.ID)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	}
}

// take notes a message for a user, slowly.
func (r *receiver) take(user model.ID) error {
	if user < 1 || int64(user) > r.users {
		return errors.New("this is for none of the recipients")
	}
	time.Sleep(receiverDelay)

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.reached[user] {
		r.repeats++
	} else if r.reached[user] = true; int64(len(r.reached)) == r.users {
		close(r.everyone)
	}
	return nil
}

func (r *receiver) counts() (reached, repeats int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.reached), r.repeats
}

func (r *receiver) await(ctx context.Context) error {
	for before := 0; ; {
		select {
		case <-r.everyone:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(server.Patience):
		}
		reached, _ := r.counts()
		if reached == before {
			return fmt.Errorf("%w: messages came for %d of %d recipients", errMismatch, reached, r.users)
		}
		before = reached
	}
}
