package outbox

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"tidings/internal/broker"
	"tidings/internal/store"
)

// catchUpFor is how long a topic that is allowed again may hold up the others at a time.
const catchUpFor = 250 * time.Millisecond

// longestRetry keeps one very slow refusal from leaving a topic blocked long after it is allowed again.
const longestRetry = time.Minute

// forwarder sends each record of the outbox for the first time. While a topic is blocked, its records
// stay in the outbox and the others go on. All sending is on the member's goroutine, so a topic's new
// records cannot overtake those that waited.
type forwarder struct {
	relay   *Relay
	member  *member
	retryAt time.Time
	// topicIDs holds the broker's latest answer, until rewindReplaced takes it.
	topicIDs atomic.Pointer[map[string]string]
}

func (f *forwarder) forward(ctx context.Context, batch []broker.Record) error {
	if p := f.member.progress(); len(p.blocked) > 0 {
		batch = slices.DeleteFunc(slices.Clone(batch), func(r broker.Record) bool { return p.isBlocked(r.Topic) })
	}
	blocked, err := f.relay.send(ctx, stamp(f.member.outboxID, batch))
	for topic, b := range blocked {
		f.member.logger.Error("a topic takes no records: its events wait in the outbox, and other topics go on", "topic", topic, "error", b.err)
		f.member.setProgress(f.member.progress().withBlocked(topic, b.first-1))
	}
	return err
}

// retryBlocked sends the waiting records of each topic that takes them again.
func (f *forwarder) retryBlocked(ctx context.Context) {
	blocked := f.member.progress().blocked
	if len(blocked) == 0 || time.Now().Before(f.retryAt) {
		return
	}
	start, moving := time.Now(), false
	for topic := range blocked {
		if f.catchUp(ctx, topic) {
			moving = true
		}
	}
	if !moving {
		// A refusal may be slow to come, and the other topics wait for it. So it gets about a tenth of the time.
		f.retryAt = time.Now().Add(max(f.relay.checkEvery, min(10*time.Since(start), longestRetry)))
	}
}

// catchUp reports whether the topic took all that it was sent.
func (f *forwarder) catchUp(ctx context.Context, topic string) bool {
	chunks := 1 // enough to learn that the topic is still blocked
	for start := time.Now(); time.Since(start) < catchUpFor; chunks = store.ChunksPerRead {
		p := f.member.progress()
		var waiting []store.Record
		err := f.relay.opts.Outbox.store.Read(ctx, func(tx *store.Tx) error {
			waiting = tx.RecordsOf(topic, p.blocked[topic], p.position, chunks)
			return nil
		})
		if err != nil {
			return false // The member reports an outage of the database.
		}
		if len(waiting) == 0 {
			f.member.logger.Info("a topic takes records again", "topic", topic)
			f.member.setProgress(p.withoutBlocked(topic))
			return true
		}
		records := make([]broker.Record, len(waiting))
		for i := range waiting {
			records[i] = recordOf(&waiting[i])
		}
		if err := f.relay.sendOrPark(ctx, stamp(f.member.outboxID, records)); err != nil {
			f.member.logger.Debug("a topic is still blocked", "topic", topic, "error", err)
			return false
		}
		f.member.setProgress(p.withBlocked(topic, records[len(records)-1].Offset))
	}
	return true
}
