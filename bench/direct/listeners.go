package direct

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/segmentio/kafka-go"
	"golang.org/x/sync/errgroup"
	"gorm.io/gorm"

	"tidings/event"
	"tidings/model"
)

// autoCommitInterval is the default of Kafka's Java client.
const autoCommitInterval = 5 * time.Second

// listeners join their group as one member, so that no rebalance falls into a measurement.
// Listener n handles partition n of every topic, one event at a time.
type listeners struct {
	Options
	db    *gorm.DB
	cache *redis.Client
}

type partition struct {
	topic string
	id    int
	// next is the offset after the last event handled.
	next atomic.Int64
}

func (l *listeners) run(ctx context.Context) error {
	config := kafka.ConsumerGroupConfig{ID: l.Config.Prefix + "direct", Brokers: l.Config.Kafka.Brokers, JoinGroupBackoff: 100 * time.Millisecond}
	for _, topic := range l.Topics {
		config.Topics = append(config.Topics, l.Config.Prefix+topic)
	}
	group, err := kafka.NewConsumerGroup(config)
	if err != nil {
		return err
	}
	defer group.Close()
	generation, err := group.Next(ctx)
	if err != nil {
		return err
	}

	parts, partsCtx := errgroup.WithContext(ctx)
	turns := make([]sync.Mutex, l.Listeners)
	var partitions []*partition
	for topic, assignments := range generation.Assignments {
		for _, assigned := range assignments {
			p := &partition{topic: topic, id: assigned.ID}
			partitions = append(partitions, p)
			parts.Go(func() error { return l.listen(partsCtx, p, &turns[p.id]) })
		}
	}
	parts.Go(func() error { return autoCommit(partsCtx, generation, partitions) })
	if err := parts.Wait(); ctx.Err() == nil {
		return err
	}
	return nil
}

func (l *listeners) listen(ctx context.Context, p *partition, turn *sync.Mutex) error {
	reader := kafka.NewReader(kafka.ReaderConfig{
		Brokers: l.Config.Kafka.Brokers, Topic: p.topic, Partition: p.id,
		MaxWait: 500 * time.Millisecond, QueueCapacity: 500, ReadLagInterval: -1,
	})
	defer reader.Close()
	for {
		record, err := reader.FetchMessage(ctx)
		if err != nil {
			return err
		}
		l.Received()
		turn.Lock()
		err = l.handle(ctx, strings.TrimPrefix(p.topic, l.Config.Prefix), record.Value)
		turn.Unlock()
		if err != nil {
			return err
		}
		p.next.Store(record.Offset + 1)
	}
}

func (l *listeners) handle(ctx context.Context, topic string, value []byte) error {
	e, err := event.Decode(topic, value)
	if err != nil {
		return err
	}
	fresh, err := l.cache.SetNX(ctx, l.Config.Prefix+"seen:"+e.ID, 1, time.Hour).Result()
	if err != nil || !fresh {
		return err
	}
	if err := l.db.Create(messageOf(&e)).Error; err != nil {
		return err
	}
	l.Stored(e)
	return nil
}

func messageOf(e *event.Event) *message {
	m := &message{UserID: e.EntityUserID, ActorID: e.UserID, EntityType: e.EntityType, EntityID: e.EntityID, PostID: e.Data.ID(event.PostID), CommentID: e.Data.ID(event.CommentID)}
	switch {
	case e.Topic == event.Like:
		m.Type = model.TypeLike.BuiltInNumber()
	case e.Topic == event.Follow:
		m.Type = model.TypeFollow.BuiltInNumber()
	case e.EntityType == event.EntityComment:
		m.Type = model.TypeReply.BuiltInNumber()
	default:
		m.Type = model.TypeComment.BuiltInNumber()
	}
	return m
}

func autoCommit(ctx context.Context, generation *kafka.Generation, partitions []*partition) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(autoCommitInterval):
		}
		offsets := map[string]map[int]int64{}
		for _, p := range partitions {
			if offsets[p.topic] == nil {
				offsets[p.topic] = map[int]int64{}
			}
			offsets[p.topic][p.id] = p.next.Load()
		}
		if err := generation.CommitOffsets(offsets); err != nil {
			return err
		}
	}
}
