// Package kafka is the Kafka transport, for brokers from 2.1 on.
//
// kafka-go provides connections, authentication, group membership, codecs and most requests. This
// package chooses the broker for each request and decodes what it fetches. That library's Writer can
// reorder after a failure, and its readers deliver aborted transactions and miss a truncated log.
package kafka

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/sasl"
	"github.com/segmentio/kafka-go/sasl/plain"
	"github.com/segmentio/kafka-go/sasl/scram"

	"tidings/configs"
	"tidings/internal/broker"
)

// Options configure a Transport. Only Brokers is required. Package configs holds the defaults, and
// says which values are valid.
type Options struct {
	// Brokers are host:port addresses from which to discover the cluster.
	Brokers []string
	// Prefix goes before every topic and group name.
	Prefix string
	// Partitions is the size of a new topic.
	Partitions int
	// Replication is the number of copies of a new topic. Zero means one a broker, up or down, and 3 at most.
	Replication int
	// Compression is none (the default), gzip, snappy, lz4 or zstd.
	Compression string
	// SessionTimeout is how long a silent member keeps its partitions.
	SessionTimeout time.Duration

	// TLS encrypts connections. Naming any of the PEM files below implies it.
	TLS bool
	// TLSCAFile replaces the system's trusted certificates.
	TLSCAFile string
	// TLSCertFile and TLSKeyFile identify this client to the brokers.
	TLSCertFile, TLSKeyFile string

	// SASLMechanism is plain, scram-sha-256 or scram-sha-512, in any letter case.
	SASLMechanism              string
	SASLUsername, SASLPassword string

	// Logger is told of outages and recoveries. Nil means slog.Default.
	Logger *slog.Logger
}

// Transport implements broker.Transport on a Kafka cluster. It is safe for concurrent use.
type Transport struct {
	cluster        *cluster
	prefix         string
	compression    kafkago.Compression
	sessionTimeout time.Duration
	log            *slog.Logger

	// A member joins its group again when fetching has failed for stalledAfter, or when the handler
	// has held a batch for hungAfter, which plays the part of Java's max.poll.interval.ms.
	stalledAfter, hungAfter time.Duration
}

var (
	_ broker.Transport = (*Transport)(nil)
	_ broker.Owners    = (*Transport)(nil)
	_ broker.Tunable   = (*Transport)(nil)
)

// New reads the TLS files. It opens no connection, so a process can start while Kafka is down.
func New(o Options) (*Transport, error) {
	if len(o.Brokers) == 0 {
		return nil, errors.New("kafka: no brokers are named")
	}
	compression, compressionErr := parseCompression(o.Compression, 0)
	tlsConfig, tlsErr := o.tlsConfig()
	mechanism, saslErr := o.mechanism()
	if err := errors.Join(compressionErr, tlsErr, saslErr); err != nil {
		return nil, fmt.Errorf("kafka: %w", err)
	}
	log := cmp.Or(o.Logger, slog.Default())
	defaults := configs.Default().Kafka
	return &Transport{
		cluster: &cluster{
			connections: &connections{tls: tlsConfig, sasl: mechanism, log: log, endpoints: map[endpointKey]*endpoint{}},
			seeds:       o.Brokers,
			partitions:  cmp.Or(o.Partitions, defaults.Partitions),
			replication: o.Replication,
			routes:      map[string]route{},
		},
		prefix:         o.Prefix,
		compression:    compression,
		sessionTimeout: cmp.Or(o.SessionTimeout, defaults.SessionTimeout),
		log:            log,
		stalledAfter:   30 * time.Second,
		hungAfter:      5 * time.Minute,
	}, nil
}

// Close implements broker.Transport.
func (t *Transport) Close() error {
	t.cluster.connections.close()
	return nil
}

// prefixed returns the names that the topics have in Kafka.
func (t *Transport) prefixed(topics []string) []string {
	names := make([]string, len(topics))
	for i, topic := range topics {
		names[i] = t.prefix + topic
	}
	return names
}

func parseCompression(name string, fallback kafkago.Compression) (kafkago.Compression, error) {
	if name == "" {
		return fallback, nil
	}
	var c kafkago.Compression
	if err := c.UnmarshalText([]byte(strings.ToLower(name))); err != nil {
		return 0, fmt.Errorf("compression %q is not none, gzip, snappy, lz4 or zstd", name)
	}
	return c, nil
}

// tlsConfig returns nil for plain connections.
func (o Options) tlsConfig() (config *tls.Config, err error) {
	if o.TLS || o.TLSCAFile != "" || o.TLSCertFile != "" || o.TLSKeyFile != "" {
		config = &tls.Config{MinVersion: tls.VersionTLS12}
	}
	if o.TLSCAFile != "" {
		pem, err := os.ReadFile(o.TLSCAFile)
		if err != nil {
			return nil, fmt.Errorf("read the TLS CA file: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("the TLS CA file %s holds no PEM certificate", o.TLSCAFile)
		}
	}
	if o.TLSCertFile != "" || o.TLSKeyFile != "" {
		cert, err := tls.LoadX509KeyPair(o.TLSCertFile, o.TLSKeyFile)
		if err != nil {
			return nil, fmt.Errorf("read the TLS certificate and key files: %w", err)
		}
		config.Certificates = []tls.Certificate{cert}
	}
	return config, nil
}

// mechanism returns nil when the brokers ask for no login.
func (o Options) mechanism() (m sasl.Mechanism, err error) {
	switch strings.ToLower(o.SASLMechanism) {
	case "":
	case configs.SASLPlain:
		m = plain.Mechanism{Username: o.SASLUsername, Password: o.SASLPassword}
	case configs.SASLScramSHA256:
		m, err = scram.Mechanism(scram.SHA256, o.SASLUsername, o.SASLPassword)
	case configs.SASLScramSHA512:
		m, err = scram.Mechanism(scram.SHA512, o.SASLUsername, o.SASLPassword)
	default:
		return nil, fmt.Errorf("SASL mechanism %q is not plain, scram-sha-256 or scram-sha-512", o.SASLMechanism)
	}
	if err != nil {
		// The library's message quotes the password.
		return nil, errors.New("the SASL username or password holds a character that SCRAM forbids")
	}
	return m, nil
}
