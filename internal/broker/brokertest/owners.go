package brokertest

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/internal/broker"
)

// remoteRules are for the transports that lie outside the database, and so implement broker.Owners.
func remoteRules() []rule {
	return []rule{
		{"GroupBelongsToOneDatabase", groupBelongsToOneDatabase},
		{"OutboxPositionSurvives", outboxPositionSurvives},
		{"Since", since},
	}
}

func groupBelongsToOneDatabase(f *fixture) {
	owners, ok := f.transport.(broker.Owners)
	require.True(f, ok)
	owner := func(group string) string {
		database, err := owners.Owner(f.Context(), group, []string{apples})
		require.NoError(f, err)
		return database
	}
	first, second := subscription("g", apples), subscription("g", apples)
	first.Database, second.Database = "first", "second"
	require.Empty(f, owner("g"))

	early, late := numbered(apples, 0, 10), numbered(apples, 10, 20)
	f.publish(early)
	m := f.join(first, nil)
	m.await(len(early))
	assert.Equal(f, "first", owner("g"), "the first member claims the group")
	assert.Empty(f, owner("other"))
	f.requireRefused(second)
	require.ErrorIs(f, owners.TakeOver(f.Context(), "g", second.Topics, "second"), broker.ErrGroupActive)
	m.stop()

	f.reset("g", broker.Position{Latest: true})
	assert.Equal(f, "first", owner("g"), "a reset keeps the owner")
	f.publish(late)
	f.requireRefused(second)

	var err error
	f.eventually("the group to stop", func() bool {
		err = owners.TakeOver(f.Context(), "g", second.Topics, "second")
		return !errors.Is(err, broker.ErrGroupActive)
	})
	require.NoError(f, err)
	assert.Equal(f, "second", owner("g"))
	f.requireRefused(first)
	assert.Equal(f, byKey(late), byKey(f.join(second, nil).await(len(late))), "a takeover keeps the positions")
}

func (f *fixture) requireRefused(sub broker.Subscription) {
	f.Helper()
	ctx, cancel := context.WithTimeout(f.Context(), patience)
	defer cancel()
	err := f.transport.Consume(ctx, sub, func(context.Context, []broker.Record) error {
		f.Error("a member on another database was given records")
		return errHandler
	})
	require.ErrorIs(f, err, broker.ErrOtherDatabase)
}

func outboxPositionSurvives(f *fixture) {
	sent := numbered(apples, 0, 3) // The last stands for another producer's record.
	sent[0].Outbox = broker.OutboxPosition{Database: "first", Position: 1}
	sent[1].Outbox = broker.OutboxPosition{Database: "second", Position: math.MaxInt64}
	f.publish(sent)
	positions := func(records []broker.Record) map[string]broker.OutboxPosition {
		byValue := map[string]broker.OutboxPosition{}
		for _, r := range records {
			byValue[string(r.Value)] = r.Outbox
		}
		return byValue
	}
	assert.Equal(f, positions(sent), positions(f.join(subscription("g", apples), nil).await(len(sent))))
}

func since(f *fixture) {
	early, late, between := f.publishInTwoGoes()
	sub := subscription("g", apples)
	sub.Since = between
	m := f.join(sub, nil)
	m.await(len(late))
	f.eventually("the records to be acknowledged", func() bool { return f.behind(apples) == 0 })
	m.stop()
	assert.Equal(f, byKey(late), byKey(m.records()), "a new group skips what is older")

	f.reset("g", broker.Position{})
	all := slices.Concat(early, late)
	assert.Equal(f, byKey(all), byKey(f.join(sub, nil).await(len(all))), "a group with a position keeps it")
}
