// Package brokertest holds a transport to the comments in package broker. It assumes nothing more:
// a topic may have one partition, offsets may have gaps, and one member may do all of a group's work.
package brokertest

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/internal/broker"
)

// Run runs the suite. It calls open once to see what the transport implements, and again in each
// subtest for an empty one. open arranges its closing.
func Run(t *testing.T, open func(t *testing.T) broker.Transport) {
	t.Helper()
	rules := []rule{
		{"Topics", topics},
		{"UnknownTopic", unknownTopic},
		{"MemberNeedsNoTopicMadeFirst", consumeMissingTopic},
		{"ResetNeedsNoTopicMadeFirst", resetMissingTopic},
		{"BytesSurvive", bytesSurvive},
		{"OrderAndBatches", orderAndBatches},
		{"StuckGroupHoldsUpNoOther", stuckGroup},
		{"ErrorRedelivers", errorRedelivers},
		{"StopSettlesCurrentBatch", stopSettles},
		{"UnacknowledgedOutlivesMember", unacknowledgedOutlivesMember},
		{"MembersComeAndGo", membersComeAndGo},
		{"Latest", latest},
		{"Lag", lag},
		{"Reset", reset},
		{"Tail", tail},
	}
	if _, remote := open(t).(broker.Owners); remote {
		rules = append(rules, remoteRules()...)
	}
	for _, rule := range rules {
		t.Run(rule.name, func(t *testing.T) { rule.check(t, open(t)) })
	}
}

type rule struct {
	name string
	run  func(*fixture)
}

func (r rule) check(t *testing.T, transport broker.Transport) {
	t.Helper()
	for _, topic := range bothTopics() {
		require.NoError(t, transport.CreateTopic(t.Context(), topic, 0))
	}
	r.run(&fixture{T: t, transport: transport})
}

var errHandler = errors.New("the handler failed")

func topics(f *fixture) {
	require.NoError(f, f.transport.Ping(f.Context()))
	f.publish(numbered(apples, 0, 10))
	require.NoError(f, f.transport.CreateTopic(f.Context(), apples, 0), "creating it again changes nothing")

	list, err := f.transport.Topics(f.Context())
	require.NoError(f, err)
	assert.True(f, slices.IsSortedFunc(list, func(a, b broker.Topic) int { return strings.Compare(a.Name, b.Name) }))
	partitions := map[string][]broker.Partition{}
	for _, topic := range list {
		partitions[topic.Name] = topic.Partitions
	}
	require.NotEmpty(f, partitions[apples])
	require.NotEmpty(f, partitions[pears])

	for _, r := range f.tail(broker.Position{}, apples).await(10) {
		i := slices.IndexFunc(partitions[apples], func(p broker.Partition) bool { return p.ID == r.Partition })
		require.GreaterOrEqual(f, i, 0, "partition %d is not listed", r.Partition)
		assert.GreaterOrEqual(f, r.Offset, partitions[apples][i].First)
		assert.Less(f, r.Offset, partitions[apples][i].End)
	}
}

// A transport may refuse a topic that does not exist, or make it. It may not drop the records.
func unknownTopic(f *fixture) {
	sent := numbered(absent, 0, 1)
	if err := f.transport.Publish(f.Context(), sent); err != nil {
		require.ErrorIs(f, err, broker.ErrUnknownTopic)
		return
	}
	assert.Equal(f, contents(sent), contents(f.tail(broker.Position{}, absent).await(1)))
}

func consumeMissingTopic(f *fixture) {
	early, late := numbered(apples, 0, 1), numbered(absent, 0, 10)
	f.publish(early)
	m := f.join(subscription("g", apples, absent), nil)
	m.await(len(early))
	f.publish(late)
	assert.Equal(f, byKey(slices.Concat(early, late)), byKey(m.await(len(early)+len(late))))
}

func resetMissingTopic(f *fixture) {
	f.publish(numbered(apples, 0, 10))
	sub := subscription("g", apples, absent)
	require.NoError(f, f.transport.Reset(f.Context(), sub.Group, sub.Topics, broker.Position{Latest: true}))
	sent := numbered(absent, 0, 10)
	f.publish(sent)
	assert.Equal(f, byKey(sent), byKey(f.join(sub, nil).await(len(sent))))
}

