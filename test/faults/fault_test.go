//go:build integration && linux

package faults

import (
	"context"
	"net/http"
	"slices"
	"syscall"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"tidings/event"
)

// fault is one kind of harm.
type fault struct {
	name   string
	target target
	impact impact
	// lasts is the least time between striking and healing.
	lasts  time.Duration
	strike func(c *crowd) (heal func())
}

// target is what a fault harms. Faults with different targets can overlap: they strike in this order
// and heal in reverse, since finding the relay and starting a process both need the database.
type target int

const (
	onProcess target = iota
	onKafka
	onRedis
	onDatabase
	onEverything
)

// impact is the most that users may notice while a fault lasts. The suite holds the site to it.
type impact int

const (
	deliveryGoesOn impact = iota
	deliveryWaits
	requestsFail
)

// longFreeze outlasts every lease, the Kafka session and MySQL's wait for a silent writer.
const longFreeze = 12 * time.Second

// processFaults strikes the process that victim chooses, in each of three ways.
func processFaults(who string, victim func(s *site) *node) []fault {
	return []fault{
		{"`kill -9` of " + who, onProcess, deliveryGoesOn, 0, func(c *crowd) func() {
			n := victim(c.site)
			n.kill()
			return n.start
		}},
		{"SIGTERM to " + who, onProcess, deliveryGoesOn, 0, func(c *crowd) func() {
			n := victim(c.site)
			n.stop()
			return n.start
		}},
		{"SIGSTOP of " + who + " for 12 s or more", onProcess, deliveryGoesOn, longFreeze, func(c *crowd) func() {
			n := victim(c.site)
			n.signal(syscall.SIGSTOP)
			return func() { n.signal(syscall.SIGCONT) }
		}},
	}
}

func anAPI(s *site) *node   { return s.besidesRelay(s.apis) }
func aWorker(s *site) *node { return s.besidesRelay(s.workers) }

func (s *site) besidesRelay(nodes []*node) *node {
	relay := s.relay()
	return pick(s.random, slices.DeleteFunc(slices.Clone(nodes), func(n *node) bool { return n == relay }))
}

func kafkaFaults() []fault {
	return slices.Concat(
		processFaults("an api", anAPI), processFaults("a worker", aWorker), processFaults("the relay's holder", (*site).relay),
		databaseFaults(),
		[]fault{
			{"Kafka killed and restarted", onKafka, deliveryWaits, time.Second, func(c *crowd) func() {
				c.site.kafka.Kill()
				return c.site.kafka.Start
			}},
			{"A partition's leader killed", onKafka, deliveryGoesOn, 0, killLeader},
			{"Partitions added", onKafka, deliveryGoesOn, 0, addPartition},
			{"A topic deleted with unread records", onEverything, deliveryWaits, 0, loseUnread(deleteTopic)},
			{"The log's tail cut", onEverything, deliveryWaits, 0, cutTail(markKafkaLog)},
			{"Records and offsets expired", onEverything, deliveryWaits, 0, loseUnread(expireAll)},
			{"A stray process on another database", onEverything, deliveryGoesOn, 0, startStray},
			{"Redis killed", onRedis, deliveryGoesOn, 2 * time.Second, killRedis},
			{"Redis wiped", onRedis, deliveryGoesOn, 0, func(c *crowd) func() {
				wipeRedis(c.site)
				return func() {}
			}},
			{"Redis swallowing packets", onRedis, deliveryGoesOn, 3 * time.Second, silenceRedis},
		})
}

func redisFaults() []fault {
	return slices.Concat(processFaults("a worker", aWorker), databaseFaults(), []fault{
		{"Redis killed", onRedis, deliveryWaits, 2 * time.Second, killRedis},
		{"Redis swallowing packets", onRedis, deliveryWaits, 3 * time.Second, silenceRedis},
		{"Redis wiped with unread records", onEverything, deliveryWaits, 0, loseUnread(wipeRedis)},
		{"The log's tail cut", onEverything, deliveryWaits, 0, cutTail(markRedisLog)},
		{"A stray process on another database", onEverything, deliveryGoesOn, 0, startStray},
	})
}

func sqliteFaults() []fault {
	return []fault{
		{"`kill -9`", onEverything, requestsFail, 0, func(c *crowd) func() {
			c.site.apis[0].kill()
			return c.site.apis[0].start
		}},
		{"SIGTERM", onEverything, requestsFail, 0, func(c *crowd) func() {
			c.site.apis[0].stop()
			return c.site.apis[0].start
		}},
		{"A full disk", onEverything, requestsFail, 2 * time.Second, fillDisk},
	}
}

