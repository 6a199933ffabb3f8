package redisstream

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"tidings/internal/broker"
	"tidings/internal/outage"
	"tidings/internal/wait"
)

// streamState holds the positions on a stream: its end, its beginning and each group's.
type streamState struct {
	stream
	Last  id `json:"last"`
	First id `json:"first"`
	// Newest is the last entry that is still there. It precedes Last if entries were deleted.
	Newest id            `json:"newest"`
	Groups map[string]id `json:"groups"`
}

func (t *Transport) describe(ctx context.Context, topics []string) ([]streamState, error) {
	streams, err := t.streams(ctx, topics)
	if err != nil {
		return nil, err
	}
	replies, err := describeScript.Run(ctx, t.client, withKeys(streams, t.lastIDsKey())).StringSlice()
	if err != nil {
		return nil, fmt.Errorf("describe streams: %w", err)
	}
	states := make([]streamState, len(streams))
	for i, reply := range replies {
		states[i].stream = streams[i]
		if err := json.Unmarshal([]byte(reply), &states[i]); err != nil {
			return nil, fmt.Errorf("describe stream %q: %w", streams[i].key, err)
		}
	}
	return states, nil
}

// Topics lists the topics by name.
func (t *Transport) Topics(ctx context.Context) ([]broker.Topic, error) {
	states, err := t.describe(ctx, nil)
	var topics []broker.Topic
	for _, s := range states {
		if s.partition == 0 {
			topics = append(topics, broker.Topic{Name: s.topic})
		}
		topic := &topics[len(topics)-1]
		topic.Partitions = append(topic.Partitions, broker.Partition{ID: s.partition, First: s.First.seq, End: s.Last.seq})
	}
	return topics, err
}

// Groups lists the groups that have a position on any stream.
func (t *Transport) Groups(ctx context.Context) ([]string, error) {
	states, err := t.describe(ctx, nil)
	groups := map[string]id{}
	for _, s := range states {
		maps.Copy(groups, s.Groups)
	}
	return slices.Sorted(maps.Keys(groups)), err
}

// Lag reports where a group stands. Behind counts the records that it has yet to read, and
// leaves out those that are gone from either end of a stream.
func (t *Transport) Lag(ctx context.Context, group string, topics []string) ([]broker.Lag, error) {
	states, err := t.describe(ctx, topics)
	var lags []broker.Lag
	for _, s := range states {
		at, started := s.Groups[group]
		if !started && len(topics) == 0 {
			continue
		}
		next := max(at.seq, s.First.seq)
		lags = append(lags, broker.Lag{
			Topic: s.topic, Partition: s.partition, Offset: next, End: s.Last.seq, Behind: max(s.Newest.seq-next, 0),
		})
	}
	return lags, err
}

// Reset moves a stopped group, as far back as the records that are not yet trimmed. With no topics,
// it moves the group on those where it has a position.
func (t *Transport) Reset(ctx context.Context, group string, topics []string, to broker.Position) error {
	if err := t.ensure(ctx, topics); err != nil {
		return err
	}
	states, err := t.describe(ctx, topics)
	if err != nil {
		return err
	}
	keys := []string{t.lastIDsKey(), t.membersKey(group), t.leasesKey(group)}
	for _, s := range states {
		if _, started := s.Groups[group]; started || len(topics) > 0 {
			keys = append(keys, s.key)
		}
	}
	moved, err := resetScript.Run(ctx, t.client, keys, group, seekArg(to)).Bool()
	if err != nil {
		return fmt.Errorf("reset group %q: %w", group, err)
	}
	if !moved {
		return broker.ErrGroupActive
	}
	return nil
}

// Tail fails if it cannot find its starting point, and from then on retries through outages. It does not
// hold back trimming.
func (t *Transport) Tail(ctx context.Context, topics []string, from broker.Position, handle broker.Handler) error {
	at, err := t.seek(ctx, topics, from)
	if ctx.Err() != nil {
		return nil
	}
	if err != nil {
		return err
	}
	reader, err := t.newReader(ctx)
	if err != nil {
		return err
	}
	defer reader.close()

	outageLog := outage.New(t.options.Logger, "tailing Redis")
	for {
		b, err := reader.read(ctx, at, pageSize, t.tick)
		if ctx.Err() != nil {
			return nil
		}
		outageLog.Report(err)
		if err != nil {
			wait.Pause(ctx, t.tick)
		} else if len(b.records) > 0 {
			if err := handle(ctx, b.records); err != nil {
				return err
			}
			maps.Copy(at, b.ends)
		}
	}
}

func (t *Transport) seek(ctx context.Context, topics []string, to broker.Position) (cursors, error) {
	streams, err := t.streams(ctx, topics)
	if err != nil {
		return nil, err
	}
	positions, err := seekScript.Run(ctx, t.client, withKeys(streams, t.lastIDsKey()), seekArg(to)).StringSlice()
	if err != nil {
		return nil, fmt.Errorf("find a position: %w", err)
	}
	return newCursors(streams, positions)
}