func bytesSurvive(f *fixture) {
	every := make([]byte, 256)
	for i := range every {
		every[i] = byte(i)
	}
	sent := []broker.Record{
		{Topic: apples, Key: every, Value: every},
		{Topic: apples, Value: []byte("no key")},
		{Topic: apples, Key: []byte("no value")},
		{Topic: pears, Key: []byte("小明"), Value: slices.Repeat(every, 256)},
	}
	f.publish(nil)
	f.publish(sent)

	got := f.join(subscription("g", apples, pears), nil).await(len(sent))
	assert.ElementsMatch(f, contents(sent), contents(got))
	for _, r := range got {
		assert.WithinDuration(f, time.Now(), r.Time, time.Hour)
	}
}

func orderAndBatches(f *fixture) {
	backlog := slices.Concat(numbered(apples, 0, 60), numbered(pears, 0, 60))
	f.publish(backlog)
	sub := subscription("g", apples, pears)
	sub.MaxBatch = 7
	var inside atomic.Int32
	m := f.join(sub, func(_ context.Context, batch []broker.Record) error {
		assert.EqualValues(f, 1, inside.Add(1), "one batch at a time")
		defer inside.Add(-1)
		assert.NotEmpty(f, batch)
		assert.LessOrEqual(f, len(batch), sub.MaxBatch)
		return nil
	})
	m.await(len(backlog))
	live := numbered(apples, 60, 90)
	f.publish(live)

	got := m.await(len(backlog) + len(live))
	assert.Equal(f, byKey(slices.Concat(backlog, live)), byKey(got))
	type partition struct {
		topic string
		id    int
	}
	last := map[partition]int64{}
	for _, r := range got {
		p := partition{r.Topic, r.Partition}
		if before, ok := last[p]; ok {
			assert.Greater(f, r.Offset, before, "offsets rise within a partition")
		}
		last[p] = r.Offset
	}
}

func stuckGroup(f *fixture) {
	f.publish(numbered(apples, 0, 1))
	gate := f.holdFirstBatch(subscription("stuck", apples))
	sent := numbered(apples, 0, 20)
	f.publish(sent[1:])
	f.publish(numbered(pears, 0, 5))

	free := f.join(subscription("free", apples), nil).await(len(sent))
	assert.Equal(f, byKey(sent), byKey(free), "a group gets its own topics only")
	gate.release()
	assert.ElementsMatch(f, origins(free), origins(gate.await(len(sent))), "every group sees the same records")
}

func errorRedelivers(f *fixture) {
	sent := numbered(apples, 0, 30)
	f.publish(sent)
	sub := subscription("g", apples)
	sub.MaxBatch = 10
	var refused []broker.Record
	m := f.join(sub, func(_ context.Context, batch []broker.Record) error {
		if refused == nil {
			refused = slices.Clone(batch)
			return errHandler
		}
		return nil
	})

	got := m.await(len(sent))
	assert.Equal(f, byKey(sent), byKey(got))
	assert.Subset(f, origins(got), origins(refused), "a record keeps its origin")
}

func stopSettles(f *fixture) {
	f.publish(numbered(apples, 0, 1))
	gate := f.holdFirstBatch(subscription("g", apples))
	gate.cancel()
	gate.release()
	gate.stop()
	require.Len(f, gate.records(), 1, "the handler's context outlives the member's")
	assert.Zero(f, f.behind(apples))

	next := numbered(apples, keys, keys+1)
	f.publish(next)
	assert.Equal(f, contents(next), contents(f.join(subscription("g", apples), nil).await(1)))
}

func unacknowledgedOutlivesMember(f *fixture) {
	sent := numbered(apples, 0, 20)
	f.publish(sent)
	var tried atomic.Bool
	m := f.join(subscription("g", apples), func(context.Context, []broker.Record) error {
		tried.Store(true)
		return errHandler
	})
	f.eventually("a delivery", tried.Load)
	m.stop()

	assert.Equal(f, byKey(sent), byKey(f.join(subscription("g", apples), nil).await(len(sent))))
}

func membersComeAndGo(f *fixture) {
	var mu sync.Mutex
	var first []broker.Record
	seen := map[string]bool{}
	note := func(_ context.Context, batch []broker.Record) error {
		mu.Lock()
		defer mu.Unlock()
		for _, r := range batch {
			if !seen[r.Origin()] {
				seen[r.Origin()] = true
				first = append(first, r)
			}
		}
		return nil
	}
	sent := numbered(apples, 0, 200)
	awaitFirst := func(n int) {
		f.eventually("the group to catch up", func() bool {
			mu.Lock()
			defer mu.Unlock()
			return len(first) >= n
		})
	}
	sub := subscription("g", apples)
	sub.MaxBatch = 5

	a := f.join(sub, note)
	f.publish(sent[:50])
	awaitFirst(1)
	b := f.join(sub, note)
	f.publish(sent[50:100])
	awaitFirst(100)
	f.publish(sent[100:150])
	a.stop()
	f.publish(sent[150:])
	awaitFirst(200)
	b.stop()

	assert.Equal(f, byKey(sent), byKey(first))
	assert.Len(f, slices.Concat(a.records(), b.records()), len(sent), "an orderly handover repeats nothing")
}

