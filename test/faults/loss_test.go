//go:build integration && linux

package faults

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/event"
	"tidings/internal/broker"
	"tidings/internal/testenv/servers"
	"tidings/service/inbox"
)

// resentLine is what a relay logs when it has sent lost events again.
const resentLine = "did not reach the inbox"

// countLogged counts how often the site's processes have logged a text.
func (s *site) countLogged(text string) (count int) {
	for _, n := range s.nodes() {
		count += strings.Count(n.log.String(), text)
	}
	return count
}

// cutTail has the broker lose the last records that it acknowledged, as in a power cut. More records then
// take their offsets before any worker reads. mark notes where the log ends, and cut goes back to there.
func cutTail(mark func(s *site) (cut func())) func(*crowd) func() {
	return func(c *crowd) func() {
		each(c.site.workers, (*node).stop)
		cut := mark(c.site)
		c.ping()
		c.site.awaitRelay()
		cut()
		c.ping()
		c.ping()
		c.site.awaitRelay()
		return func() { each(c.site.workers, (*node).start) }
	}
}

func markKafkaLog(s *site) (cut func()) {
	before := s.commentEnds()
	return func() {
		after := s.commentEnds()
		s.kafka.Kill()
		for partition, end := range before {
			if after[partition] > end {
				s.kafka.TruncateLog(s.cfg.Prefix+event.Comment, partition, end)
			}
		}
		s.kafka.Start()
	}
}

// commentEnds returns the next offset of each partition of the comments' topic.
func (s *site) commentEnds() map[int]int64 {
	topic := s.cfg.Prefix + event.Comment
	var requests []kafka.OffsetRequest
	for _, p := range s.partitions() {
		requests = append(requests, kafka.LastOffsetOf(p.ID))
	}
	client, done := s.admin()
	defer done()
	found, err := client.ListOffsets(s.t.Context(), &kafka.ListOffsetsRequest{Topics: map[string][]kafka.OffsetRequest{topic: requests}})
	require.NoError(s.t, err)
	ends := map[int]int64{}
	for _, p := range found.Topics[topic] {
		require.NoError(s.t, p.Error)
		ends[p.Partition] = p.LastOffset
	}
	return ends
}

func markRedisLog(s *site) (cut func()) {
	// A rewrite would put the file's contents in another.
	client := redis.NewClient(&redis.Options{Addr: s.redis.Addr, ReadTimeout: patience})
	defer client.Close()
	require.NoError(s.t, client.ConfigSet(s.t.Context(), "auto-aof-rewrite-percentage", "0").Err())
	await(s.t, "Redis to finish any rewrite", func() bool {
		return strings.Contains(client.Info(s.t.Context(), "persistence").Val(), "aof_rewrite_in_progress:0")
	})

	file := s.redis.AppendOnlyFile()
	before, err := os.Stat(file)
	require.NoError(s.t, err)
	return func() {
		s.redis.Kill()
		require.NoError(s.t, os.Truncate(file, before.Size()))
		s.redis.Start()
	}
}

// expireAll is what Kafka does when the workers stay down past the retention of records and of offsets.
func expireAll(s *site) {
	for _, topic := range event.Topics() {
		servers.ExpireRecords(s.t, s.cfg.Kafka.Brokers, s.cfg.Prefix+topic)
	}
	servers.ForgetGroup(s.t, s.cfg.Kafka.Brokers, s.cfg.Prefix+inbox.Group)
}

// startStray starts a process whose TIDINGS_MYSQL_DSN was forgotten, and requires it to be refused.
func startStray(c *crowd) func() {
	c.roundTrip() // By then a worker has claimed the group, even if the broker had just lost it.
	stray := c.site.node(configs.RoleAll, "TIDINGS_MYSQL_DSN=", "TIDINGS_DATA_DIR="+c.t.TempDir())
	stray.launch()
	require.NotZero(c.t, stray.wait())
	require.Contains(c.t, stray.log.String(), "tidings groups take-over inbox")
	return func() {}
}

