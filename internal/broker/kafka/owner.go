package kafka

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"tidings/internal/broker"
)

// Owner implements broker.Owners.
func (t *Transport) Owner(ctx context.Context, group string, _ []string) (string, error) {
	stored, err := t.cluster.offsetStore(t.prefix + group).read(ctx)
	return stored.owner(), err
}

// TakeOver implements broker.Owners.
func (t *Transport) TakeOver(ctx context.Context, group string, topics []string, database string) error {
	l, err := t.cluster.ensure(ctx, t.prefixed(topics), 0)
	if err != nil {
		return err
	}
	offsets := t.cluster.offsetStore(t.prefix + group)
	stored, err := offsets.read(ctx)
	if err != nil {
		return err
	}
	offsets.database = database
	err = offsets.claim(ctx, stored, slices.AppendSeq(l.partitions(), maps.Keys(stored)))
	if notMember(err) {
		return fmt.Errorf("take over %s: %w", group, broker.ErrGroupActive)
	}
	return err
}

// admit returns the group's commits, or broker.ErrOtherDatabase. If the group has no owner, it
// claims the given partitions for the database.
func (s *offsetStore) admit(ctx context.Context, database string, partitions []partition) (commits, error) {
	stored, err := s.read(ctx)
	if err != nil {
		return nil, err
	}
	owner := stored.owner()
	s.database = cmp.Or(database, owner)
	if database == "" {
		return stored, nil
	}
	if owner == "" {
		// A group that has members refuses an outsider's claim, which is made again after joining.
		if err := s.claim(ctx, stored, partitions); err != nil && !notMember(err) {
			return nil, err
		}
		// Of two members that claim at once, at least one sees the other's claim here.
		if stored, err = s.read(ctx); err != nil {
			return nil, err
		}
	}
	for _, at := range stored {
		if at.database != "" && at.database != database {
			return nil, fmt.Errorf("%w: its id is %s, and this one's is %s", broker.ErrOtherDatabase, at.database, database)
		}
	}
	return stored, nil
}

// claim commits the partitions' positions as they are, which stores the database with them. Where
// there is none it commits the offset -1, which Kafka stores and every client takes for no position.
func (s *offsetStore) claim(ctx context.Context, stored commits, partitions []partition) error {
	claimed := make(commits, len(partitions))
	for _, p := range partitions {
		at, ok := stored[p]
		if !ok {
			at.position = position{offset: -1, epoch: -1}
		}
		claimed[p] = at
	}
	return s.write(ctx, claimed)
}

// owner returns the database that a group's commits name, or "".
func (c commits) owner() (database string) {
	for _, at := range c {
		database = max(database, at.database)
	}
	return database
}
