package kafka

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/twmb/franz-go/pkg/kmsg"

	"tidings/internal/broker"
	"tidings/internal/wait"
)

const (
	// refreshEvery bounds how long an added partition or a topic made again goes unnoticed.
	refreshEvery = 2 * time.Second
	// electionWait is how long a request waits for an election or for a new topic to appear.
	electionWait = 10 * time.Second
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

func idsByTopic(partitions []partition) map[string][]int32 {
	ids := map[string][]int32{}
	for _, p := range partitions {
		ids[p.topic] = append(ids[p.topic], p.id)
	}
	return ids
}

func topicsOf(partitions []partition) []string {
	// Never nil, which to describe would mean every topic.
	return slices.AppendSeq([]string{}, maps.Keys(idsByTopic(partitions)))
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
	controller kafkago.Broker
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
	connections *connections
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

// describe asks the cluster about topics: all of them if topics is nil, and none if it is empty.
func (c *cluster) describe(ctx context.Context, topics []string) (layout, error) {
	for _, topic := range topics {
		if !topicName.MatchString(topic) {
			return layout{}, fmt.Errorf("topic %q: %w", topic, kafkago.InvalidTopic)
		}
	}
	var res *kafkago.MetadataResponse
	err := c.anyBroker(func(addr string) (err error) {
		res, err = c.connections.client(addr).Metadata(ctx, &kafkago.MetadataRequest{Topics: topics})
		return err
	})
	if err != nil {
		return layout{}, err
	}
	l := layout{controller: res.Controller, leaders: leaders{}}
	for _, b := range res.Brokers {
		l.brokers = append(l.brokers, addressOf(b))
	}
	for _, t := range res.Topics {
		switch {
		case errors.Is(t.Error, kafkago.UnknownTopicOrPartition):
			l.missing = append(l.missing, t.Name)
		case t.Error != nil:
			return layout{}, fmt.Errorf("topic %s: %w", t.Name, t.Error)
		case !t.Internal:
			slices.SortFunc(t.Partitions, func(a, b kafkago.Partition) int { return cmp.Compare(a.ID, b.ID) })
			for _, p := range t.Partitions {
				l.leaders[t.Name] = append(l.leaders[t.Name], addressOf(p.Leader))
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

// topicIDs holds the id of each topic, if the cluster gives ids.
type topicIDs map[string]string

// topicIDs returns the id of each topic that exists, spelt as Kafka's own tools spell it. A topic
// that is deleted and made again has a new id. Brokers before 2.8 give none.
func (c *cluster) topicIDs(ctx context.Context, topics []string) (topicIDs, error) {
	res, err := c.askMetadata(ctx, kmsg.MetadataRequest{}, topics)
	ids := topicIDs{}
	for _, t := range res.Topics {
		if t.Topic != nil && t.TopicID != [16]byte{} {
			ids[*t.Topic] = base64.RawURLEncoding.EncodeToString(t.TopicID[:])
		}
	}
	return ids, err
}

// askMetadata sends req about the topics, in a newer version than kafka-go's. The answer is empty from a broker before 2.8.
func (c *cluster) askMetadata(ctx context.Context, req kmsg.MetadataRequest, topics []string) (res kmsg.MetadataResponse, err error) {
	req.Version, req.Topics = topicIDVersion, []kmsg.MetadataRequestTopic{}
	for _, topic := range topics {
		req.Topics = append(req.Topics, kmsg.MetadataRequestTopic{Topic: &topic})
	}
	err = c.anyBroker(func(addr string) error {
		newest, err := c.newestVersion(ctx, addr, protocol.Metadata)
		if err != nil || newest < topicIDVersion {
			return err
		}
		return c.connections.endpoint(addr, controlTraffic).request(ctx, &req, &res)
	})
	return res, err
}

// newestVersion returns the newest version of a request that a broker takes.
func (c *cluster) newestVersion(ctx context.Context, addr string, key protocol.ApiKey) (int16, error) {
	res, err := c.connections.client(addr).ApiVersions(ctx, &kafkago.ApiVersionsRequest{})
	if err != nil {
		return 0, err
	}
	for _, v := range res.ApiKeys {
		if v.ApiKey == int(key) {
			return int16(v.MaxVersion), res.Error
		}
	}
	return 0, res.Error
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

// retryTemporary repeats op while Kafka itself answers "not yet", as it does during an election. Any other
// error, such as a broker that is down, is returned at once.
func retryTemporary[T any](ctx context.Context, op func() (T, error)) (T, error) {
	return backoff.Retry(ctx, func() (T, error) {
		res, err := op()
		var code kafkago.Error
		if err != nil && (!errors.As(err, &code) || !code.Temporary()) {
			err = backoff.Permanent(err)
		}
		return res, err
	}, backoff.WithBackOff(wait.Growing(20*time.Millisecond, 500*time.Millisecond)), backoff.WithMaxElapsedTime(electionWait))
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

// addressOf returns "" for the zero Broker, which is how kafka-go says that there is none.
func addressOf(b kafkago.Broker) string {
	if b.Host == "" {
		return ""
	}
	return net.JoinHostPort(b.Host, strconv.Itoa(b.Port))
}

func millis(d time.Duration) int32 { return int32(d.Milliseconds()) }
