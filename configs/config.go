// Package configs holds the settings of Tidings: their defaults, where they are read from, and
// which values are valid.
package configs

import "time"

// The values of Config.Transport.
const (
	TransportMemory = "memory"
	TransportKafka  = "kafka"
	TransportRedis  = "redis"
)

// The values of Config.Role.
const (
	RoleAll    = "all"
	RoleAPI    = "api"
	RoleWorker = "worker"
)

// The values of Config.CommentWrites.
const (
	CommentWritesUsers   = "users"
	CommentWritesBackend = "backend"
)

// The values of Config.CommentReview.
const (
	ReviewNone  = "none"
	ReviewFirst = "first"
	ReviewAll   = "all"
)

// The values of Config.LogFormat.
const (
	LogFormatText = "text"
	LogFormatJSON = "json"
)

// The values of Kafka.SASLMechanism.
const (
	SASLPlain       = "plain"
	SASLScramSHA256 = "scram-sha-256"
	SASLScramSHA512 = "scram-sha-512"
)

// Config is every setting. A field's tag is its key in the YAML file. Its environment variable is
// TIDINGS_ and the path of keys in upper case, as in TIDINGS_KAFKA_BROKERS. docs/settings.md
// describes each one. A value that is tagged secret, or may hold one, is kept out of errors and logs.
type Config struct {
	HTTPAddr string `key:"http_addr"`
	Role     string `key:"role"`
	DataDir  string `key:"data_dir"`

	MySQLDSN  string `key:"mysql_dsn" secret:"true"` // SQLite is used when it is empty.
	MySQLPool int    `key:"mysql_pool"`

	RedisURL        string `key:"redis_url" secret:"true"`
	RedisPartitions int    `key:"redis_partitions"`
	IntakeList      string `key:"intake_list"`

	Transport string   `key:"transport"`
	Prefix    string   `key:"prefix"`
	Topics    []string `key:"topics"` // Beside the built-in ones.
	// TopicNames renames built-in topics on the broker. Each entry is TOPIC=NAME.
	TopicNames []string `key:"topic_names"`

	// The first of each signs or is handed out; a second is still accepted while rotating.
	JWTSecret  []string `key:"jwt_secret" secret:"true"`
	ServiceKey []string `key:"service_key" secret:"true"`
	MetricsKey string   `key:"metrics_key" secret:"true"`

	CORSOrigins   []string `key:"cors_origins"`
	PublicReads   bool     `key:"public_reads"`
	CommentWrites string   `key:"comment_writes"`
	CommentReview string   `key:"comment_review"`
	ReviewWords   string   `key:"review_words"` // The path of a file.
	Locale        string   `key:"locale"`
	LocalesDir    string   `key:"locales_dir"`

	Types []NotificationType `key:"types"` // Only the settings file can declare them.

	// LookupURL is where the forum answers questions about ids. Requests are signed with Webhook.Secret.
	LookupURL string `key:"lookup_url" secret:"true"`
	// PostURL and UserURL are templates for links, with {postId}, {commentId} and {userId}.
	PostURL string `key:"post_url"`
	UserURL string `key:"user_url"`
	// PublicURL is where users reach Tidings, and SiteURL where they reach the forum.
	PublicURL string `key:"public_url"`
	SiteURL   string `key:"site_url"`
	// TimeZone is that of the users who have none.
	TimeZone string `key:"time_zone"`

	SMTPURL    string   `key:"smtp_url" secret:"true"` // Mail is off while it is empty.
	SMTPCAFile string   `key:"smtp_ca_file"`
	VAPIDKey   string   `key:"vapid_key" secret:"true"` // Web Push is off while it is empty.
	PushHosts  []string `key:"push_hosts"`              // Empty means the browsers' own push services.

	WriteRate  float64       `key:"write_rate"` // Writes a second for each user; 0 is no limit.
	WriteBurst int           `key:"write_burst"`
	FanoutRate int           `key:"fanout_rate"` // Recipients a second; 0 is no cap.
	Retention  time.Duration `key:"retention"`   // 0 keeps notifications for ever.

	MaxConnections int `key:"max_connections"`
	CacheMB        int `key:"cache_mb"` // 0 is no cache.

	LogLevel  string `key:"log_level"`
	LogFormat string `key:"log_format"`
	PprofAddr string `key:"pprof_addr"`

	Kafka   Kafka   `key:"kafka"`
	Webhook Webhook `key:"webhook"`
	Mail    Mail    `key:"mail"`

	// namesDefaultDataDir is set by Load when a setting gives DataDir the value that it has anyway.
	namesDefaultDataDir bool
}

const defaultDataDir = "./data"

// NamesDataDir reports whether DataDir was chosen. If not, it depends on where the program is run.
func (c Config) NamesDataDir() bool { return c.DataDir != defaultDataDir || c.namesDefaultDataDir }

// Kafka is how to reach the cluster, and how to create topics on it.
type Kafka struct {
	Brokers        []string      `key:"brokers"`
	Partitions     int           `key:"partitions"`
	Replication    int           `key:"replication"` // 0 is 3, or fewer if the cluster has fewer brokers.
	Compression    string        `key:"compression"`
	SessionTimeout time.Duration `key:"session_timeout"`

	TLS         bool   `key:"tls"`
	TLSCAFile   string `key:"tls_ca_file"`
	TLSCertFile string `key:"tls_cert_file"`
	TLSKeyFile  string `key:"tls_key_file"`

	SASLMechanism string `key:"sasl_mechanism"`
	SASLUsername  string `key:"sasl_username"`
	SASLPassword  string `key:"sasl_password" secret:"true"`
}

// Webhook is where notifications are posted. It is off while URL is empty.
type Webhook struct {
	URL         string        `key:"url" secret:"true"`
	Secret      []string      `key:"secret" secret:"true"` // Two while rotating. Each signs every request.
	Concurrency int           `key:"concurrency"`
	Types       []string      `key:"types"` // Empty means every type.
	Timeout     time.Duration `key:"timeout"`
}

// Mail is how digests are written and sent.
type Mail struct {
	From         string        `key:"from"`
	Delay        time.Duration `key:"delay"`
	Rate         float64       `key:"rate"` // Mails a second from one process; 0 is no cap.
	Connections  int           `key:"connections"`
	TemplatesDir string        `key:"templates_dir"`
}

// Default returns the settings of a Tidings that was told nothing: one process on loopback, with
// SQLite and the in-process queue. It holds no secrets.
func Default() Config {
	return Config{
		HTTPAddr:        "127.0.0.1:8080",
		Role:            RoleAll,
		DataDir:         defaultDataDir,
		MySQLPool:       16,
		RedisPartitions: 8,
		Transport:       TransportMemory,
		CommentWrites:   CommentWritesUsers,
		CommentReview:   ReviewNone,
		Locale:          "en",
		TimeZone:        "UTC",
		WriteRate:       20,
		WriteBurst:      200,
		MaxConnections:  16_000,
		CacheMB:         64,
		LogLevel:        "info",
		LogFormat:       LogFormatText,
		Kafka:           Kafka{Partitions: 3, Compression: "none", SessionTimeout: 10 * time.Second},
		Webhook:         Webhook{Concurrency: 64, Timeout: 15 * time.Second},
		Mail:            Mail{Delay: 10 * time.Minute, Connections: 8},
	}
}
