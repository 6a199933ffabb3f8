package outbox

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"tidings/internal/broker"
	"tidings/internal/outage"
	"tidings/internal/store"
	"tidings/internal/wait"
)

// brokerTimeout keeps a hung connection from ending the search for lost events.
const brokerTimeout = 10 * time.Second

type partition struct {
	topic string
	id    int
}

// resendLost sends again the events that did not reach the inbox, whatever became of them. Each round:
//
//  1. Notes how far the relay has sent, and then where each partition ends.
//  2. Waits until the inbox group has passed those ends. It need never catch up with newer records.
//     A topic that it has stopped reading is left for a later round.
//  3. Gives the workers time to write their confirmations.
//  4. Sends what is still unconfirmed up to the noted position, since the group will never meet it.
func (r *Relay) resendLost(ctx context.Context, outboxID string) {
	outageLog := outage.New(r.opts.Outbox.logger, "looking for lost events")
	var checked progress
	for wait.Pause(ctx, r.checkEvery) {
		var err error
		checked, err = r.resendRound(ctx, outboxID, checked)
		outageLog.ReportContext(ctx, err)
	}
}

// resendRound takes and returns how far nothing is missing but on blocked or stalled topics. Those hold the mark
// back, and each round would otherwise read the whole outbox from there.
func (r *Relay) resendRound(ctx context.Context, outboxID string, checked progress) (progress, error) {
	var sent progress
	var mark int64
	err := r.opts.Outbox.store.Read(ctx, func(tx *store.Tx) error {
		sent, mark = progressOf(tx.Cursor(RelayGroup)), tx.Confirmations().Mark()
		return nil
	})
	upToDate := sent.position <= mark || sent.position <= checked.position && maps.Equal(checked.blocked, sent.blocked)
	if err != nil || upToDate {
		return checked, err
	}
	stalled, err := r.awaitInbox(ctx)
	if err != nil {
		return checked, err
	}
	if !wait.Pause(ctx, r.confirmWithin) {
		return checked, ctx.Err()
	}

	for _, topic := range stalled {
		sent = sent.withBlocked(topic, 0)
	}
	if !maps.Equal(checked.blocked, sent.blocked) {
		checked = progress{}
	}
	found, err := r.resendMissing(ctx, outboxID, checked.position, sent)
	if err == nil && !found {
		checked = sent
	}
	if err == nil && len(stalled) > 0 {
		err = fmt.Errorf("the inbox is not reading the topics %v: check that a worker runs, and that all processes declare the same types", stalled)
	}
	return checked, err
}

// awaitInbox returns once the inbox group has passed every record that the broker holds now, or has stopped
// short on some topics, which it names.
func (r *Relay) awaitInbox(ctx context.Context) (stalled []string, err error) {
	ends, offsets := map[partition]int64{}, map[partition]int64{}
	movedAt := time.Now()
	for {
		lags, err := r.inboxLag(ctx)
		if err != nil {
			return nil, err
		}
		behind := map[string]bool{}
		for _, lag := range lags {
			p := partition{lag.Topic, lag.Partition}
			if end, noted := ends[p]; !noted || lag.End < end { // A partition that loses records gets shorter.
				ends[p] = lag.End
			}
			if lag.Behind == 0 || lag.Offset >= ends[p] {
				continue
			}
			behind[lag.Topic] = true
			if lag.Offset != offsets[p] {
				offsets[p], movedAt = lag.Offset, time.Now()
			}
		}
		if len(behind) == 0 || time.Since(movedAt) > r.stalledAfter {
			return slices.Sorted(maps.Keys(behind)), nil
		}
		if !wait.Pause(ctx, r.checkEvery) {
			return nil, ctx.Err()
		}
	}
}

func (r *Relay) inboxLag(ctx context.Context) ([]broker.Lag, error) {
	ctx, cancel := context.WithTimeout(ctx, brokerTimeout)
	defer cancel()
	return broker.LagOnAvailable(ctx, r.opts.Remote, r.opts.InboxGroup, r.opts.InboxTopics)
}

// resendMissing sends the unconfirmed events after a position and within what was sent, and reports
// whether there were any.
func (r *Relay) resendMissing(ctx context.Context, outboxID string, after int64, sent progress) (found bool, err error) {
	var blockedErr error
	resent := 0
	defer func() {
		if resent > 0 {
			r.opts.Outbox.logger.Error("events did not reach the inbox, and were sent again: the broker lost them, or a worker ended before it confirmed them", "count", resent)
		}
	}()
	for after < sent.position {
		var missing []broker.Record
		missing, after, err = r.readMissing(ctx, after, sent)
		if err != nil {
			return found, err
		}
		found = found || len(missing) > 0

		// The relay's own confirmations may have been lost in a crash. The broker did take these.
		var forInbox []broker.Record
		for topic, records := range byTopic(stamp(outboxID, missing)) {
			if slices.Contains(r.opts.InboxTopics, topic) {
				forInbox = append(forInbox, records...)
			} else {
				r.opts.Confirmer.Confirm(records)
			}
		}
		blocked, err := r.send(ctx, forInbox)
		if err != nil {
			return found, err
		}
		forInbox = slices.DeleteFunc(forInbox, func(record broker.Record) bool { return blocked[record.Topic].err != nil })
		resent += len(forInbox)
		r.opts.Metrics.Resent.Add(float64(len(forInbox)))
		for _, b := range blocked {
			blockedErr = b.err
		}
	}
	return found, blockedErr
}

// readMissing returns some of the unconfirmed records after a position, and how far it has looked.
func (r *Relay) readMissing(ctx context.Context, after int64, sent progress) (missing []broker.Record, through int64, err error) {
	through = sent.position
	err = r.opts.Outbox.store.View(ctx, func(tx *store.Tx) error {
		confirmed := tx.Confirmations()
		first := confirmed.NextMissing(after)
		if first > sent.position {
			return nil
		}
		records, more := tx.RecordsAfter(first - 1)
		if more {
			through = records[len(records)-1].Position
		}
		for i := range records {
			record := &records[i]
			if sent.covers(record.Topic, record.Position) && !confirmed.Has(record.Position) {
				missing = append(missing, recordOf(record))
			}
		}
		return nil
	})
	return missing, through, err
}