func latest(f *fixture) {
	old := numbered(apples, 0, 10)
	f.publish(old)
	sub := subscription("g", apples)
	sub.Latest = true
	m := f.join(sub, nil)
	f.probe(m)
	f.eventually("the probes to be acknowledged", func() bool { return f.behind(apples) == 0 })
	m.stop()
	for _, r := range m.records() {
		assert.Equal(f, probeValue, string(r.Value), "a new group skips the past")
	}

	missed := numbered(apples, 10, 20)
	f.publish(missed)
	assert.Equal(f, byKey(missed), byKey(f.join(sub, nil).await(len(missed))), "a group with a position keeps it")
}

func lag(f *fixture) {
	assert.Zero(f, f.behind(apples, pears))
	f.publish(numbered(apples, 0, 1))
	assert.Positive(f, f.behind(apples), "a group that has never run stands at the beginning")

	gate := f.holdFirstBatch(subscription("g", apples))
	assert.Positive(f, f.behind(apples), "a batch that is being handled is not acknowledged")
	gate.release()
	f.publish(numbered(pears, 0, 3))
	f.eventually("no lag", func() bool { return f.behind(apples) == 0 })

	positions, err := f.transport.Lag(f.Context(), "g", nil)
	require.NoError(f, err)
	require.NotEmpty(f, positions)
	for _, p := range positions {
		assert.Equal(f, apples, p.Topic)
		assert.LessOrEqual(f, p.Offset, p.End)
	}

	f.join(subscription("a", apples), nil).await(1)
	f.eventually("both groups to be listed in order", func() bool {
		groups, err := f.transport.Groups(f.Context())
		require.NoError(f, err)
		return slices.Equal(groups, []string{"a", "g"})
	})
}

func reset(f *fixture) {
	early, late, between := f.publishInTwoGoes()
	all := slices.Concat(early, late)
	sub := subscription("g", apples)
	// A transport may drop what every group has handled, so a group that handles nothing keeps it.
	f.reset("keeper", broker.Position{})

	m := f.join(sub, nil)
	m.await(len(all))
	require.ErrorIs(f, f.transport.Reset(f.Context(), "g", sub.Topics, broker.Position{}), broker.ErrGroupActive)
	m.stop()

	for _, step := range []struct {
		to   broker.Position
		want []broker.Record
	}{{broker.Position{}, all}, {broker.Position{Time: between}, late}} {
		f.reset("g", step.to)
		assert.Positive(f, f.behind(apples))
		m = f.join(sub, nil)
		assert.Equal(f, byKey(step.want), byKey(m.await(len(step.want))))
		m.stop()
	}

	for _, end := range []broker.Position{{Latest: true}, {Time: time.Now().Add(time.Hour)}} {
		f.reset("g", broker.Position{})
		f.reset("g", end)
		assert.Zero(f, f.behind(apples))
	}
	next := numbered(apples, 100, 110)
	f.publish(next)
	assert.Equal(f, byKey(next), byKey(f.join(sub, nil).await(len(next))))
}

func tail(f *fixture) {
	early, late, between := f.publishInTwoGoes()
	all := slices.Concat(early, late)
	assert.Equal(f, byKey(all), byKey(f.tail(broker.Position{}, apples).await(len(all))))
	assert.Equal(f, byKey(late), byKey(f.tail(broker.Position{Time: between}, apples).await(len(late))))

	live := f.tail(broker.Position{Latest: true}, apples, pears)
	f.probe(live)
	for _, r := range live.records() {
		assert.Equal(f, probeValue, string(r.Value))
	}

	ctx, cancel := context.WithTimeout(f.Context(), patience)
	defer cancel()
	err := f.transport.Tail(ctx, []string{apples}, broker.Position{}, func(context.Context, []broker.Record) error {
		return errHandler
	})
	require.ErrorIs(f, err, errHandler)

	groups, err := f.transport.Groups(f.Context())
	require.NoError(f, err)
	assert.Empty(f, groups, "a tail joins no group")
}
