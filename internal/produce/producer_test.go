package produce_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/event"
	"tidings/internal/broker"
	"tidings/internal/produce"
	"tidings/producer"
)

var errBrokerDown = errors.New("the broker is down")

// scripted is a transport with no choice of delivery, which answers as the test says.
type scripted struct {
	broker.Transport
	answer func(context.Context, []broker.Record) error

	mu    sync.Mutex
	calls [][]int64 // the user ids in each call
}

func (s *scripted) Publish(ctx context.Context, records []broker.Record) error {
	s.mu.Lock()
	s.calls = append(s.calls, likers(records))
	s.mu.Unlock()
	if s.answer == nil {
		return nil
	}
	return s.answer(ctx, records)
}

func (s *scripted) seen() [][]int64 {
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

func likers(records []broker.Record) []int64 {
	var ids []int64
	for _, r := range records {
		e, _ := event.Decode(r.Topic, r.Value)
		ids = append(ids, e.UserID)
	}
	return ids
}

func likeBy(userID int64) *event.Event {
	return &event.Event{Topic: event.Like, UserID: userID, EntityType: event.EntityPost, EntityID: 237, EntityUserID: 111}
}

func startProducer(t *testing.T, transport broker.Transport, o producer.Options) *produce.Producer {
	t.Helper()
	p, err := produce.New(transport, o)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, p.Close(context.WithoutCancel(t.Context()))) })
	return p
}

func TestProducerBatchesBySizeLingerFlushAndClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &scripted{}
		p := startProducer(t, s, producer.Options{BatchSize: 3, Linger: time.Second})
		for id := range int64(4) {
			require.NoError(t, p.Fire(likeBy(id+1)))
		}
		assert.Equal(t, [][]int64{{1, 2, 3}}, s.seen())

		began := time.Now()
		require.NoError(t, p.Send(t.Context(), likeBy(5)))
		require.NoError(t, p.Fire(likeBy(6)))
		require.NoError(t, p.Flush(t.Context()))
		require.NoError(t, p.Fire(likeBy(7)))
		require.NoError(t, p.Close(t.Context()))
		assert.Equal(t, [][]int64{{1, 2, 3}, {4, 5}, {6}, {7}}, s.seen())
		assert.Equal(t, time.Second, time.Since(began), "on the test's clock, only the Send lingered")
		require.ErrorIs(t, p.Fire(likeBy(8)), producer.ErrClosed)
	})
}

func TestProducerRetriesBeforeAnythingLater(t *testing.T) {
	for retries, want := range map[int][][]int64{
		producer.NoRetries: {{1}, {2}},
		2:                  {{1}, {1}, {1}, {2}},
		0:                  {{1}, {1}, {1}, {1}, {2}},
	} {
		synctest.Test(t, func(t *testing.T) {
			failures := 3
			s := &scripted{answer: func(_ context.Context, records []broker.Record) error {
				if failures--; failures >= 0 && likers(records)[0] == 1 {
					return errBrokerDown
				}
				return nil
			}}
			p := startProducer(t, s, producer.Options{BatchSize: 1, Retries: retries})
			var outcomes []error
			require.NoError(t, p.SendAsync(t.Context(), likeBy(1), func(err error) { outcomes = append(outcomes, err) }))
			require.NoError(t, p.Send(t.Context(), likeBy(2)))
			assert.Equal(t, want, s.seen())
			require.Len(t, outcomes, 1)
			assert.Equal(t, retries != 0, errors.Is(outcomes[0], errBrokerDown))
		})
	}
}

func TestProducerBufferIsBoundedAndCloseCanGiveUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log bytes.Buffer
		hung := &scripted{answer: func(ctx context.Context, _ []broker.Record) error {
			<-ctx.Done()
			return ctx.Err()
		}}
		p := startProducer(t, hung, producer.Options{BufferBytes: event.MaxSize, Logger: slog.New(slog.NewTextHandler(&log, nil))})
		big := likeBy(1)
		big.Source = strings.Repeat("x", event.MaxSize/3)
		var outcome error
		require.NoError(t, p.SendAsync(t.Context(), big, func(err error) { outcome = err }))
		require.NoError(t, p.Fire(big))
		require.ErrorIs(t, p.Fire(big), producer.ErrBufferFull)

		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		require.ErrorIs(t, p.Send(ctx, big), context.DeadlineExceeded)
		require.ErrorIs(t, p.Close(ctx), context.DeadlineExceeded)
		require.ErrorIs(t, outcome, producer.ErrClosed)
		assert.Contains(t, log.String(), "events=1")
	})
}

func TestProducerRefusesBadEventsAndOptions(t *testing.T) {
	p := startProducer(t, &scripted{}, producer.Options{})
	require.ErrorContains(t, p.Fire(likeBy(0)), "userId")
	require.ErrorIs(t, p.Fire(&event.Event{Topic: "custom", Source: strings.Repeat("x", event.MaxSize)}), event.ErrTooLarge)

	for _, o := range []producer.Options{{Acks: producer.AcksNone}, {Compression: "gzip"}, {Partitioner: producer.RoundRobin()}} {
		_, err := produce.New(&scripted{}, o)
		require.ErrorIs(t, err, errors.ErrUnsupported)
	}
	for _, o := range []producer.Options{{BatchSize: -1}, {Linger: -1}, {Retries: -2}, {BufferBytes: 100}} {
		_, err := produce.New(&scripted{}, o)
		require.Error(t, err)
	}
}
