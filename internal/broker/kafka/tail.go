package kafka

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"tidings/internal/broker"
	"tidings/internal/outage"
	"tidings/internal/wait"
)

// Tail implements broker.Admin.
func (t *Transport) Tail(ctx context.Context, topics []string, from broker.Position, handle broker.Handler) error {
	var s topology
	next := positions{}
	outageLog := outage.New(t.log, "tailing kafka")
	for {
		now, err := t.resume(ctx, topics, from, s.ids, next)
		switch {
		case ctx.Err() != nil:
			return nil //nolint:nilerr // Being cancelled is how a tail ends.
		case err == nil:
			s, from = now, broker.Position{}
			if err := t.tail(ctx, s, next, handle, outageLog); err != nil {
				return err
			}
		case s.topics == nil || errors.Is(err, broker.ErrUnknownTopic):
			return err
		default:
			outageLog.Report(err)
			wait.Pause(ctx, time.Second)
		}
	}
}

// resume returns the topics' topology, and sets in next the partitions that it does not yet cover or
// whose topic no longer has the id that it had.
func (t *Transport) resume(ctx context.Context, topics []string, from broker.Position, had topicIDs, next positions) (topology, error) {
	l, err := t.cluster.existing(ctx, t.prefixed(topics))
	if err != nil {
		return topology{}, err
	}
	s, err := t.cluster.topologyOf(ctx, l)
	if err != nil {
		return topology{}, err
	}
	maps.DeleteFunc(next, func(p partition, _ position) bool { return had[p.topic] != s.ids[p.topic] })
	fresh, err := t.cluster.locate(ctx, slices.DeleteFunc(l.partitions(), func(p partition) bool {
		_, covered := next[p]
		return covered
	}), from)
	maps.Copy(next, fresh)
	return s, err
}

// tail hands over records, and moves next past them, until the reader stops or handle fails.
func (t *Transport) tail(ctx context.Context, s topology, next positions, handle broker.Handler, outageLog *outage.Log) error {
	r := t.newReader(s, next, t.log)
	reading, stop := context.WithCancelCause(ctx)
	var running sync.WaitGroup
	running.Go(func() { stop(r.run(reading)) })
	defer running.Wait()
	defer stop(nil)
	for {
		p, ok := r.queue.take(reading, broker.DefaultMaxBatch)
		if !ok {
			if cause := context.Cause(reading); !errors.Is(cause, errTopicsChanged) {
				outageLog.ReportContext(ctx, cause)
			}
			return nil
		}
		outageLog.Report(nil)
		if len(p.records) > 0 {
			if err := handle(ctx, p.records); err != nil {
				return err
			}
		}
		maps.Copy(next, p.next)
	}
}
