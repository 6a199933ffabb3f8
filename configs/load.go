package configs

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"
)

const configFlag = "config"

// flagUsage lists the settings that have a flag. No secret has one, since any user of a machine
// can read a command line.
var flagUsage = map[string]string{
	"http_addr":  "`address` to listen on",
	"role":       "what this process runs: all, api or worker",
	"data_dir":   "`directory` for the SQLite file and generated secrets",
	"log_level":  "debug, info, warn or error",
	"log_format": "text or json",
}

func flagName(key string) string {
	return strings.ReplaceAll(key, "_", "-")
}

// AddFlags defines the flags that Load reads: --config, --http-addr, --role, --data-dir,
// --log-level and --log-format.
func AddFlags(flags *pflag.FlagSet) {
	flags.String(configFlag, "", "YAML `file` of settings")
	defaults := Default()
	for _, s := range defaults.settings() {
		if usage, ok := flagUsage[s.key]; ok {
			flags.String(flagName(s.key), s.field.String(), usage)
		}
	}
}

// Load returns valid settings, taking each from the first of these that gives it: the parsed flags
// (which may be nil), the environment, the file named by --config, and Default. An empty value
// counts as not given, so a template's unfilled variable overrides nothing.
func Load(flags *pflag.FlagSet) (Config, error) {
	cfg := Default()
	cfg.Transport, cfg.DataDir = "", "" // To tell whether a setting gives them.
	settings := cfg.settings()

	if path := givenFlag(flags, configFlag); path != "" {
		if err := readFile(path, settings); err != nil {
			return Config{}, err
		}
	}
	for _, s := range settings {
		source, text := envName(s.key), os.Getenv(envName(s.key))
		if flag := givenFlag(flags, flagName(s.key)); flag != "" && flagUsage[s.key] != "" {
			source, text = "--"+flagName(s.key), flag
		}
		if strings.TrimSpace(text) == "" {
			continue
		}
		if err := s.set(text); err != nil {
			return Config{}, fmt.Errorf("%s: %w", source, err)
		}
	}

	cfg.namesDefaultDataDir = cfg.DataDir == defaultDataDir
	cfg.DataDir = cmp.Or(cfg.DataDir, defaultDataDir)
	cfg.normalize()
	if err := cfg.Validate(); err != nil {
		return Config{}, err
	}
	return cfg, nil
}

func givenFlag(flags *pflag.FlagSet, name string) string {
	if flags == nil || !flags.Changed(name) {
		return ""
	}
	return flags.Lookup(name).Value.String()
}

// normalize chooses the transport, and gives each value the one spelling that the code compares with.
func (c *Config) normalize() {
	if c.Transport == "" {
		c.Transport = TransportMemory
		if len(c.Kafka.Brokers) > 0 {
			c.Transport = TransportKafka
		}
	}
	for _, word := range []*string{
		&c.Role, &c.Transport, &c.CommentWrites, &c.CommentReview, &c.LogLevel, &c.LogFormat,
		&c.Kafka.Compression, &c.Kafka.SASLMechanism,
	} {
		*word = strings.ToLower(*word)
	}
	if tag, err := ParseLanguage(c.Locale); err == nil {
		c.Locale = tag.String()
	}
	c.PublicURL = strings.TrimSuffix(c.PublicURL, "/")
	for i, origin := range c.CORSOrigins {
		c.CORSOrigins[i] = strings.ToLower(strings.TrimSuffix(origin, "/"))
	}
	for i, kind := range c.Webhook.Types {
		c.Webhook.Types[i] = strings.ToLower(kind)
	}
}

// fold makes http_addr, http-addr, httpAddr and HTTP_ADDR equal.
func fold(name string) string {
	return strings.ToLower(strings.NewReplacer("_", "", "-", "").Replace(name))
}
