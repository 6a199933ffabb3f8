package bench

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/google/uuid"

	"tidings/bench/load"
	"tidings/bench/server"
	"tidings/event"
)

const slowTopic = "slow"

func slowListenerScenario() scenario {
	const against = "one at a time, on the first 4% of the events"
	return scenario{name: "slow-listener", unit: perSecond, against: against, run: func(ctx context.Context, b *bench) (figures, error) {
		random, keys := rand.New(rand.NewPCG(1, 2)), int64(b.scaled(1000))
		events := make([]event.Event, b.scaled(10_000))
		for i := range events {
			events[i] = event.Event{ID: uuid.NewString(), Time: time.Now(), Topic: slowTopic, EntityID: int64(i + 1), EntityUserID: random.Int64N(keys) + 1}
		}
		pooled, single := design{name: "pooled"}, design{name: "one-at-a-time"}
		return b.compare(ctx, "slow-listener", load.Forum{}, []side{{"ours", pooled}, {"baseline", single}}, func(s *site) (figures, error) {
			if s.design == single {
				return listenSlowly(ctx, s, 1, events[:len(events)/25])
			}
			return listenSlowly(ctx, s, 256, events)
		})
	}}
}

// listenSlowly times a listener that takes 5 ms an event, on a backlog in one partition.
func listenSlowly(ctx context.Context, s *site, concurrency int, events []event.Event) (figures, error) {
	s.spec.Config.Topics, s.spec.Config.Kafka.Partitions = []string{slowTopic}, 1
	s.spec.Slow = server.SlowListener{Topic: slowTopic, Delay: 5 * time.Millisecond, Concurrency: concurrency}
	f, err := s.workOff(ctx, "slow-listener", events)
	if err != nil {
		return nil, err
	}
	handled, err := s.servers[0].Marks(len(events))
	if err != nil {
		return nil, err
	}
	f["concurrency"] = float64(concurrency)
	return f, verifyOrder(events, handled.Marks)
}

// verifyOrder checks that each key's events were handled once each, in the order of sending.
func verifyOrder(sent []event.Event, handled []server.Mark) error {
	if len(handled) != len(sent) {
		return fmt.Errorf("%w: %d of %d events were handled", errMismatch, len(handled), len(sent))
	}
	waiting := map[int64][]int64{}
	for i := range sent {
		waiting[sent[i].EntityUserID] = append(waiting[sent[i].EntityUserID], sent[i].EntityID)
	}
	for _, mark := range handled {
		queue := waiting[mark.Recipient]
		if len(queue) == 0 || queue[0] != mark.Entity {
			return fmt.Errorf("%w: event %d of key %d was handled out of turn", errMismatch, mark.Entity, mark.Recipient)
		}
		waiting[mark.Recipient] = queue[1:]
	}
	return nil
}
