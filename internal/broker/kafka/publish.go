package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"

	"github.com/cenkalti/backoff/v5"
	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/produce"
	"golang.org/x/sync/errgroup"

	"tidings/internal/broker"
)

const (
	// maxBatchBytes keeps one partition's batch under Kafka's default limit of a megabyte.
	maxBatchBytes = 900 << 10
	// maxRequestBytes bounds the memory that encoding a request takes.
	maxRequestBytes = 4 << 20
	// recordOverhead is the most that framing adds to a record's key and value.
	recordOverhead = 32
)

var wireAcks = map[broker.Acks]kafkago.RequiredAcks{
	broker.AcksAll:    kafkago.RequireAll,
	broker.AcksLeader: kafkago.RequireOne,
	broker.AcksNone:   kafkago.RequireNone,
}

// Publish implements broker.Transport.
func (t *Transport) Publish(ctx context.Context, records []broker.Record) error {
	return t.PublishWith(ctx, records, broker.Delivery{})
}

// PublishWith implements broker.Tunable.
func (t *Transport) PublishWith(ctx context.Context, records []broker.Record, d broker.Delivery) error {
	compression, err := parseCompression(d.Compression, t.compression)
	if err != nil {
		return fmt.Errorf("%w: %w", broker.ErrRefused, err)
	}
	acks, ok := wireAcks[d.Acks]
	if !ok {
		return fmt.Errorf("%w: unknown acks %d", broker.ErrRefused, d.Acks)
	}
	p := publication{cluster: t.cluster, acks: acks, compression: compression, placed: d.Placed}
	byTopic := map[string][]*broker.Record{}
	for i := range records {
		byTopic[records[i].Topic] = append(byTopic[records[i].Topic], &records[i])
	}
	p.unsent = make(map[string][]*broker.Record, len(byTopic))
	for topic, records := range byTopic {
		p.topics = append(p.topics, t.prefix+topic)
		p.unsent[t.prefix+topic] = records
	}
	_, err = retryTemporary(ctx, func() (struct{}, error) {
		err := p.attempt(ctx)
		if isAny(err, kafkago.NotEnoughReplicas) {
			// This lasts until a broker is back. Waiting for that here would hold up the caller's other topics.
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	})
	if isAny(err, kafkago.LeaderNotAvailable) { // It has outlasted any election, so a partition has no copy that is up.
		return fmt.Errorf("%w: %w", broker.ErrTopicBlocked, err)
	}
	return classify(err)
}

// Partitions implements broker.Tunable.
func (t *Transport) Partitions(ctx context.Context, topic string) (int, error) {
	l, err := t.cluster.route(ctx, []string{t.prefix + topic})
	return len(l[t.prefix+topic]), classify(err)
}

// classify marks the errors that lie in the records themselves, and those that lie in one topic.
func classify(err error) error {
	switch {
	case isAny(err, kafkago.InvalidTopic, kafkago.MessageSizeTooLarge, kafkago.RecordListTooLarge, kafkago.InvalidRecord):
		return fmt.Errorf("%w: %w", broker.ErrRefused, err)
	case isAny(err, kafkago.TopicAuthorizationFailed, kafkago.ClusterAuthorizationFailed, kafkago.PolicyViolation,
		kafkago.InvalidReplicationFactor, kafkago.NotEnoughReplicas):
		return fmt.Errorf("%w: %w", broker.ErrTopicBlocked, err)
	default:
		return err
	}
}

// publication is one call of Publish. A partition has one batch in flight, and its next is sent
// only once that is stored, so a failure never lets later records overtake earlier ones.
type publication struct {
	cluster     *cluster
	acks        kafkago.RequiredAcks
	compression kafkago.Compression
	placed      bool
	topics      []string
	unsent      map[string][]*broker.Record // by topic
}

// backlog is what remains to be sent to one partition.
type backlog struct {
	partition
	records []*broker.Record
	limit   int // bytes in a batch
	sending int // records in the batch in flight
}

// attempt sends all that is unsent, to all leaders at once, and leaves in unsent what was not stored.
func (p *publication) attempt(ctx context.Context) error {
	l, err := p.cluster.route(ctx, p.topics)
	if err != nil {
		return err
	}
	backlogs, err := p.assign(l)
	if err != nil {
		return err
	}
	byLeader := map[string][]*backlog{}
	for _, b := range backlogs {
		byLeader[l.of(b.partition)] = append(byLeader[l.of(b.partition)], b)
	}
	var sends errgroup.Group
	for addr, backlogs := range byLeader {
		sends.Go(func() error { return p.drain(ctx, addr, backlogs) })
	}
	if err = sends.Wait(); err != nil {
		p.cluster.forgetRoutes()
		clear(p.unsent)
		for _, b := range backlogs {
			p.unsent[b.topic] = append(p.unsent[b.topic], b.records...)
		}
	}
	return err
}

// assign deals the unsent records to partitions. Backlogs of one topic come out next to each other.
func (p *publication) assign(l leaders) ([]*backlog, error) {
	var all []*backlog
	for topic, records := range p.unsent {
		ids := make([]int, len(l[topic]))
		for i := range ids {
			ids[i] = i
		}
		backlogs := make([]*backlog, len(ids))
		keyless := rand.IntN(len(ids)) //nolint:gosec // Only spreads load.
		for _, r := range records {
			id := keyless
			if p.placed {
				id = r.Partition
			} else if r.Key != nil {
				id = kafkago.Murmur2Balancer{}.Balance(kafkago.Message{Key: r.Key}, ids...)
			}
			if id < 0 || id >= len(ids) {
				return nil, fmt.Errorf("%w: topic %s has no partition %d", broker.ErrRefused, topic, id)
			}
			if backlogs[id] == nil {
				backlogs[id] = &backlog{partition: partition{topic, int32(id)}, limit: maxBatchBytes}
				all = append(all, backlogs[id])
			}
			backlogs[id].records = append(backlogs[id].records, r)
		}
	}
	return all, nil
}

// drain sends requests to one leader until its backlogs are empty or something fails.
func (p *publication) drain(ctx context.Context, addr string, backlogs []*backlog) error {
	if addr == "" {
		return fmt.Errorf("partition %s: %w", backlogs[0].partition, kafkago.LeaderNotAvailable)
	}
	for len(backlogs) > 0 {
		n := 0
		for size := 0; n < len(backlogs) && size < maxRequestBytes; n++ {
			size += backlogs[n].cut()
		}
		if err := p.send(ctx, addr, backlogs[:n]); err != nil {
			return err
		}
		backlogs = slices.DeleteFunc(backlogs, func(b *backlog) bool { return len(b.records) == 0 })
	}
	return nil
}

// cut chooses the next batch, of one record at least, and returns its size.
func (b *backlog) cut() (size int) {
	b.sending = 0
	for _, r := range b.records {
		next := size + len(r.Key) + len(r.Value) + recordOverhead
		if r.Outbox.Database != "" {
			next += outboxHeaderOverhead + len(r.Outbox.Database)
		}
		if next > b.limit && b.sending > 0 {
			break
		}
		size = next
		b.sending++
	}
	return size
}

// send makes one request, and takes the batches that were stored off their backlogs.
//
// Client.Produce will not do: it makes a request for each partition, where one serves all that a
// broker leads.
func (p *publication) send(ctx context.Context, addr string, backlogs []*backlog) error {
	oneWay := p.acks == kafkago.RequireNone
	leader := p.cluster.connections.endpoint(addr, produceTraffic)
	var res *produce.Response
	err := leader.do(ctx, func(conn *protocol.Conn) error {
		// Sending uses up a request's records, so each try needs a new one.
		msg, err := conn.RoundTrip(p.request(backlogs))
		res, _ = msg.(*produce.Response)
		if res != nil {
			leader.throttle(res.ThrottleTimeMs)
		}
		return err
	})
	if err != nil {
		return err
	}
	results := make(map[partition]error, len(backlogs))
	if !oneWay {
		for _, t := range res.Topics {
			for _, r := range t.Partitions {
				results[partition{t.Topic, r.Partition}] = codeError(r.ErrorCode, "topic", t.Topic)
			}
		}
	}
	for _, b := range backlogs {
		result, answered := results[b.partition]
		switch {
		case !answered && !oneWay:
			err = cmp.Or(err, errors.New("the broker did not answer for partition "+b.String()))
		case result == nil:
			b.records = b.records[b.sending:]
		case b.sending > 1 && isAny(result, kafkago.MessageSizeTooLarge, kafkago.RecordListTooLarge):
			b.limit /= 2 // The topic has a lower limit than the default.
		default:
			err = cmp.Or(err, result)
		}
	}
	return err
}

func (p *publication) request(backlogs []*backlog) *produce.Request {
	req := &produce.Request{Acks: int16(p.acks), Timeout: millis(electionWait)}
	for i, b := range backlogs {
		if i == 0 || b.topic != backlogs[i-1].topic {
			req.Topics = append(req.Topics, produce.RequestTopic{Topic: b.topic})
		}
		t := &req.Topics[len(req.Topics)-1]
		t.Partitions = append(t.Partitions, produce.RequestPartition{
			Partition: b.id,
			RecordSet: protocol.RecordSet{
				Attributes: protocol.Attributes(p.compression),
				Records:    &recordSource{rest: b.records[:b.sending]},
			},
		})
	}
	return req
}

// recordSource feeds records to kafka-go's encoder without copying them first.
type recordSource struct {
	rest    []*broker.Record
	current protocol.Record
	header  [1]protocol.Header // reused, since the encoder is done with a record when it asks for the next
}

func (s *recordSource) ReadRecord() (*protocol.Record, error) {
	if len(s.rest) == 0 {
		return nil, io.EOF
	}
	r := s.rest[0]
	s.rest = s.rest[1:]
	s.current = protocol.Record{Key: protocol.NewBytes(r.Key), Value: protocol.NewBytes(r.Value)}
	if r.Outbox.Database != "" {
		s.header[0] = protocol.Header{Key: outboxHeader, Value: appendOutbox(s.header[0].Value[:0], r.Outbox)}
		s.current.Headers = s.header[:]
	}
	return &s.current, nil
}
