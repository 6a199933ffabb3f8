package redisstream

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"hash/crc32"
	"slices"
	"sync"
	"time"

	"tidings/internal/broker"
	"tidings/internal/redisconn"
)

const (
	// retryWindow is how long after a failed Publish its retry is recognised.
	retryWindow = time.Minute
	// tagLength gives 40 random bits, and keeps the entries small.
	tagLength = 8
)

// Publish stores all the records or none, and returns once Redis has them on disk.
//
// It can fail after the records are stored: the reply is lost, or the sync cannot be confirmed. That
// may go on for hours, so a retry of the same records, with or without more behind them, stores only
// those that Redis does not have yet.
func (t *Transport) Publish(ctx context.Context, records []broker.Record) error {
	if len(records) == 0 {
		return nil
	}
	layout, err := t.layout(ctx)
	if err != nil {
		return err
	}
	keys := []string{t.lastIDsKey(), ""}
	luaIndex := map[string]int{}
	entries := make([]any, 0, 4*len(records))
	for _, r := range records {
		streams, err := layout.of(r.Topic)
		if err != nil {
			return err
		}
		key := streams[int64(crc32.ChecksumIEEE(r.Key))%int64(len(streams))].key
		if luaIndex[key] == 0 {
			keys = append(keys, key)
			luaIndex[key] = len(keys)
		}
		entries = append(entries, luaIndex[key], r.Key, r.Value, formatOutbox(r.Outbox))
	}

	attempt := t.failed.resume(records)
	keys[1] = t.publishedKey(attempt.id)
	if err := t.store(ctx, keys, entries); err != nil {
		t.failed.add(attempt)
		return err
	}
	return nil
}

func (t *Transport) store(ctx context.Context, keys []string, entries []any) error {
	conn := t.client.Conn()
	defer func() { _ = conn.Close() }()
	args := append([]any{retryWindow.Milliseconds(), rand.Text()[:tagLength]}, entries...)
	if err := publishScript.Run(ctx, conn, keys, args...).Err(); err != nil {
		return fmt.Errorf("publish to Redis: %w", err)
	}
	return redisconn.Sync(ctx, conn)
}

// attempt is a call of Publish and its retries. Under its id, Redis counts the records it has stored.
type attempt struct {
	id       string
	records  []broker.Record
	failedAt time.Time
}

// failedAttempts are those that may be retried.
type failedAttempts struct {
	mu       sync.Mutex
	attempts []attempt
}

// maxFailedAttempts bounds the memory held for callers that never retry.
const maxFailedAttempts = 16

func (f *failedAttempts) add(a attempt) {
	a.failedAt = time.Now()
	a.records = slices.Clone(a.records) // The caller may fill its slice again.
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.attempts) == maxFailedAttempts {
		f.attempts = slices.Delete(f.attempts, 0, 1)
	}
	f.attempts = append(f.attempts, a)
}

// resume removes and returns the attempt that these records repeat, or else begins a new one.
func (f *failedAttempts) resume(records []broker.Record) attempt {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.attempts = slices.DeleteFunc(f.attempts, func(a attempt) bool { return time.Since(a.failedAt) > retryWindow })
	for i, a := range f.attempts {
		shared := min(len(a.records), len(records))
		if !slices.EqualFunc(a.records[:shared], records[:shared], sameRecord) {
			continue
		}
		f.attempts = slices.Delete(f.attempts, i, i+1)
		// Redis's count must always refer to a.records, so the longer list is the one to keep.
		if len(records) > len(a.records) {
			a.records = records
		}
		return a
	}
	return attempt{id: rand.Text(), records: records}
}

func sameRecord(a, b broker.Record) bool {
	return a.Topic == b.Topic && a.Outbox == b.Outbox && bytes.Equal(a.Key, b.Key) && bytes.Equal(a.Value, b.Value)
}
