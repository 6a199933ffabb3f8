package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/createtopics"
	"github.com/segmentio/kafka-go/protocol/metadata"

	"tidings/internal/broker"
	"tidings/internal/wait"
)

const (
	// refreshEvery bounds how long an added partition or a topic made again goes unnoticed.
	refreshEvery = 2 * time.Second
	// settleTime is how long a request waits for an election or for a new topic to appear.
	settleTime = 10 * time.Second
)

var topicName = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,249}$`)

// partition names a partition. Below Transport, topic and group names carry the prefix.
type partition struct {
	topic string
	id    int32
}

func (p partition) String() string { return fmt.Sprintf("%s/%d", p.topic, p.id) }

func (p partition) compare(q partition) int {
	return cmp.Or(cmp.Compare(p.topic, q.topic), cmp.Compare(p.id, q.id))
}

// leaders holds, for each topic, the address that leads each partition, or "" during an election.
type leaders map[string][]string

func (l leaders) of(p partition) string {
	if addrs := l[p.topic]; int(p.id) < len(addrs) {
		return addrs[p.id]
	}
	return ""
}

// partitions lists every partition, in order.
func (l leaders) partitions() []partition {
	var all []partition
	for topic, addrs := range l {
		for id := range addrs {
			all = append(all, partition{topic, int32(id)})
		}
	}
	slices.SortFunc(all, partition.compare)
	return all
}

// layout is what the cluster said of itself at one moment.
type layout struct {
	brokers    []string
	controller string
	leaders    leaders
	missing    []string // topics that were asked for and do not exist
}

// route is a topic's leaders as they were at a given time.
type route struct {
	leaders []string
	at      time.Time
}

// cluster finds brokers and topics.
type cluster struct {
	pool        *pool
	seeds       []string
	partitions  int
	replication int

	mu       sync.Mutex
	answered string   // the broker that answered last
	known    []string // the brokers that it named
	routes   map[string]route
}

// addresses lists the brokers worth asking, the likeliest first.
func (c *cluster) addresses() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var addrs []string
	for _, addr := range slices.Concat([]string{c.answered}, c.seeds, c.known) {
		if addr != "" && !slices.Contains(addrs, addr) {
			addrs = append(addrs, addr)
		}
	}
	return addrs
}

// anyBroker runs ask on one broker after another until one answers.
func (c *cluster) anyBroker(ask func(addr string) error) error {
	var first error
	for _, addr := range c.addresses() {
		err := ask(addr)
		if err == nil {
			c.mu.Lock()
			c.answered = addr
			c.mu.Unlock()
			return nil
		}
		first = cmp.Or(first, err)
	}
	return first
}

func callAny[Response protocol.Message](ctx context.Context, c *cluster, req protocol.Message) (res Response, err error) {
	err = c.anyBroker(func(addr string) (err error) {
		res, err = call[Response](ctx, c.pool, addr, req)
		return err
	})
	return res, err
}

// describe asks the cluster about topics: all of them if topics is nil, and none if it is empty.
func (c *cluster) describe(ctx context.Context, topics []string) (layout, error) {
	for _, topic := range topics {
		if !topicName.MatchString(topic) {
			return layout{}, fmt.Errorf("topic %q: %w", topic, kafkago.InvalidTopic)
		}
	}
	res, err := callAny[*metadata.Response](ctx, c, &metadata.Request{TopicNames: topics})
	if err != nil {
		return layout{}, err
	}
	l := layout{leaders: leaders{}}
	addrs := map[int32]string{}
	for _, b := range res.Brokers {
		addrs[b.NodeID] = address(b.Host, b.Port)
		l.brokers = append(l.brokers, addrs[b.NodeID])
	}
	l.controller = addrs[res.ControllerID]
	for _, t := range res.Topics {
		switch err := codeError(t.ErrorCode, "topic", t.Name); {
		case errors.Is(err, kafkago.UnknownTopicOrPartition):
			l.missing = append(l.missing, t.Name)
		case err != nil:
			return layout{}, err
		case !t.IsInternal:
			slices.SortFunc(t.Partitions, func(a, b metadata.ResponsePartition) int {
				return cmp.Compare(a.PartitionIndex, b.PartitionIndex)
			})
			for _, p := range t.Partitions {
				l.leaders[t.Name] = append(l.leaders[t.Name], addrs[p.LeaderID])
			}
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.known = l.brokers
	return l, nil
}

// existing returns the leaders of topics that must exist.
func (c *cluster) existing(ctx context.Context, topics []string) (leaders, error) {
	l, err := c.describe(ctx, topics)
	if len(l.missing) > 0 {
		return nil, fmt.Errorf("%w: %s", broker.ErrUnknownTopic, l.missing[0])
	}
	return l.leaders, err
}

// ensure makes those of the topics that are missing, with the given number of partitions or else
// the configured one, and waits until the cluster names their leaders.
func (c *cluster) ensure(ctx context.Context, topics []string, partitions int) (leaders, error) {
	return settle(ctx, func() (leaders, error) {
		l, err := c.describe(ctx, topics)
		if err != nil || len(l.missing) == 0 {
			return l.leaders, err
		}
		if err := c.create(ctx, l, cmp.Or(partitions, c.partitions)); err != nil {
			return nil, err
		}
		return nil, fmt.Errorf("new topic %s: %w", l.missing[0], kafkago.LeaderNotAvailable)
	})
}

func (c *cluster) create(ctx context.Context, l layout, partitions int) error {
	if l.controller == "" {
		return kafkago.NotController
	}
	req := &createtopics.Request{TimeoutMs: millis(settleTime)}
	for _, topic := range l.missing {
		req.Topics = append(req.Topics, createtopics.RequestTopic{
			Name:              topic,
			NumPartitions:     int32(partitions),
			ReplicationFactor: int16(cmp.Or(c.replication, min(len(l.brokers), 3))),
		})
	}
	res, err := call[*createtopics.Response](ctx, c.pool, l.controller, req)
	if err != nil {
		return err
	}
	for _, t := range res.Topics {
		if err := codeError(t.ErrorCode, "create topic", t.Name); err != nil && !errors.Is(err, kafkago.TopicAlreadyExists) {
			return fmt.Errorf("%w (%s)", err, t.ErrorMessage)
		}
	}
	return nil
}

// route is ensure for the publishing path: it asks only about topics not seen for refreshEvery.
func (c *cluster) route(ctx context.Context, topics []string) (leaders, error) {
	found := make(leaders, len(topics))
	var stale []string
	c.mu.Lock()
	for _, topic := range topics {
		if r := c.routes[topic]; time.Since(r.at) < refreshEvery {
			found[topic] = r.leaders
		} else {
			stale = append(stale, topic)
		}
	}
	c.mu.Unlock()
	if len(stale) == 0 {
		return found, nil
	}
	fresh, err := c.ensure(ctx, stale, 0)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, topic := range stale {
		if len(fresh[topic]) == 0 {
			return nil, fmt.Errorf("topic %s: %w", topic, kafkago.InvalidTopic)
		}
		found[topic], c.routes[topic] = fresh[topic], route{fresh[topic], time.Now()}
	}
	return found, nil
}

// forgetRoutes makes the next call of route ask the cluster.
func (c *cluster) forgetRoutes() {
	c.mu.Lock()
	defer c.mu.Unlock()
	clear(c.routes)
}

// settle repeats op while Kafka itself answers "not yet", as it does during an election. Any other
// error, such as a broker that is down, is returned at once.
func settle[T any](ctx context.Context, op func() (T, error)) (T, error) {
	return backoff.Retry(ctx, func() (T, error) {
		res, err := op()
		var code kafkago.Error
		if err != nil && (!errors.As(err, &code) || !code.Temporary()) {
			err = backoff.Permanent(err)
		}
		return res, err
	}, backoff.WithBackOff(wait.Growing(20*time.Millisecond, 500*time.Millisecond)), backoff.WithMaxElapsedTime(settleTime))
}

// codeError turns a Kafka error code into an error that names its subject, or nil for success.
func codeError(code int16, kind string, name any) error {
	if code == 0 {
		return nil
	}
	return fmt.Errorf("%s %v: %w", kind, name, kafkago.Error(code))
}

// isAny reports whether err is one of the given Kafka errors.
func isAny(err error, codes ...kafkago.Error) bool {
	var code kafkago.Error
	return errors.As(err, &code) && slices.Contains(codes, code)
}

func address(host string, port int32) string {
	return net.JoinHostPort(host, strconv.Itoa(int(port)))
}

func millis(d time.Duration) int32 { return int32(d.Milliseconds()) }
