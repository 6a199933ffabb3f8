//go:build integration

// Package spring_test runs a real Spring Kafka program against Tidings.
package spring_test

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/internal/broker"
	"tidings/internal/broker/kafka"
	"tidings/internal/testenv"
	"tidings/internal/testenv/servers"
)

const patience = 3 * time.Minute

var build = sync.OnceValues(func() ([]byte, error) {
	return exec.CommandContext(context.Background(), "mvn", "--quiet", "--batch-mode", "package").CombinedOutput()
})

// onKafka returns settings on the exported Kafka.
func onKafka(t *testing.T) configs.Config {
	t.Helper()
	cfg := testenv.Config(t)
	require.NotEmpty(t, cfg.Kafka.Brokers, "export the variables of `scripts/services env`")
	return cfg
}

// forum runs one command of the Spring program, and returns the lines that it reports.
func forum(t *testing.T, cfg configs.Config, args ...string) (lines []string) {
	t.Helper()
	log, err := build()
	require.NoError(t, err, "mvn package:\n%s", log)

	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, "java", append([]string{
		"-Xmx256m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC",
		"-Dspring.kafka.bootstrap-servers=" + strings.Join(cfg.Kafka.Brokers, ","), "-Dforum.prefix=" + cfg.Prefix,
		"-jar", "target/forum.jar",
	}, args...)...)
	servers.DieWithParent(cmd)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	for line := range bytes.Lines(out) {
		if reported, ok := strings.CutPrefix(strings.TrimSpace(string(line)), "> "); ok {
			lines = append(lines, reported)
		}
	}
	return lines
}

func TestEqualKeysLandOnEqualPartitions(t *testing.T) {
	const keys = 300
	cfg := onKafka(t)
	transport, err := kafka.New(kafka.Options{Brokers: cfg.Kafka.Brokers, Prefix: cfg.Prefix, Partitions: 7})
	require.NoError(t, err)
	defer transport.Close()
	records := make([]broker.Record, keys)
	for i := range records {
		records[i] = broker.Record{Topic: "keys", Key: []byte(strconv.Itoa(i + 1))}
	}
	require.NoError(t, transport.Publish(t.Context(), records))

	var ours []string
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	require.NoError(t, transport.Tail(ctx, []string{"keys"}, broker.Position{}, func(_ context.Context, batch []broker.Record) error {
		for _, r := range batch {
			ours = append(ours, fmt.Sprintf("%s %d", r.Key, r.Partition))
		}
		if len(ours) >= keys {
			cancel()
		}
		return nil
	}))
	require.Len(t, ours, keys)
	assert.ElementsMatch(t, forum(t, cfg, "keys", strconv.Itoa(keys)), ours)
}
