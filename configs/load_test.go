package configs

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

type env = map[string]string

// load runs Load on only what it is given, whatever the shell has exported.
func load(t *testing.T, file string, vars env, args ...string) (Config, error) {
	t.Helper()
	for _, s := range new(Config).settings() {
		t.Setenv(envName(s.key), vars[envName(s.key)])
	}
	path := filepath.Join(t.TempDir(), "tidings.yaml")
	require.NoError(t, os.WriteFile(path, []byte(file), 0o600))
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	AddFlags(flags)
	require.NoError(t, flags.Parse(append([]string{"--config", path}, args...)))
	return Load(flags)
}

func TestFlagsThenEnvironmentThenFileThenDefaults(t *testing.T) {
	got, err := load(t, "http_addr: ':1'\ndata_dir: file\nprefix: file\ntopics: [a, b]\n",
		env{"TIDINGS_HTTP_ADDR": ":2", "TIDINGS_DATA_DIR": "env", "TIDINGS_PREFIX": " ", "TIDINGS_TOPICS": "c"},
		"--http-addr", ":3")
	require.NoError(t, err)

	want := Default()
	want.HTTPAddr, want.DataDir, want.Prefix, want.Topics = ":3", "env", "file", []string{"c"}
	assert.Equal(t, want, got)
}

func TestLoadReadsOnlyItsOwnFlags(t *testing.T) {
	t.Setenv("TIDINGS_TOPICS", "")
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.String("topics", "", "a subcommand's own flag")
	require.NoError(t, flags.Parse([]string{"--topics", "like"}))
	for _, flags := range []*pflag.FlagSet{flags, nil} {
		cfg, err := Load(flags)
		require.NoError(t, err)
		assert.Empty(t, cfg.Topics)
	}
}

func TestBrokersChooseKafkaUnlessTold(t *testing.T) {
	for file, want := range map[string]string{
		"":                   TransportMemory,
		"kafka.brokers: a:1": TransportKafka,
		"kafka.brokers: a:1\ntransport: redis\nredis_url: redis://a": TransportRedis,
	} {
		cfg, err := load(t, file, nil)
		require.NoError(t, err)
		assert.Equal(t, want, cfg.Transport, file)
	}
}

func TestSpellingsOfOneFile(t *testing.T) {
	const clean = `role: api
locale: zh-CN
public_reads: true
retention: 48h
cors_origins: [https://a.example]
kafka:
  brokers: ["a:1", "b:2"]
  sasl_mechanism: plain
  sasl_username: 论坛
  sasl_password: "0123"
`
	want := Default()
	want.Role, want.Locale, want.PublicReads, want.Retention = RoleAPI, "zh-CN", true, 48*time.Hour
	want.CORSOrigins, want.Transport, want.Kafka.Brokers = []string{"https://a.example"}, TransportKafka, []string{"a:1", "b:2"}
	want.Kafka.SASLMechanism, want.Kafka.SASLUsername, want.Kafka.SASLPassword = SASLPlain, "论坛", "0123"

	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	edit := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	for name, file := range map[string]string{
		"clean":           clean,
		"BOM":             "\ufeff" + clean,
		"UTF-16":          utf16,
		"CRLF":            edit("\n", "\r\n"),
		"blank lines":     edit("\n", "  \n\n"),
		"documents":       "---\n" + edit("kafka:", "---\nkafka:") + "---\n",
		"key styles":      edit("public_reads", "publicReads", "cors_origins", "cors-origins", "kafka:", "KAFKA:"),
		"letter case":     edit("api", "API", "zh-CN", "zh_cn", "plain", "PLAIN", "true", "Yes"),
		"days":            edit("48h", "2d"),
		"commas":          edit(`["a:1", "b:2"]`, "a:1, b:2,"),
		"origin as a URL": edit("a.example", "A.example/"),
		"unquoted digits": edit(`"0123"`, "0123"),
		"empty values":    clean + "http_addr:\nwebhook:\nmysql_pool: ~\n",
	} {
		got, err := load(t, file, nil)
		require.NoError(t, err, name)
		assert.Equal(t, want, got, name)
	}
}

