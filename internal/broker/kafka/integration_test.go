//go:build integration

package kafka

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/internal/broker"
	"tidings/internal/broker/brokertest"
	"tidings/internal/testenv/servers"
)

// publishPatiently repeats a failed call, as the outbox relay does.
func publishPatiently(t *testing.T, transport *Transport, records []broker.Record) {
	t.Helper()
	eventually(t, "a publish to succeed", func() bool { return transport.Publish(t.Context(), records) == nil })
}

// firstByKey gives each key's values in the order in which they first appear.
func firstByKey(records []broker.Record) map[string][]string {
	out := map[string][]string{}
	for _, r := range records {
		if key := string(r.Key); !slices.Contains(out[key], string(r.Value)) {
			out[key] = append(out[key], string(r.Value))
		}
	}
	return out
}

func TestBrokerRestartAndLoss(t *testing.T) {
	server := servers.Kafka(t, servers.KafkaOptions{})
	transport := open(t, Options{Brokers: server.Addrs, SessionTimeout: 3 * time.Second})
	l := listen(t, transport, on("a"))
	sent := numbered("a", 0, 200)
	require.NoError(t, transport.Publish(t.Context(), sent[:100]))
	l.await(100)

	server.Kill()
	require.Error(t, transport.Ping(t.Context()))
	require.Error(t, transport.Publish(t.Context(), sent[100:]))
	server.Start()
	publishPatiently(t, transport, sent[100:])
	assert.Equal(t, firstByKey(sent), firstByKey(l.awaitAll(sent)))
	awaitNoLag(t, transport, "a")

	server.Wipe()
	server.Start()
	again := numbered("a", 1000, 1300)
	publishPatiently(t, transport, again)
	l.awaitAll(again)
	awaitNoLag(t, transport, "a")
}

func TestLeaderDies(t *testing.T) {
	server := servers.Kafka(t, servers.KafkaOptions{Brokers: 3, Properties: map[string]string{
		"broker.session.timeout.ms": "4000", "broker.heartbeat.interval.ms": "500",
	}})
	transport := open(t, Options{Brokers: server.Addrs[:1]})
	l := listen(t, transport, on("a"))
	sent := numbered("a", 0, 200)
	require.NoError(t, transport.Publish(t.Context(), sent[:100]))
	l.await(100)
	before, err := transport.cluster.existing(t.Context(), []string{"a"})
	require.NoError(t, err)
	require.Contains(t, before["a"], server.Addrs[0])

	singleCopy := open(t, Options{Brokers: server.Addrs, Prefix: transport.prefix, Partitions: 3, Replication: 1})
	require.NoError(t, singleCopy.Publish(t.Context(), numbered("single", 0, 100)))

	server.Nodes[0].Kill() // Also the only broker that the transport was told of.
	publishPatiently(t, transport, sent[100:])
	assert.Equal(t, firstByKey(sent), firstByKey(l.awaitAll(sent)))
	awaitNoLag(t, transport, "a")

	eventually(t, "the topic with no other copy to be blocked", func() bool {
		return errors.Is(singleCopy.Publish(t.Context(), numbered("single", 0, 100)), broker.ErrTopicBlocked)
	})

	// Kafka has stopped listing the dead broker by now, and a new topic still gets a copy on it.
	publishPatiently(t, transport, numbered("b", 0, 1))
	made, err := transport.cluster.connections.client(server.Addrs[1]).Metadata(t.Context(), &kafkago.MetadataRequest{Topics: []string{"b"}})
	require.NoError(t, err)
	require.Len(t, made.Brokers, 2)
	require.NotEmpty(t, made.Topics[0].Partitions)
	assert.Len(t, made.Topics[0].Partitions[0].Replicas, 3)
}

func TestCompactedTopic(t *testing.T) {
	server := servers.Kafka(t, servers.KafkaOptions{Properties: map[string]string{"log.cleaner.backoff.ms": "100"}})
	transport := open(t, Options{Brokers: server.Addrs})
	_, err := client(t, transport).CreateTopics(t.Context(), &kafkago.CreateTopicsRequest{Topics: []kafkago.TopicConfig{{
		Topic: "a", NumPartitions: 1, ReplicationFactor: 1, ConfigEntries: []kafkago.ConfigEntry{
			{ConfigName: "cleanup.policy", ConfigValue: "compact"},
			{ConfigName: "segment.ms", ConfigValue: "1"},
			{ConfigName: "min.cleanable.dirty.ratio", ConfigValue: "0"},
		},
	}}})
	require.NoError(t, err)
	// Compaction leaves the first record of the first batch, the second batch, and a last filler.
	sent := numbered("a", 0, 31)
	sent[0].Key = []byte("kept")
	require.NoError(t, transport.Publish(t.Context(), sent[:21]))
	require.NoError(t, transport.Publish(t.Context(), sent[21:]))
	filler := broker.Record{Topic: "a", Key: []byte("filler")}
	eventually(t, "compaction", func() bool {
		require.NoError(t, transport.Publish(t.Context(), []broker.Record{filler}))
		require.NoError(t, transport.Reset(t.Context(), "g", []string{"a"}, broker.Position{}))
		l := listen(t, transport, on("a"))
		defer l.stop()
		return l.await(2)[1].Offset == 21
	})

	require.NoError(t, transport.cluster.offsetStore("g").write(t.Context(), commits{{"a", 0}: {position: position{offset: 5, epoch: -1}}}))
	l := listen(t, transport, on("a"))
	assert.Equal(t, brokertest.Values(sent[21:]), brokertest.Values(l.await(10)[:10]))
	awaitNoLag(t, transport, "a")
	l.stop()
	assert.Empty(t, l.expired, "compaction is not expiry")
}

