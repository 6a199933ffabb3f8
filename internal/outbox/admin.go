package outbox

import (
	"context"

	"tidings/internal/broker"
	"tidings/internal/store"
	"tidings/model"
)

// Ping implements broker.Admin.
func (o *Outbox) Ping(ctx context.Context) error { return o.store.Ping(ctx) }

// Topics implements broker.Admin. Every topic shows the range of the whole log.
func (o *Outbox) Topics(ctx context.Context) (topics []broker.Topic, err error) {
	err = o.store.View(ctx, func(tx *store.Tx) error {
		log := broker.Partition{First: tx.PositionBefore(0) + 1, End: tx.Head().Position + 1}
		for _, name := range tx.Topics() {
			topics = append(topics, broker.Topic{Name: name, Partitions: []broker.Partition{log}})
		}
		return nil
	})
	return topics, err
}

// CreateTopic implements broker.Admin. A topic has one partition, whatever is asked.
func (o *Outbox) CreateTopic(ctx context.Context, name string, _ int) error {
	return o.store.Write(ctx, func(tx *store.Tx) error {
		tx.AddTopic(name)
		return nil
	})
}

// Groups implements broker.Admin.
func (o *Outbox) Groups(ctx context.Context) (groups []string, err error) {
	err = o.store.Read(ctx, func(tx *store.Tx) error {
		for _, cursor := range tx.Cursors() {
			groups = append(groups, cursor.Name)
		}
		return nil
	})
	return groups, err
}

// Lag implements broker.Admin. It counts the backlog by topic, so Backlog is cheaper.
func (o *Outbox) Lag(ctx context.Context, group string, topics []string) (lags []broker.Lag, err error) {
	err = o.store.View(ctx, func(tx *store.Tx) error {
		position := tx.PositionBefore(0)
		cursor := tx.Cursor(group)
		if cursor != nil {
			position = max(position, cursor.Position)
			if len(topics) == 0 {
				topics = cursor.Topics.Members()
			}
			if len(topics) == 0 {
				topics = tx.Topics()
			}
		}
		behind, blocked := tx.CountRecordsAfter(position), countBlocked(tx, progressOf(cursor))
		for _, topic := range topics {
			lags = append(lags, broker.Lag{Topic: topic, Offset: position + 1, End: tx.Head().Position + 1, Behind: behind[topic] + blocked[topic]})
		}
		return nil
	})
	return lags, err
}

// Reset implements broker.Admin. A group has one position, so it moves on all its topics.
func (o *Outbox) Reset(ctx context.Context, group string, topics []string, to broker.Position) error {
	position, err := o.locate(ctx, to)
	if err != nil {
		return err
	}
	return o.store.Write(ctx, func(tx *store.Tx) error {
		cursor := tx.LockCursor(group, position)
		if leased(cursor) {
			return broker.ErrGroupActive
		}
		if cursor.Topics == "" && group != RelayGroup {
			cursor.Topics = model.NewSet(topics...)
		}
		cursor.Position, cursor.Owner, cursor.Remote = position, "", ""
		tx.SaveCursor(cursor)
		return nil
	})
}

// Tail implements broker.Admin.
func (o *Outbox) Tail(ctx context.Context, topics []string, from broker.Position, handle broker.Handler) error {
	position, err := o.locate(ctx, from)
	if err != nil && ctx.Err() == nil {
		return err
	}
	reader := logReader{outbox: o, sub: broker.Subscription{Topics: topics}, position: position}
	reader.deliver = func(batch []broker.Record, _ int64) error {
		if len(batch) == 0 {
			return nil
		}
		return handle(ctx, batch)
	}
	return reader.follow(ctx)
}

func (o *Outbox) locate(ctx context.Context, at broker.Position) (position int64, err error) {
	err = o.store.View(ctx, func(tx *store.Tx) error {
		position = positionAt(tx, at)
		return nil
	})
	return position, err
}

func positionAt(tx *store.Tx, at broker.Position) int64 {
	switch {
	case !at.Time.IsZero():
		return tx.PositionBefore(model.TimeOf(at.Time))
	case at.Latest:
		return tx.Head().Position
	}
	return tx.PositionBefore(0)
}
