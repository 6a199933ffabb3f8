package listen

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"tidings/internal/broker"
	"tidings/internal/store"
	"tidings/internal/wait"
	"tidings/model"
)

// A transport counts the records that expire ahead of a group's offsets. It cannot once the offsets have
// expired too, so the database keeps a copy of them. The copy is used only for counting.
const (
	rememberEvery = 5 * time.Second
	brokerTimeout = 10 * time.Second
	stopTimeout   = 2 * time.Second
)

// offsets holds the next offset that a group will read, by topic and partition.
type offsets map[string]map[int]int64

// rememberOffsets copies the group's offsets now and then, and once more when ctx is cancelled. It logs
// no failure, since the transport and the listeners report every outage.
func (g *group) rememberOffsets(ctx context.Context) {
	var saved string
	for wait.Pause(ctx, rememberEvery) {
		saved = g.saveOffsets(ctx, brokerTimeout, saved)
	}
	g.saveOffsets(context.WithoutCancel(ctx), stopTimeout, saved)
}

// saveOffsets writes the offsets unless they are those that it last saved, and returns those that are saved now.
func (g *group) saveOffsets(ctx context.Context, timeout time.Duration, saved string) string {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	lags, err := g.options.Transport.Lag(ctx, g.name, nil)
	if err != nil || len(lags) == 0 {
		return saved
	}
	now := offsets{}
	for _, lag := range lags {
		if now[lag.Topic] == nil {
			now[lag.Topic] = map[int]int64{}
		}
		now[lag.Topic][lag.Partition] = lag.Offset
	}
	encoded := now.encode()
	if encoded == saved {
		return saved
	}
	err = g.options.Store.Write(ctx, func(tx *store.Tx) error {
		if state := tx.GroupState(g.name); state != nil {
			state.Broker, state.Offsets = g.options.Broker, encoded
			tx.SaveGroupState(state)
		}
		return nil
	})
	if err != nil {
		return saved
	}
	return encoded
}

// countForgotten counts the records that expired unread on the topics where the broker has forgotten the
// group. It moves the copy past them, so only the first worker to start counts them.
func (g *group) countForgotten(ctx context.Context) error {
	var remembered offsets
	err := g.options.Store.Read(ctx, func(tx *store.Tx) error {
		remembered = g.offsetsIn(tx.GroupState(g.name))
		return nil
	})
	if err != nil || len(remembered) == 0 {
		return err
	}
	forgotten, err := g.forgottenTopics(ctx)
	if err != nil || len(forgotten) == 0 {
		return err
	}

	lost := map[string]int64{}
	err = g.options.Store.Write(ctx, func(tx *store.Tx) error {
		clear(lost)
		state := tx.GroupState(g.name)
		remembered := g.offsetsIn(state)
		for _, topic := range forgotten {
			for _, p := range topic.Partitions {
				if next, known := remembered[topic.Name][p.ID]; known && next < p.First {
					lost[topic.Name] += p.First - next
					remembered[topic.Name][p.ID] = p.First
				}
			}
		}
		if len(lost) > 0 {
			state.Offsets = remembered.encode()
			tx.SaveGroupState(state)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for topic, count := range lost {
		g.expired(topic, count)
	}
	return nil
}

// forgottenTopics returns those of the group's topics on which the broker has no offset for it.
func (g *group) forgottenTopics(ctx context.Context) ([]broker.Topic, error) {
	ctx, cancel := context.WithTimeout(ctx, brokerTimeout)
	defer cancel()
	lags, err := g.options.Transport.Lag(ctx, g.name, nil)
	if err != nil {
		return nil, err
	}
	forgotten := slices.DeleteFunc(slices.Clone(g.sub.Topics), func(topic string) bool {
		return slices.ContainsFunc(lags, func(lag broker.Lag) bool { return lag.Topic == topic })
	})
	if len(forgotten) == 0 {
		return nil, nil
	}
	topics, err := g.options.Transport.Topics(ctx)
	return slices.DeleteFunc(topics, func(topic broker.Topic) bool { return !slices.Contains(forgotten, topic.Name) }), err
}

// offsetsIn returns the offsets that a state holds for the broker in use, or none.
func (g *group) offsetsIn(state *model.GroupState) (found offsets) {
	if state == nil || state.Broker != g.options.Broker {
		return nil
	}
	if err := json.Unmarshal([]byte(state.Offsets), &found); err != nil {
		return nil
	}
	return found
}

func (o offsets) encode() string {
	encoded, _ := json.Marshal(o) //nolint:errchkjson // Maps of numbers always encode.
	return string(encoded)
}
