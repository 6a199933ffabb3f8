package cmd

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"

	"tidings/configs"
	"tidings/internal/apptest"
	"tidings/internal/testenv"
)

// terminal runs command lines against one installation.
type terminal struct {
	t   *testing.T
	cfg configs.Config
}

// newTerminal puts the settings in the environment, as an operator would. Kafka is the exported one
// or a fake, unless brokers are given.
func newTerminal(t *testing.T, transport string, brokers ...string) terminal {
	cfg := testenv.Config(t)
	switch cfg.Transport = transport; {
	case transport != configs.TransportKafka || len(brokers) > 0:
		cfg.Kafka.Brokers = brokers
	case len(cfg.Kafka.Brokers) == 0:
		cluster := kfake.MustCluster()
		t.Cleanup(cluster.Close)
		cfg.Kafka.Brokers = cluster.ListenAddrs()
	}
	for name, value := range map[string]string{
		"DATA_DIR": cfg.DataDir, "MYSQL_DSN": cfg.MySQLDSN, "PREFIX": cfg.Prefix, "TRANSPORT": transport,
		"KAFKA_BROKERS": strings.Join(cfg.Kafka.Brokers, ","),
	} {
		t.Setenv("TIDINGS_"+name, value)
	}
	term := terminal{t, cfg}
	term.do("migrate")
	return term
}

// onEachTransport includes Redis when a real one is exported.
func onEachTransport(t *testing.T, test func(t *testing.T, term terminal)) {
	transports := []string{configs.TransportMemory, configs.TransportKafka}
	if testenv.RedisURL() != "" {
		transports = append(transports, configs.TransportRedis)
	}
	for _, transport := range transports {
		t.Run(transport, func(t *testing.T) { test(t, newTerminal(t, transport)) })
	}
}

type outcome struct {
	code     int
	out, err string
}

func (term terminal) try(input, line string) outcome { return term.tryOn(rootCommand(), input, line) }

func (term terminal) tryOn(root *cobra.Command, input, line string) outcome {
	ctx, cancel := context.WithTimeout(term.t.Context(), apptest.Patience)
	defer cancel()
	var out, err strings.Builder
	root.SetArgs(strings.Fields(line))
	root.SetIn(strings.NewReader(input))
	root.SetOut(&out)
	root.SetErr(&err)
	code := execute(ctx, root)
	return outcome{code, out.String(), err.String()}
}

func (term terminal) pipe(input, line string) string {
	term.t.Helper()
	got := term.try(input, line)
	require.Zero(term.t, got.code, "tidings %s: %s", line, got.err)
	return got.out
}

func (term terminal) do(line string) string {
	term.t.Helper()
	return term.pipe("", line)
}

func (term terminal) fails(code int, message, line string) {
	term.t.Helper()
	got := term.try("", line)
	require.Equal(term.t, code, got.code, "tidings %s: %s", line, got.err)
	require.Contains(term.t, got.err, message)
}

func ask[T any](term terminal, line string) (value T) {
	term.t.Helper()
	require.NoError(term.t, json.Unmarshal([]byte(term.do(line+" --json")), &value))
	return value
}
