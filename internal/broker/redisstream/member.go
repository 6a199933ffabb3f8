package redisstream

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"tidings/internal/broker"
	"tidings/internal/outage"
	"tidings/internal/wait"
)

const (
	firstRetry   = 100 * time.Millisecond
	slowestRetry = 2 * time.Second
	leaveTimeout = time.Second
)

var errDropped = errors.New("the member has lost its place in the group")

// member is one call of Consume.
type member struct {
	*Transport
	sub    broker.Subscription
	handle broker.Handler
	// outage is told how Redis fares, and handling how the handler does.
	outage, handling *outage.Log
	// name is a random id and then a topic a line, so that the others know what to leave to it.
	// It outlives an outage, after which the member finds its leases as it left them.
	name string
	// fromEnd has the group begin at the end of a stream on which it has no position.
	fromEnd bool
	// unacknowledged is a batch that was handled, but whose acknowledgement failed.
	unacknowledged *batch
}

// Consume implements broker.Transport.
func (t *Transport) Consume(ctx context.Context, sub broker.Subscription, handle broker.Handler) error {
	if sub.Group == "" || len(sub.Topics) == 0 {
		return errors.New("a subscription needs a group and a topic")
	}
	logger := t.options.Logger.With("group", sub.Group)
	m := &member{
		Transport: t, sub: sub, handle: handle,
		outage:   outage.New(logger, "consuming from Redis"),
		handling: outage.New(logger, "handling a batch from Redis"),
		name:     rand.Text() + "\n" + strings.Join(sub.Topics, "\n"),
		fromEnd:  sub.Latest && sub.Since.IsZero(),
	}
	defer m.leave(ctx)
	for {
		err := m.session(ctx)
		if ctx.Err() != nil {
			return nil
		}
		if errors.Is(err, broker.ErrOtherDatabase) {
			return err
		}
		m.outage.Report(err)
		wait.Pause(ctx, t.tick/4)
	}
}

// session works until ctx is cancelled or anything goes wrong with Redis. The next session
// starts from the positions that Redis has.
func (m *member) session(ctx context.Context) error {
	if err := m.ensure(ctx, m.sub.Topics); err != nil {
		return err
	}
	if err := m.join(ctx); err != nil {
		return err
	}
	ctx, end := context.WithCancelCause(ctx)
	var heart sync.WaitGroup
	heart.Go(func() {
		// This keeps the leases through a batch of any length.
		for wait.Pause(ctx, m.tick) {
			if _, err := m.beat(ctx); err != nil {
				end(err)
			}
		}
	})
	end(m.work(ctx))
	heart.Wait()
	return context.Cause(ctx)
}

// work changes its streams only between batches, so an orderly handover repeats nothing.
func (m *member) work(ctx context.Context) error {
	// Otherwise a Redis that serves reads but refuses acknowledgements would repeat one batch for ever.
	if m.unacknowledged != nil {
		if err := m.ack(ctx, m.unacknowledged); err != nil {
			return err
		}
	}
	reader, err := m.newReader(ctx)
	if err != nil {
		return err
	}
	defer reader.close()
	graceful, release := wait.WithGrace(ctx)
	defer release()
	retry := wait.Growing(firstRetry, slowestRetry)

	var held cursors
	var due time.Time
	for ctx.Err() == nil {
		if !time.Now().Before(due) {
			if held, err = m.rebalance(ctx); err != nil {
				return err
			}
			m.outage.Report(nil)
			due = time.Now().Add(m.tick)
		}
		b, err := reader.read(ctx, held, m.sub.BatchLimit(), time.Until(due))
		if err != nil {
			return err
		}
		if len(b.records) == 0 {
			continue
		}
		err = m.handle(graceful, b.records)
		if m.handling.ReportContext(ctx, err); err != nil {
			wait.Pause(ctx, retry.NextBackOff())
			continue
		}
		retry.Reset()
		// An ack that fails may still have moved the group past the gap, which is then never seen again.
		if m.sub.Expired != nil {
			for topic, count := range b.missing {
				m.sub.Expired(topic, count)
			}
		}
		if err := m.ack(graceful, b); err != nil {
			return err
		}
		maps.Copy(held, b.ends)
	}
	return ctx.Err()
}

