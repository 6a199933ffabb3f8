package configs

import (
	"errors"
	"fmt"
	"math"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
)

// MaxRedisPartitions bounds the scripts that visit every stream of a group once a second.
const MaxRedisPartitions = 1024

const (
	minSecretBytes     = 32
	minMetricsKeyBytes = 16
	minWebhookKeyBytes = 24 // The least that Standard Webhooks allows.
)

var (
	notificationTypes = []string{"reply", "mention", "comment", "like", "follow", "post", "announcement"}

	// Kafka's alphabet for topics. A prefix and a topic together stay within its 249 characters.
	topicName = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9._-]{0,99}$`)
)

const notName = "%q is not a letter or digit and then up to 99 letters, digits, dots, hyphens and underscores"

// CheckTopic refuses a name that could not be listed in Config.Topics.
func CheckTopic(name string) error {
	if !topicName.MatchString(name) {
		return fmt.Errorf(notName, name)
	}
	return nil
}

// Validate reports every setting that is wrong or that conflicts with another, by name and without
// quoting a secret. Missing secrets are left to EnsureSecrets.
func (c Config) Validate() error {
	var p problems
	c.checkProcess(&p)
	c.checkStorage(&p)
	c.checkTransport(&p)
	c.checkTopicNames(&p)
	c.checkAccess(&p)
	c.Kafka.check(&p)
	c.Webhook.check(&p, c.typeNames())
	for _, mistake := range checkTypes(c.Types) {
		p = append(p, mistake)
	}
	c.checkForumLinks(&p)
	c.checkMail(&p)
	c.checkPush(&p)
	c.checkPublicAddresses(&p)
	return errors.Join(p...)
}

func (c Config) checkProcess(p *problems) {
	p.require(isAddr(c.HTTPAddr), "http_addr", "%q is not HOST:PORT or :PORT", c.HTTPAddr)
	p.require(c.PprofAddr == "" || isLoopbackAddr(c.PprofAddr), "pprof_addr",
		"%q is not a loopback address such as 127.0.0.1:6060, and the profiler has no authentication", c.PprofAddr)
	p.oneOf("role", c.Role, RoleAll, RoleAPI, RoleWorker)
	_, err := ParseLanguage(c.Locale) // Whether it has a file is checked when the files are read.
	p.require(err == nil, "locale", "%v", err)
	p.oneOf("log_level", c.LogLevel, "debug", "info", "warn", "error")
	p.oneOf("log_format", c.LogFormat, LogFormatText, LogFormatJSON)
	p.between("max_connections", c.MaxConnections, 16, math.MaxInt32)
	p.between("cache_mb", c.CacheMB, 0, 1<<20)
	p.between("fanout_rate", c.FanoutRate, 0, math.MaxInt32)
}

// The drivers' own errors are dropped, since they quote the text that they were given.
func (c Config) checkStorage(p *problems) {
	p.require(c.DataDir != "", "data_dir", "must name a directory")
	p.between("mysql_pool", c.MySQLPool, 1, 10_000)
	p.require(c.Retention == 0 || c.Retention >= time.Hour, "retention",
		"%s is under an hour (m means minutes): give days, as in 90d, or 0 to keep everything", c.Retention)
	if c.MySQLDSN != "" {
		p.require(isDSN(c.MySQLDSN), "mysql_dsn",
			"want USER:PASSWORD@tcp(HOST:3306)/DATABASE, with only the Go driver's parameters; a JDBC URL will not do")
	}
	if c.RedisURL != "" {
		_, _, err := ParseRedisURL(c.RedisURL)
		p.require(err == nil, "redis_url", "%v", err)
	}
}

func (c Config) checkTransport(p *problems) {
	p.oneOf("transport", c.Transport, TransportMemory, TransportKafka, TransportRedis)
	switch c.Transport {
	case TransportMemory:
		p.require(c.Role != RoleAPI && c.Role != RoleWorker, "role",
			"%q needs Kafka or the Redis transport, because the in-process queue carries no event to another process", c.Role)
	case TransportKafka:
		p.require(len(c.Kafka.Brokers) > 0, "kafka.brokers", "required by the kafka transport")
	case TransportRedis:
		p.require(c.RedisURL != "", "redis_url", "required by the redis transport")
	}
	p.require(c.IntakeList == "" || c.RedisURL != "", "redis_url", "required by intake_list")
	p.between("redis_partitions", c.RedisPartitions, 1, MaxRedisPartitions)

	p.require(c.Prefix == "" || topicName.MatchString(c.Prefix), "prefix", notName, c.Prefix)
	seen := map[string]bool{}
	for _, topic := range c.Topics {
		p.require(topicName.MatchString(topic), "topics", notName, topic)
		p.require(!seen[topic], "topics", "%q is listed twice", topic)
		seen[topic] = true
	}
}

func (c Config) checkAccess(p *problems) {
	p.secrets("jwt_secret", c.JWTSecret)
	p.secrets("service_key", c.ServiceKey)
	if c.MetricsKey != "" {
		p.require(len(c.MetricsKey) >= minMetricsKeyBytes, "metrics_key", "must be at least %d bytes", minMetricsKeyBytes)
		p.require(!slices.Contains(slices.Concat(c.JWTSecret, c.ServiceKey), c.MetricsKey), "metrics_key",
			"must differ from jwt_secret and service_key, or it would open more than the metrics")
	}
	for _, origin := range c.CORSOrigins {
		p.require(origin == "*" || isOrigin(origin), "cors_origins",
			"%q is not * or an origin such as https://forum.example.com, which has no path or wildcard", origin)
	}
	p.oneOf("comment_writes", c.CommentWrites, CommentWritesUsers, CommentWritesBackend)
	p.oneOf("comment_review", c.CommentReview, ReviewNone, ReviewFirst, ReviewAll)
	p.require(c.WriteRate >= 0 && !math.IsInf(c.WriteRate, 0), "write_rate", "%v is not a rate, or 0 for no limit", c.WriteRate)
	p.between("write_burst", c.WriteBurst, 1, math.MaxInt32)
}

func (k Kafka) check(p *problems) {
	for i, broker := range k.Brokers {
		// Not quoted, since some hosted clusters hand out addresses with the password in them.
		p.require(isAddr(broker) && !strings.HasPrefix(broker, ":"), "kafka.brokers", "entry %d is not HOST:PORT", i+1)
	}
	p.between("kafka.partitions", k.Partitions, 1, 10_000)
	p.between("kafka.replication", k.Replication, 0, math.MaxInt16)
	p.oneOf("kafka.compression", k.Compression, "none", "gzip", "snappy", "lz4", "zstd")
	p.require(k.SessionTimeout >= time.Second && k.SessionTimeout <= time.Hour, "kafka.session_timeout",
		"%s is not from 1s to 1h", k.SessionTimeout)

	p.require((k.TLSCertFile == "") == (k.TLSKeyFile == ""), "kafka.tls_cert_file", "goes together with kafka.tls_key_file")

	if k.SASLMechanism+k.SASLUsername+k.SASLPassword != "" {
		p.oneOf("kafka.sasl_mechanism", k.SASLMechanism, SASLPlain, SASLScramSHA256, SASLScramSHA512)
		p.require(k.SASLUsername != "", "kafka.sasl_username", "required for SASL")
		p.require(k.SASLPassword != "", "kafka.sasl_password", "required for SASL")
	}
}

func (w Webhook) check(p *problems, typeNames []string) {
	if w.URL != "" {
		_, ok := parseHTTP(w.URL)
		p.require(ok, "webhook.url", "want an http:// or https:// URL")
	}
	p.between("webhook.concurrency", w.Concurrency, 1, 10_000)
	p.require(w.Timeout > 0, "webhook.timeout", "must be more than 0")
	for _, kind := range w.Types {
		p.oneOf("webhook.types", kind, typeNames...)
	}
}

type problems []error

// require notes a problem unless ok, under both of the names that the setting may have been given by.
func (p *problems) require(ok bool, key, format string, args ...any) {
	if !ok {
		*p = append(*p, fmt.Errorf("%s (%s): %s", key, envName(key), fmt.Sprintf(format, args...)))
	}
}

func (p *problems) oneOf(key, value string, choices ...string) {
	p.require(slices.Contains(choices, value), key, "%q is not one of %s", value, strings.Join(choices, ", "))
}

func (p *problems) between(key string, value, least, most int) {
	p.require(least <= value && value <= most, key, "%d is not from %d to %d", value, least, most)
}

func (p *problems) secrets(key string, values []string) {
	p.require(validSecrets(values), key, secretsRule)
}

const secretsRule = "want one value of at least 32 bytes with no comma, or two with a comma between while rotating"

func validSecrets(values []string) bool {
	return len(values) <= 2 && !slices.ContainsFunc(values, func(v string) bool { return len(v) < minSecretBytes })
}

func isDSN(text string) bool {
	defer func() { _ = recover() }() // The driver panics on the parameter "strict", which it once had.
	dsn, err := mysql.ParseDSN(text)
	return err == nil && dsn.DBName != "" && !strings.HasPrefix(text, "jdbc:mysql:")
}

func isAddr(addr string) bool {
	host, port, err := net.SplitHostPort(addr)
	if err != nil || strings.ContainsAny(host, "/@ ") {
		return false
	}
	_, err = strconv.ParseUint(port, 10, 16)
	return err == nil
}

// IsLoopback reports whether a host name or an IP address leads only to this machine.
func IsLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

func isLoopbackAddr(addr string) bool {
	host, _, _ := net.SplitHostPort(addr)
	return isAddr(addr) && IsLoopback(host)
}

func isOrigin(origin string) bool {
	u, ok := parseHTTP(origin)
	return ok && origin == u.Scheme+"://"+u.Host && !strings.Contains(origin, "*")
}

func parseHTTP(text string) (*url.URL, bool) {
	u, err := url.Parse(text)
	return u, err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
}
