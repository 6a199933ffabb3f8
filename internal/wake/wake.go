// Package wake tells goroutines, in this process and through Redis in others, that there may be
// something new to read. A hint carries no data and can be lost, so every subscriber also polls.
package wake

import (
	"context"
	"log/slog"
	"strings"
	"sync"

	"github.com/redis/go-redis/v9"
)

// Bus passes hints by topic: a short string with no line break, such as "outbox" or "u:123".
type Bus struct {
	remote *remote // nil without Redis

	mu          sync.RWMutex
	subscribers map[string]map[chan struct{}]struct{}
}

// New returns a bus. With a nil client its hints stay in this process.
func New(client *redis.Client, prefix string, logger *slog.Logger) *Bus {
	b := &Bus{subscribers: map[string]map[chan struct{}]struct{}{}}
	if client != nil {
		b.remote = newRemote(client, prefix, logger)
	}
	return b
}

// Run exchanges hints with other processes until ctx is cancelled. It retries through Redis outages, so
// it always returns nil. Local hints work without it.
func (b *Bus) Run(ctx context.Context) error {
	if b.remote == nil {
		<-ctx.Done()
		return nil
	}
	var both sync.WaitGroup
	both.Go(func() { b.remote.send(ctx) })
	both.Go(func() { b.remote.receive(ctx, b) })
	both.Wait()
	return nil
}

// Subscribe returns a channel that holds at most one hint, however many came since it was last
// read. The channel is never closed, and cancel may be called more than once.
func (b *Bus) Subscribe(topic string) (hints <-chan struct{}, cancel func()) {
	ch := make(chan struct{}, 1)
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.subscribers[topic] == nil {
		b.subscribers[topic] = map[chan struct{}]struct{}{}
	}
	b.subscribers[topic][ch] = struct{}{}

	return ch, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.subscribers[topic], ch)
		if len(b.subscribers[topic]) == 0 {
			delete(b.subscribers, topic)
		}
	}
}

// Notify wakes the topics' subscribers in every process. It never waits for them or for Redis.
func (b *Bus) Notify(topics ...string) {
	b.NotifyLocal(topics...)
	if b.remote != nil {
		b.remote.enqueue(topics)
	}
}

// NotifyLocal wakes the topics' subscribers in this process only.
func (b *Bus) NotifyLocal(topics ...string) {
	b.mu.RLock()
	defer b.mu.RUnlock()
	for _, topic := range topics {
		for ch := range b.subscribers[topic] {
			signal(ch)
		}
	}
}

// Topics lists, in no order, the topics with the prefix that have a subscriber in this process.
func (b *Bus) Topics(prefix string) []string {
	b.mu.RLock()
	defer b.mu.RUnlock()
	var topics []string
	for topic := range b.subscribers {
		if strings.HasPrefix(topic, prefix) {
			topics = append(topics, topic)
		}
	}
	return topics
}

func signal(ch chan<- struct{}) {
	select {
	case ch <- struct{}{}:
	default:
	}
}
