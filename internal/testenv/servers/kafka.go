package servers

import (
	"context"
	"encoding/binary"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/require"
)

// KafkaOptions shapes a private cluster. The zero value is one plain-text broker.
type KafkaOptions struct {
	Brokers int

	// Protocol is that of the listener for clients: PLAINTEXT (the default), SSL, SASL_PLAINTEXT or
	// SASL_SSL. The listener is named CLIENT, so its own properties start with
	// "listener.name.client.". Brokers reach each other over a second, plain-text one.
	Protocol string

	// Properties are added to each broker's, and replace those of the same name.
	Properties map[string]string

	// FormatArgs go to the storage tool, as in "--add-scram", "SCRAM-SHA-256=[name=a,password=b]".
	FormatArgs []string

	// Front, if set, returns the address at which clients are to reach a broker, such as a proxy's.
	Front func(addr string) string
}

// KafkaCluster is a private Apache Kafka in which every node is both broker and controller, so it
// serves while most of them are up.
type KafkaCluster struct {
	// Addr is the first of Addrs, which are the brokers' addresses for clients.
	Addr  string
	Addrs []string

	// Nodes[i] has the node id i+1.
	Nodes []*Process
}

// Kafka starts a cluster that does not create topics by itself.
func Kafka(t testing.TB, options KafkaOptions) *KafkaCluster {
	t.Helper()
	size := max(options.Brokers, 1)
	controllers, voters := make([]string, size), make([]string, size)
	for i := range size {
		controllers[i] = FreeAddr(t)
		voters[i] = fmt.Sprintf("%d@%s", i+1, controllers[i])
	}

	cluster := &KafkaCluster{}
	for i := range size {
		p, internal := newProcess(t), FreeAddr(t)
		front := p.Addr
		if options.Front != nil {
			front = options.Front(p.Addr)
		}
		properties := sharedProperties(size, options.Protocol)
		properties["node.id"] = strconv.Itoa(i + 1)
		properties["controller.quorum.voters"] = strings.Join(voters, ",")
		properties["listeners"] = "CLIENT://" + p.Addr + ",INTERNAL://" + internal + ",CONTROLLER://" + controllers[i]
		properties["advertised.listeners"] = "CLIENT://" + front + ",INTERNAL://" + internal
		properties["log.dirs"] = p.dataDir()
		maps.Copy(properties, options.Properties)
		file := filepath.Join(p.dir, "server.properties")
		require.NoError(t, os.WriteFile(file, formatProperties(properties), 0o600))

		p.setup = append(KafkaCommand(t, "kafka.tools.StorageTool", "format", "-t", "dGlkaW5ncy1zZXJ2aWNlcw", "-c", file),
			options.FormatArgs...)
		p.command = KafkaCommand(t, "kafka.Kafka", file)
		p.probe = func(ctx context.Context) error { return listsBroker(ctx, internal, i+1) }
		cluster.Nodes = append(cluster.Nodes, p)
		cluster.Addrs = append(cluster.Addrs, front)
	}
	cluster.Addr = cluster.Addrs[0]
	cluster.Start()
	return cluster
}

// KafkaCommand returns the command line that runs a class of Kafka's, such as the stock tool
// org.apache.kafka.tools.TopicCommand. The JVM is tuned to start fast and stay small.
func KafkaCommand(t testing.TB, class string, args ...string) []string {
	t.Helper()
	return append([]string{
		"java", "-Xmx384m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData",
		"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
		"-cp", filepath.Join(exported(t, "TIDINGS_TEST_KAFKA_LIBS"), "*"), class,
	}, args...)
}

// Start starts the stopped nodes together, since none serves without a quorum, and waits for all.
func (c *KafkaCluster) Start() {
	c.each((*Process).launch)
	c.each((*Process).await)
}

// Kill kills every node.
func (c *KafkaCluster) Kill() { c.each((*Process).Kill) }

// Wipe kills every node and deletes its data.
func (c *KafkaCluster) Wipe() { c.each((*Process).Wipe) }

// TruncateLog cuts a partition's newest segment file on every node, as a power cut would. The batch
// that starts at offset is left half written, and the later ones are gone. Kill the cluster first.
func (c *KafkaCluster) TruncateLog(topic string, partition int, offset int64) {
	const headerSize = 8 + 4 // A batch starts with its first offset and its length.
	c.each(func(p *Process) {
		p.t.Helper()
		segments, err := filepath.Glob(filepath.Join(p.dataDir(), fmt.Sprintf("%s-%d", topic, partition), "*.log"))
		require.NoError(p.t, err)
		require.NotEmpty(p.t, segments, "%s has no partition %d", topic, partition)
		newest := slices.Max(segments)
		log, err := os.ReadFile(newest)
		require.NoError(p.t, err)
		for at := 0; at+headerSize <= len(log); at += headerSize + int(binary.BigEndian.Uint32(log[at+8:])) {
			if int64(binary.BigEndian.Uint64(log[at:])) == offset {
				require.NoError(p.t, os.Truncate(newest, int64(at+headerSize)))
				return
			}
		}
		require.FailNow(p.t, "no batch starts at the offset", "offset %d of %s", offset, newest)
	})
}

// Signal signals every node.
func (c *KafkaCluster) Signal(signal os.Signal) { c.each(func(p *Process) { p.Signal(signal) }) }

func (c *KafkaCluster) each(do func(*Process)) {
	for _, node := range c.Nodes {
		do(node)
	}
}

func sharedProperties(size int, protocol string) map[string]string {
	if protocol == "" {
		protocol = "PLAINTEXT"
	}
	replicas := strconv.Itoa(min(size, 3))
	return map[string]string{
		"process.roles":                            "broker,controller",
		"controller.listener.names":                "CONTROLLER",
		"inter.broker.listener.name":               "INTERNAL",
		"listener.security.protocol.map":           "CLIENT:" + protocol + ",INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT",
		"auto.create.topics.enable":                "false",
		"group.initial.rebalance.delay.ms":         "0",
		"group.min.session.timeout.ms":             "1000",
		"log.cleaner.dedupe.buffer.size":           "8388608",
		"offsets.topic.num.partitions":             "1",
		"offsets.topic.replication.factor":         replicas,
		"transaction.state.log.num.partitions":     "1",
		"transaction.state.log.replication.factor": replicas,
		"transaction.state.log.min.isr":            "1",
	}
}

// formatProperties escapes line breaks so that a value can be a PEM block.
func formatProperties(properties map[string]string) []byte {
	escape := strings.NewReplacer(`\`, `\\`, "\n", `\n`)
	var file []byte
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		file = fmt.Appendf(file, "%s=%s\n", name, escape.Replace(properties[name]))
	}
	return file
}

// listsBroker succeeds once the broker at addr counts id among the cluster's live brokers.
func listsBroker(ctx context.Context, addr string, id int) error {
	conn, err := kafka.DialContext(ctx, "tcp", addr)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()

	brokers, err := conn.Brokers()
	if err == nil && !slices.ContainsFunc(brokers, func(b kafka.Broker) bool { return b.ID == id }) {
		return fmt.Errorf("broker %d has not joined", id)
	}
	return err
}