// join adds the member to its group, unless the group belongs to another database.
func (m *member) join(ctx context.Context) error {
	keys := []string{m.membersKey(m.sub.Group), m.ownersKey()}
	other, err := joinScript.Run(ctx, m.client, keys, m.sub.Group, m.name, m.memberTTL.Milliseconds(), m.sub.Database).Text()
	if err != nil {
		return fmt.Errorf("join the group: %w", err)
	}
	if other != "" {
		return fmt.Errorf("%w: group %q is on database %s, and this process on %s",
			broker.ErrOtherDatabase, m.sub.Group, other, m.sub.Database)
	}
	return nil
}

// beat keeps the member alive, and returns the group's members.
func (m *member) beat(ctx context.Context) ([]string, error) {
	keys := []string{m.membersKey(m.sub.Group)}
	members, err := beatScript.Run(ctx, m.client, keys, m.name, m.memberTTL.Milliseconds()).StringSlice()
	if err == nil && len(members) == 0 {
		err = errDropped
	}
	return members, err
}

// rebalance settles which streams the member holds, trims them, and returns its positions on them.
func (m *member) rebalance(ctx context.Context) (cursors, error) {
	streams, err := m.streams(ctx, m.sub.Topics)
	if err != nil {
		return nil, err
	}
	members, err := m.beat(ctx)
	if err != nil {
		return nil, err
	}
	args := []any{m.sub.Group, m.name}
	for _, s := range streams {
		start := broker.Position{Time: m.sub.SinceOn(s.topic), Latest: m.fromEnd}
		args = append(args, assignee(s, members) == m.name, seekArg(start))
	}
	keys := withKeys(streams, m.lastIDsKey(), m.membersKey(m.sub.Group), m.leasesKey(m.sub.Group))
	positions, err := claimScript.Run(ctx, m.client, keys, args...).StringSlice()
	if err != nil {
		return nil, fmt.Errorf("claim streams: %w", err)
	}
	// From now on a missing position means that Redis was wiped, and all that it holds is new.
	m.fromEnd = false

	held, err := newCursors(streams, positions)
	if err != nil {
		return nil, err
	}
	err = trimScript.Run(ctx, m.client, slices.Collect(maps.Keys(held)), m.options.Retention.Milliseconds()).Err()
	if err != nil {
		return nil, fmt.Errorf("trim streams: %w", err)
	}
	return held, nil
}

// assignee deals a topic's partitions round the members that read it, of which the caller is one.
// Every member works out the same answer. Equal partitions of different topics go to one member,
// so two workers seldom want the same inbox.
func assignee(s stream, members []string) string {
	var readers []string
	for _, name := range members {
		if slices.Contains(strings.Split(name, "\n")[1:], s.topic) {
			readers = append(readers, name)
		}
	}
	slices.Sort(readers)
	return readers[s.partition%len(readers)]
}

func (m *member) ack(ctx context.Context, b *batch) error {
	keys := []string{m.leasesKey(m.sub.Group)}
	args := []any{m.sub.Group, m.name}
	for key, c := range b.ends {
		keys = append(keys, key)
		from := b.starts[key].at
		args = append(args, from.String(), c.at.String(), c.tag)
	}
	moved, err := ackScript.Run(ctx, m.client, keys, args...).Int()
	if err != nil {
		m.unacknowledged = b
		return fmt.Errorf("acknowledge a batch: %w", err)
	}
	m.unacknowledged = nil
	if moved < len(b.ends) {
		return errDropped
	}
	return nil
}

// leave frees the member's streams at once. If it fails, they come free after memberTTL.
func (m *member) leave(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaveTimeout)
	defer cancel()
	_ = m.client.ZRem(ctx, m.membersKey(m.sub.Group), m.name).Err()
}
