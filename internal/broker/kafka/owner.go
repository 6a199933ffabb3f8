package kafka

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tidings/internal/broker"
)

// Owner implements broker.Owners.
func (t *Transport) Owner(ctx context.Context, group string, _ []string) (string, error) {
	positions, err := t.cluster.ledger(t.prefix + group).read(ctx)
	return ownerOf(positions), err
}

// TakeOver implements broker.Owners.
func (t *Transport) TakeOver(ctx context.Context, group string, topics []string, database string) error {
	l, err := t.cluster.ensure(ctx, t.prefixed(topics), 0)
	if err != nil {
		return err
	}
	ledger := t.cluster.ledger(t.prefix + group)
	positions, err := ledger.read(ctx)
	if err != nil {
		return err
	}
	ledger.database = database
	err = ledger.claim(ctx, positions, slices.AppendSeq(l.partitions(), maps.Keys(positions)))
	if notMember(err) {
		return fmt.Errorf("take over %s: %w", group, broker.ErrGroupActive)
	}
	return err
}

// admit returns the group's positions, or broker.ErrOtherDatabase. If the group has no owner, it
// claims the given partitions for the database.
func (l *ledger) admit(ctx context.Context, database string, partitions []partition) (map[partition]bookmark, error) {
	positions, err := l.read(ctx)
	if err != nil {
		return nil, err
	}
	owner := ownerOf(positions)
	l.database = cmp.Or(database, owner)
	if database == "" {
		return positions, nil
	}
	if owner == "" {
		// A group that has members refuses an outsider's claim, which is made again after joining.
		if err := l.claim(ctx, positions, partitions); err != nil && !notMember(err) {
			return nil, err
		}
		// Of two members that claim at once, at least one sees the other's claim here.
		if positions, err = l.read(ctx); err != nil {
			return nil, err
		}
	}
	for _, at := range positions {
		if at.database != "" && at.database != database {
			return nil, fmt.Errorf("%w: its id is %s, and this one's is %s", broker.ErrOtherDatabase, at.database, database)
		}
	}
	return positions, nil
}

// claim commits the partitions' positions as they are, which stores the ledger's database. Where
// there is none it commits the offset -1, which Kafka stores and every client takes for no position.
func (l *ledger) claim(ctx context.Context, positions map[partition]bookmark, partitions []partition) error {
	claimed := make(map[partition]bookmark, len(partitions))
	for _, p := range partitions {
		at, ok := positions[p]
		if !ok {
			at.offset = -1
		}
		claimed[p] = at
	}
	return l.store(ctx, claimed)
}

// ownerOf returns the database that a group's positions name, or "".
func ownerOf(positions map[partition]bookmark) (database string) {
	for _, at := range positions {
		database = max(database, at.database)
	}
	return database
}

// formatMetadata returns the text that is committed with an offset: the topic's id and, if the group
// has an owner, a semicolon and the database's id.
func formatMetadata(topicID, database string) string {
	if database == "" {
		return topicID
	}
	return topicID + ";" + database
}

func parseMetadata(text string) (topicID, database string) {
	topicID, database, _ = strings.Cut(text, ";")
	return topicID, database
}