// Wherever a row holds a secret, it is hunter2.
func TestBadFileNamesTheCauseAndNoSecret(t *testing.T) {
	long := strings.Repeat("hunter2", 5)
	for file, want := range map[string]string{
		"\nkafka:\n  broker: a:1":          `tidings.yaml: line 3: unknown key "kafka.broker"`,
		"kafka: {sasl_password:hunter2}":   `unknown key "kafka.sasl_password…"`,
		"jwt_secret:hunter2":               "line 1: want KEY: VALUE",
		"kafka: a:1":                       "line 1: want kafka.KEY: VALUE",
		"role: api\nROLE: worker":          "line 2: role was already set on line 1",
		"role: [api]":                      "role: want a single value",
		"kafka:\n\ttls: true":              "not tabs",
		"metrics_key: *hunter2":            "starts with *",
		"metrics_key: !hunter2":            "metrics_key: the value starts with ! or &",
		"metrics_key: &hunter2":            "metrics_key: the value starts with ! or &",
		strings.Repeat("#", maxFileSize+1): "larger than 1 MiB",

		"mysql_pool: many":   `mysql_pool: "many" is not a whole number`,
		"public_reads: si":   `public_reads: "si" is not true or false`,
		"retention: 90":      `retention: "90" is not a time with its unit`,
		"retention: 213504d": "is not a time with its unit",
		"retention: 6m":      "retention (TIDINGS_RETENTION): 6m0s is under an hour",
		"write_rate: NaN":    "TIDINGS_WRITE_RATE",
		"write_burst: 0":     "TIDINGS_WRITE_BURST",
		"http_addr: 8080":    "TIDINGS_HTTP_ADDR",
		"pprof_addr: :6060":  "not a loopback address",
		"locale: french":     `"french" is not a language tag`,
		"prefix: 'a*'":       "TIDINGS_PREFIX",
		"topics: [a, a]":     `"a" is listed twice`,

		"role: worker":      "in-process queue",
		"transport: kafka":  "TIDINGS_KAFKA_BROKERS",
		"transport: redis":  "TIDINGS_REDIS_URL",
		"intake_list: list": "required by intake_list",

		"mysql_dsn: root:hunter2@db/tidings":                       "TIDINGS_MYSQL_DSN",
		"mysql_dsn: root:hunter2@tcp(db)/":                         "TIDINGS_MYSQL_DSN",
		"mysql_dsn: root:hunter2@tcp(db)/tidings?strict=true":      "TIDINGS_MYSQL_DSN",
		"mysql_dsn: jdbc:mysql://db:3306/tidings?password=hunter2": "JDBC",
		"mysql_dsn: mysql://root:hunter2@db:3306/tidings":          "TIDINGS_MYSQL_DSN",
		"redis_url: redis://:hunter2%@cache":                       "TIDINGS_REDIS_URL",

		"jwt_secret: hunter2":                             "TIDINGS_JWT_SECRET",
		"service_key: " + strings.Repeat(long+",", 3):     "TIDINGS_SERVICE_KEY",
		"metrics_key: hunter2":                            "at least 16 bytes",
		"service_key: " + long + "\nmetrics_key: " + long: "must differ",
		"cors_origins: https://a.example/forum":           "TIDINGS_CORS_ORIGINS",

		"kafka.brokers: me:hunter2@a:1":             "entry 1 is not HOST:PORT",
		"kafka: {tls: true, tls_key_file: key.pem}": "TIDINGS_KAFKA_TLS_CERT_FILE",
		"kafka.sasl_password: hunter2":              "TIDINGS_KAFKA_SASL_MECHANISM",

		"webhook.url: a.example/hunter2":                     "TIDINGS_WEBHOOK_URL",
		"webhook: {url: 'http://a', secret: whsec_hunter22}": "TIDINGS_WEBHOOK_SECRET",
		"webhook.types: likes":                               "TIDINGS_WEBHOOK_TYPES",
	} {
		_, err := load(t, file, nil)
		require.ErrorContains(t, err, want, "%.80s", file)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestBadVariableOrPathIsNamed(t *testing.T) {
	_, err := load(t, "", env{"TIDINGS_KAFKA_PARTITIONS": "three"})
	assert.EqualError(t, err, `TIDINGS_KAFKA_PARTITIONS: "three" is not a whole number`)

	_, err = load(t, "", nil, "--config", "missing.yaml")
	assert.ErrorContains(t, err, "--config: open missing.yaml")
}

func TestEverySettingCanBeSet(t *testing.T) {
	for _, s := range new(Config).settings() {
		if s.key == "types" {
			continue // It has no form as one line of text.
		}
		text := "1"
		if s.field.Type() == reflect.TypeFor[time.Duration]() {
			text = "1s"
		}
		require.NoError(t, s.set(text), s.key)
		assert.False(t, s.field.IsZero(), s.key)
	}
}

func TestLoggingHidesSecrets(t *testing.T) {
	const secret = "hunter2"
	cfg := Config{
		HTTPAddr: ":1", MySQLDSN: secret, RedisURL: secret, MetricsKey: secret,
		JWTSecret: []string{secret}, ServiceKey: []string{secret},
		Kafka: Kafka{SASLPassword: secret}, Webhook: Webhook{URL: secret, Secret: []string{secret}},
	}
	var log bytes.Buffer
	slog.New(slog.NewTextHandler(&log, nil)).Info("starting", "settings", cfg)
	assert.Contains(t, log.String(), "settings.http_addr=:1")
	assert.NotContains(t, log.String(), secret)
}

func FuzzParseFile(f *testing.F) {
	f.Add("kafka: &a {brokers: [a, *a], tls: on}\n---\nretention: 9d\nwebhook: *a")
	f.Add("\ufeffrole: api\r\nmysql_dsn: a:b@tcp(c)/d?e=f")
	f.Fuzz(func(t *testing.T, text string) {
		cfg := Default()
		if parseFile([]byte(text), cfg.settings()) != nil {
			return
		}
		cfg.normalize()
		if cfg.Validate() == nil {
			assert.False(t, cfg.Transport == TransportMemory && cfg.Role != RoleAll)
		}
	})
}
