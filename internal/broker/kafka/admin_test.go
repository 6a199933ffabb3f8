package kafka

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"tidings/internal/broker"
	"tidings/internal/testenv"
)

// logLines passes on what is logged, and drops what it has no room for.
type logLines chan string

func (l logLines) Write(line []byte) (int, error) {
	select {
	case l <- string(line):
	default:
	}
	return len(line), nil
}

func watchedLog() (*slog.Logger, <-chan string) {
	lines := make(logLines, 100)
	return slog.New(slog.NewTextHandler(lines, nil)), lines
}

func TestTailSaysWhyItIsStuck(t *testing.T) {
	cluster := fake(t)
	logger, log := watchedLog()
	transport := open(t, Options{Brokers: cluster.ListenAddrs(), Partitions: 1, Logger: logger})
	transport.stalledAfter = 10 * time.Millisecond
	require.NoError(t, transport.Publish(t.Context(), numbered("a", 0, 1)))
	broken, mend := context.WithCancel(t.Context())
	defer mend()
	cluster.ControlKey(int16(kmsg.Fetch), func(req kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		res := req.ResponseKind().(*kmsg.FetchResponse)
		res.Topics = []kmsg.FetchResponseTopic{{Topic: "a", Partitions: []kmsg.FetchResponseTopicPartition{{ErrorCode: kerr.CorruptMessage.Code}}}}
		return res, nil, broken.Err() == nil
	})
	testenv.Run(t, func(ctx context.Context) error {
		return transport.Tail(ctx, []string{"a"}, broker.Position{}, func(context.Context, []broker.Record) error { return nil })
	})

	assert.Contains(t, testenv.Receive(t, log), "partition a/0")
	mend()
	assert.Contains(t, testenv.Receive(t, log), "working again")
}