// identity is a self-signed certificate for 127.0.0.1, and its key.
type identity struct{ cert, key, certFile, keyFile string }

func newIdentity(t *testing.T) identity {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: rand.Text()}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
	}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)
	id := identity{
		cert:     string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})),
		key:      string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})),
		certFile: filepath.Join(t.TempDir(), "cert.pem"),
		keyFile:  filepath.Join(t.TempDir(), "key.pem"),
	}
	require.NoError(t, os.WriteFile(id.certFile, []byte(id.cert), 0o600))
	require.NoError(t, os.WriteFile(id.keyFile, []byte(id.key), 0o600))
	return id
}

func TestTLSAndSASL(t *testing.T) {
	const listener, login = "listener.name.client.", "org.apache.kafka.common.security."
	theirs, ours, password := newIdentity(t), newIdentity(t), rand.Text()
	server := servers.Kafka(t, servers.KafkaOptions{
		Protocol: "SASL_SSL",
		Properties: map[string]string{
			listener + "ssl.keystore.type":              "PEM",
			listener + "ssl.keystore.certificate.chain": theirs.cert,
			listener + "ssl.keystore.key":               theirs.key,
			listener + "ssl.truststore.type":            "PEM",
			listener + "ssl.truststore.certificates":    ours.cert,
			listener + "ssl.client.auth":                "required",
			listener + "sasl.enabled.mechanisms":        "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
			listener + "plain.sasl.jaas.config":         login + "plain.PlainLoginModule required user_tidings=" + strconv.Quote(password) + ";",
			listener + "scram-sha-256.sasl.jaas.config": login + "scram.ScramLoginModule required;",
			listener + "scram-sha-512.sasl.jaas.config": login + "scram.ScramLoginModule required;",
		},
		FormatArgs: []string{
			"--add-scram", "SCRAM-SHA-256=[name=tidings,password=" + password + "]",
			"--add-scram", "SCRAM-SHA-512=[name=tidings,password=" + password + "]",
		},
	})
	good := Options{
		Brokers: server.Addrs, TLSCAFile: theirs.certFile, TLSCertFile: ours.certFile, TLSKeyFile: ours.keyFile,
		SASLUsername: "tidings", SASLPassword: password,
	}
	for _, mechanism := range []string{"PLAIN", "scram-sha-256", "SCRAM-SHA-512"} {
		t.Run(mechanism, func(t *testing.T) {
			o := good
			o.SASLMechanism, o.Prefix = mechanism, mechanism+"."
			transport, sent := open(t, o), numbered("a", 0, 10)
			require.NoError(t, transport.Publish(t.Context(), sent))
			assert.ElementsMatch(t, brokertest.Values(sent), brokertest.Values(listen(t, transport, on("a")).await(len(sent))))
			awaitNoLag(t, transport, "a")

			o.SASLPassword = "not the password"
			err := open(t, o).Ping(t.Context())
			require.ErrorIs(t, err, kafkago.SASLAuthenticationFailed)
			assert.NotContains(t, err.Error(), o.SASLPassword)
		})
	}
	for name, test := range map[string]struct {
		spoil func(*Options)
		want  string
	}{
		"unknown authority": {func(o *Options) { o.TLSCAFile = ours.certFile }, "unknown authority"},
		"no certificate":    {func(o *Options) { o.TLSCertFile, o.TLSKeyFile = "", "" }, "TLS and SASL settings"},
		"no TLS":            {func(o *Options) { o.TLSCAFile, o.TLSCertFile, o.TLSKeyFile = "", "", "" }, "TLS and SASL settings"},
		"no login":          {func(o *Options) { o.SASLMechanism, o.SASLUsername = "", "" }, "TLS and SASL settings"},
	} {
		t.Run(name, func(t *testing.T) {
			o := good
			o.SASLMechanism = "plain"
			test.spoil(&o)
			require.ErrorContains(t, open(t, o).Ping(t.Context()), test.want)
		})
	}
}