func databaseFaults() []fault {
	return []fault{
		{"MySQL killed and restarted", onDatabase, requestsFail, time.Second, func(c *crowd) func() {
			c.site.mysql.Kill()
			return c.site.mysql.Start
		}},
		{"Replies to commits lost", onDatabase, requestsFail, time.Second, func(c *crowd) func() {
			toxic, cure := c.site.mysqlLink.poison("lost_commit", "downstream", "{}")
			return func() {
				await(c.t, "twenty replies to be lost", func() bool { return toxic.(*lostCommit).commits.Load() >= 40 })
				cure()
			}
		}},
		{"Every connection slow", onDatabase, deliveryGoesOn, 3 * time.Second, onEveryLink(func(l link) func() {
			_, cure := l.poison("latency", "upstream", `{"latency":50,"jitter":40}`)
			return cure
		})},
		{"Every connection cut", onDatabase, requestsFail, time.Second, onEveryLink(link.cut)},
	}
}

func onEveryLink(harm func(link) (heal func())) func(*crowd) func() {
	return func(c *crowd) func() {
		var heals []func()
		each(c.site.links, func(l link) { heals = append(heals, harm(l)) })
		return func() { each(heals, func(heal func()) { heal() }) }
	}
}

// fillDisk lets no file be written past its first few pages, so writes fail and some are torn.
func fillDisk(c *crowd) func() {
	n := c.site.apis[0]
	lift := n.limit(unix.RLIMIT_FSIZE, 10_000)
	await(c.t, "writes to be refused", func() bool {
		status, _, _ := (&caller{crowd: c}).try(forum, http.MethodPut, "/users/1", `{"displayName":"`+time.Now().Format(time.StampMicro)+`"}`, "")
		return status == http.StatusServiceUnavailable
	})
	require.True(c.t, n.answers("/readyz"))
	return lift
}

func killRedis(c *crowd) func() {
	c.site.redis.Kill()
	return c.site.redis.Start
}

func silenceRedis(c *crowd) func() {
	_, cure := c.site.redisLink.poison("timeout", "downstream", `{"timeout":0}`)
	return cure
}

func wipeRedis(s *site) {
	client := redis.NewClient(&redis.Options{Addr: s.redis.Addr, ReadTimeout: patience})
	defer client.Close()
	require.NoError(s.t, client.FlushAll(s.t.Context()).Err())
}

// loseUnread stops the workers first, so that the broker is sure to lose records that nobody has read.
func loseUnread(lose func(s *site)) func(*crowd) func() {
	return func(c *crowd) func() {
		each(c.site.workers, (*node).stop)
		c.ping()
		c.site.awaitRelay()
		lose(c.site)
		return func() { each(c.site.workers, (*node).start) }
	}
}

// admin returns a client that knows nothing of the cluster yet, since kafka-go's caches go stale.
func (s *site) admin() (client *kafka.Client, done func()) {
	transport := &kafka.Transport{}
	return &kafka.Client{Addr: kafka.TCP(s.kafka.Addr), Transport: transport, Timeout: time.Minute}, transport.CloseIdleConnections
}

// partitions waits until every replica is in sync, and returns the partitions of the comments' topic.
func (s *site) partitions() (partitions []kafka.Partition) {
	await(s.t, "Kafka's replicas to be in sync", func() bool {
		client, done := s.admin()
		defer done()
		ctx, cancel := context.WithTimeout(s.t.Context(), 10*time.Second)
		defer cancel()
		cluster, err := client.Metadata(ctx, &kafka.MetadataRequest{})
		if err != nil || len(cluster.Brokers) < len(s.kafka.Nodes) {
			return false
		}
		for _, topic := range cluster.Topics {
			if slices.ContainsFunc(topic.Partitions, func(p kafka.Partition) bool { return p.Error != nil || len(p.Isr) < len(p.Replicas) }) {
				return false
			}
			if topic.Name == s.cfg.Prefix+event.Comment {
				partitions = topic.Partitions
			}
		}
		return len(partitions) > 0
	})
	return partitions
}

func killLeader(c *crowd) func() {
	leader := c.site.kafka.Nodes[pick(c.site.random, c.site.partitions()).Leader.ID-1]
	leader.Kill()
	return leader.Start
}

func addPartition(c *crowd) func() {
	count := len(c.site.partitions()) + 1
	client, done := c.site.admin()
	defer done()
	result, err := client.CreatePartitions(c.ctx, &kafka.CreatePartitionsRequest{Topics: []kafka.TopicPartitionsConfig{{Name: event.Comment, Count: int32(count)}}})
	require.NoError(c.t, err)
	require.NoError(c.t, result.Errors[event.Comment])
	return func() {}
}

// deleteTopic leaves it to Tidings to make the topic again.
func deleteTopic(s *site) {
	client, done := s.admin()
	defer done()
	result, err := client.DeleteTopics(s.t.Context(), &kafka.DeleteTopicsRequest{Topics: []string{event.Comment}})
	require.NoError(s.t, err)
	require.NoError(s.t, result.Errors[event.Comment])
}
