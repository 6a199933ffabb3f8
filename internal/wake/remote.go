package wake

import (
	"context"
	"crypto/rand"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"tidings/internal/outage"
	"tidings/internal/wait"
)

const (
	// gap is the least time between two messages. A lone hint does not wait for it.
	gap = 5 * time.Millisecond
	// maxWaiting holds 0.4 s of a fan-out at 50,000 topics a second, in a message of about 200 KB.
	maxWaiting = 20_000
	// heartbeat is how often an idle process sends an empty message. It hears its own messages, so
	// a subscription that stays quiet for maxSilence is dead even if its socket looks well.
	heartbeat  = 3 * time.Second
	maxSilence = 2*heartbeat + time.Second

	sendTimeout = time.Second
	retryPause  = 250 * time.Millisecond
)

// remote carries hints over one pub/sub channel. A message is its sender's id and then a topic a line.
type remote struct {
	client  *redis.Client
	channel string
	id      string
	logger  *slog.Logger
	ready   chan struct{}

	mu      sync.Mutex
	waiting map[string]struct{}
}

func newRemote(client *redis.Client, prefix string, logger *slog.Logger) *remote {
	return &remote{
		client: client, channel: prefix + "tidings:wake", id: rand.Text(), logger: logger,
		ready: make(chan struct{}, 1), waiting: map[string]struct{}{},
	}
}

func (r *remote) enqueue(topics []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, topic := range topics {
		if len(r.waiting) == maxWaiting {
			break
		}
		r.waiting[topic] = struct{}{}
		signal(r.ready)
	}
}

func (r *remote) takeMessage() string {
	r.mu.Lock()
	topics := r.waiting
	r.waiting = map[string]struct{}{}
	r.mu.Unlock()
	return strings.Join(slices.AppendSeq([]string{r.id}, maps.Keys(topics)), "\n")
}

func (r *remote) send(ctx context.Context) {
	outageLog := outage.New(r.logger, "sending wake-ups through Redis")
	for {
		select {
		case <-r.ready:
		case <-time.After(heartbeat):
		case <-ctx.Done():
			return
		}
		sendCtx, cancel := context.WithTimeout(ctx, sendTimeout)
		err := r.client.Publish(sendCtx, r.channel, r.takeMessage()).Err()
		cancel()
		if ctx.Err() != nil {
			return
		}
		outageLog.Report(err)
		if err != nil {
			wait.Pause(ctx, retryPause)
		}
		wait.Pause(ctx, gap)
	}
}

func (r *remote) receive(ctx context.Context, bus *Bus) {
	outageLog := outage.New(r.logger, "receiving wake-ups through Redis")
	for {
		err := r.listen(ctx, bus, outageLog)
		if ctx.Err() != nil {
			return
		}
		outageLog.Report(err)
		wait.Pause(ctx, retryPause)
	}
}

// listen serves one subscription until it fails.
func (r *remote) listen(ctx context.Context, bus *Bus, outageLog *outage.Log) error {
	subscription := r.client.Subscribe(ctx)
	// Closing the socket is the only way to interrupt a read.
	hangUp := func() { _ = subscription.Close() }
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()

	if err := subscription.Subscribe(ctx, r.channel); err != nil {
		return err
	}
	for {
		received, err := subscription.ReceiveTimeout(ctx, maxSilence)
		if err != nil {
			return err
		}
		switch received := received.(type) {
		case *redis.Subscription:
			outageLog.Report(nil)
			// Any hint may have been missed until now.
			bus.NotifyLocal(bus.Topics("")...)
		case *redis.Message:
			if sender, topics, ok := strings.Cut(received.Payload, "\n"); ok && sender != r.id {
				bus.NotifyLocal(strings.Split(topics, "\n")...)
			}
		}
	}
}