// mends strikes a site with a fault that loses records, and requires every notification to arrive.
func (c *crowd) mends(strike func(*crowd) func()) {
	c.roundTrip()
	c.settle()
	before := c.site.countLogged(resentLine)
	heal := strike(c)
	heal()
	c.verify()
	assert.Greater(c.t, c.site.countLogged(resentLine), before)
}

func TestRedisLosesItsLastRecordsAndMeetsAStrayProcess(t *testing.T) {
	runBesideFaults(t)
	c := newCrowd(sharedSite(t).withRedisTransport().start(1, 1), 16, 8)
	c.mends(cutTail(markRedisLog))
	startStray(c)
	c.roundTrip()
	c.verify()
}

// The cases share one Kafka, which is slow to start.
func TestKafkaLosesRecordsAndForbidsATopic(t *testing.T) {
	runBesideFaults(t)
	s := sharedSite(t)
	s.kafka = servers.Kafka(t, servers.KafkaOptions{Properties: map[string]string{
		"authorizer.class.name":          "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
		"allow.everyone.if.no.acl.found": "true",
	}})
	s.cfg.Kafka.Brokers = s.kafka.Addrs
	c := newCrowd(s.start(1, 1), 16, 8)

	c.mends(cutTail(markKafkaLog))
	c.mends(loseUnread(expireAll))
	assert.Positive(t, s.countLogged("records expired before the group read them"))
	startStray(c)
	editsWaitAlone(c)
}

// editsWaitAlone takes away the permission to write to the topic edit, and gives it back.
func editsWaitAlone(c *crowd) {
	s, t, topic := c.site, c.t, c.site.cfg.Prefix+event.Edit
	client, done := s.admin()
	defer done()
	allow := func(operation kafka.ACLOperationType) { // A topic with any rule allows nothing else.
		result, err := client.CreateACLs(c.ctx, &kafka.CreateACLsRequest{ACLs: []kafka.ACLEntry{{
			ResourceType: kafka.ResourceTypeTopic, ResourceName: topic, ResourcePatternType: kafka.PatternTypeLiteral,
			Principal: "User:*", Host: "*", Operation: operation, PermissionType: kafka.ACLPermissionTypeAllow,
		}}})
		require.NoError(t, err)
		require.NoError(t, result.Errors[0])
	}
	var sent []string
	edit := func() {
		sent = append(sent, fmt.Sprint("edit-", len(sent)))
		const body = `{"id":%q,"topic":"edit","userId":1,"entityType":2,"entityId":999999,"entityUserId":1}`
		(&caller{crowd: c, patient: true}).call(forum, http.MethodPost, "/events", fmt.Sprintf(body, sent[len(sent)-1]), "")
	}

	allow(kafka.ACLOperationTypeRead)
	await(t, "the topic to be blocked", func() bool {
		edit()
		return s.countLogged("a topic takes no records") > 0
	})
	for range 3 {
		edit()
		c.roundTrip()
	}
	require.Positive(t, *c.status().Pending)
	allow(kafka.ACLOperationTypeWrite)
	edit()
	c.verify()

	var stored []string
	errEnd := errors.New("all are read")
	require.ErrorIs(t, s.stack().Transport.Tail(c.ctx, []string{event.Edit}, broker.Position{}, func(_ context.Context, records []broker.Record) error {
		for _, r := range records {
			e, err := event.Decode(r.Topic, r.Value)
			require.NoError(t, err)
			if strings.HasPrefix(e.ID, "edit-") && !slices.Contains(stored, e.ID) {
				stored = append(stored, e.ID)
			}
		}
		if slices.Contains(stored, sent[len(sent)-1]) {
			return errEnd
		}
		return nil
	}), errEnd)
	assert.Equal(t, sent, stored)
}
