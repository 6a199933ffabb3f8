package kafka

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"slices"
	"time"

	kafkago "github.com/segmentio/kafka-go"

	"tidings/internal/broker"
	"tidings/internal/outage"
	"tidings/internal/wait"
)

const (
	// rebalanceTimeout is how long the group waits for a member to finish its batch and join again.
	rebalanceTimeout = 30 * time.Second
	// leaveTimeout bounds each of a member's last two requests: its commit and its request to leave.
	leaveTimeout = 2 * time.Second
)

// member is one call of Consume.
type member struct {
	t      *Transport
	sub    broker.Subscription
	handle broker.Handler
	group  string
	topics []string
	log    *slog.Logger
	outage *outage.Log

	// pins are where a Latest group starts on topics that were new to it. Nil until they are known.
	pins commits
}

// Consume implements broker.Transport.
func (t *Transport) Consume(ctx context.Context, sub broker.Subscription, handle broker.Handler) error {
	if sub.Group == "" || len(sub.Topics) == 0 {
		return errors.New("a subscription needs a group and a topic")
	}
	log := t.log.With("group", sub.Group)
	m := &member{
		t: t, sub: sub, handle: handle, log: log, outage: outage.New(log, "taking part in a kafka group"),
		group: t.prefix + sub.Group, topics: t.prefixed(slices.Compact(slices.Sorted(slices.Values(sub.Topics)))),
	}
	retry := wait.Growing(100*time.Millisecond, 2*time.Second)
	for {
		began := time.Now()
		err := m.participateOnAvailable(ctx)
		switch {
		case ctx.Err() != nil:
			return nil //nolint:nilerr // Being cancelled is how a member stops.
		case errors.Is(err, broker.ErrOtherDatabase), isAny(err, kafkago.InvalidTopic, kafkago.InvalidGroupId, kafkago.InvalidSessionTimeout):
			return fmt.Errorf("group %s: %w", sub.Group, err)
		case errors.Is(err, errTopicsChanged):
			m.log.Info("joining the kafka group again", "reason", err)
		default:
			m.outage.Report(err)
		}
		if time.Since(began) > retry.MaxInterval {
			retry.Reset()
		}
		if !wait.Pause(ctx, retry.NextBackOff()) {
			return nil
		}
	}
}

// participate joins the group and works through its generations. At the first error it leaves and
// returns the reason, so that every recovery starts from nothing but the committed offsets.
func (m *member) participate(ctx context.Context, l leaders) error {
	// The topology is taken before joining, so any change that the assignment might have missed shows as a
	// difference from it.
	s, err := m.t.cluster.topologyOf(ctx, l)
	if err != nil {
		return err
	}
	// This also waits for the coordinator, which a new cluster elects only when first asked.
	offsets := m.t.cluster.offsetStore(m.group)
	stored, err := offsets.admit(ctx, m.sub.Database, s.leaders.partitions())
	if err != nil {
		return err
	}
	if m.sub.Latest && m.sub.Since.IsZero() && m.pins == nil {
		if err := m.pin(ctx, offsets, s, stored); err != nil {
			return err
		}
	}
	group, leave, err := m.join(ctx, s.topics)
	if err != nil {
		return err
	}
	defer leave()
	for {
		joining, cancel := context.WithTimeout(ctx, 2*rebalanceTimeout)
		gen, err := group.Next(joining)
		cancel()
		if err == nil {
			err = m.serve(ctx, gen, s)
		}
		if !errors.Is(err, kafkago.ErrGenerationEnded) && !notMember(err) {
			return err
		}
	}
}

// pin fixes the start of a Latest group on each topic where it has no position. Otherwise "the end"
// would move with every rebalance until the first record, and those in between would be skipped.
// Partitions that appear later hold only new records, and are read from their beginning.
func (m *member) pin(ctx context.Context, offsets *offsetStore, s topology, stored commits) error {
	fresh := maps.Clone(s.leaders)
	for _, topic := range stored.topics() {
		delete(fresh, topic)
	}
	ends, err := m.t.cluster.locate(ctx, fresh.partitions(), broker.Position{Latest: true})
	if err != nil {
		return err
	}
	pins := ends.asCommits(s.ids)
	// A group that has members refuses this. Then the pins are committed as they are assigned.
	if err := offsets.write(ctx, pins); err != nil && !notMember(err) {
		return err
	}
	m.pins = pins
	return nil
}

// join starts kafka-go's membership loop. That loop takes no context, so leave cuts its connections
// if it does not end by itself.
func (m *member) join(ctx context.Context, topics []string) (group *kafkago.ConsumerGroup, leave func(), err error) {
	connections := m.t.cluster.connections
	connected, disconnect := context.WithCancel(context.WithoutCancel(ctx))
	group, err = kafkago.NewConsumerGroup(kafkago.ConsumerGroupConfig{
		ID:      m.group,
		Topics:  topics,
		Brokers: m.t.cluster.addresses(),
		Dialer: &kafkago.Dialer{
			ClientID:      clientID,
			SASLMechanism: connections.sasl,
			DialFunc: func(_ context.Context, network, addr string) (net.Conn, error) {
				socket, err := connections.dial(connected, network, addr)
				if err == nil {
					context.AfterFunc(connected, func() { _ = socket.Close() })
				}
				return socket, err
			},
		},
		// Ranges give one member the same partition of every topic, and so all of one key's events.
		GroupBalancers:    []kafkago.GroupBalancer{kafkago.RangeGroupBalancer{}},
		SessionTimeout:    m.t.sessionTimeout,
		HeartbeatInterval: min(m.t.sessionTimeout/10, time.Second),
		RebalanceTimeout:  rebalanceTimeout,
		JoinGroupBackoff:  100 * time.Millisecond,
	})
	if err != nil {
		disconnect()
		return nil, nil, err
	}
	return group, func() {
		defer disconnect()
		defer time.AfterFunc(leaveTimeout, disconnect).Stop()
		_ = group.Close()
	}, nil
}

// serve works on one generation's partitions, and returns why it stopped. The group does not hand
// them to another member before then, unless the session times out.
func (m *member) serve(ctx context.Context, gen *kafkago.Generation, s topology) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	finished := make(chan struct{})
	defer close(finished)
	// The generation, and its heartbeats, end when the first of its functions returns. The member
	// joins again when the last does.
	gen.Start(func(generation context.Context) {
		<-generation.Done()
		stop(generation.Err())
		<-finished
	})
	offsets := m.t.cluster.offsetStore(m.group)
	offsets.generation, offsets.member = gen.ID, gen.MemberID
	a := &assignment{member: m, offsets: offsets, ids: s.ids, acked: positions{}, wake: make(chan struct{}, 1)}
	a.endGeneration = func() { gen.Start(func(context.Context) {}) }
	defer a.endGeneration()
	var partitions []partition
	for topic, assigned := range gen.Assignments {
		for _, p := range assigned {
			partitions = append(partitions, partition{topic, int32(p.ID)})
		}
	}
	if from, err := a.start(ctx, partitions); err != nil {
		stop(err)
	} else {
		m.outage.Report(nil)
		m.log.Debug("joined the kafka group", "generation", gen.ID, "partitions", len(partitions))
		a.run(ctx, stop, m.t.newReader(s, from, m.log))
	}
	return context.Cause(ctx)
}
