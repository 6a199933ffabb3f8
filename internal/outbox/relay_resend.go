package outbox

import (
	"context"
	"maps"
	"slices"
	"time"

	"tidings/internal/broker"
	"tidings/internal/outage"
	"tidings/internal/store"
	"tidings/internal/wait"
)

// lagTimeout keeps a hung connection from ending the search for lost events.
const lagTimeout = 10 * time.Second

type partition struct {
	topic string
	id    int
}

// resendLost sends again the events that did not reach the inbox, whatever became of them. Each round:
//
//  1. Notes how far the relay has sent, and then where each partition ends.
//  2. Waits until the inbox group has passed those ends. It need never catch up with newer records.
//  3. Gives the workers time to write their confirmations.
//  4. Sends what is still unconfirmed up to the noted position, since the group will never meet it.
func (r *Relay) resendLost(ctx context.Context) {
	outageLog := outage.New(r.opts.Outbox.logger, "looking for lost events")
	var checked progress
	for wait.Pause(ctx, r.checkEvery) {
		var err error
		checked, err = r.resendRound(ctx, checked)
		outageLog.ReportContext(ctx, err)
	}
}

// resendRound takes and returns how far nothing is missing but on blocked topics. Those hold the mark
// back, and each round would otherwise read the whole outbox from there.
func (r *Relay) resendRound(ctx context.Context, checked progress) (progress, error) {
	var sent progress
	var mark int64
	err := r.opts.Outbox.store.Read(ctx, func(tx *store.Tx) error {
		sent, mark = progressOf(tx.Cursor(RelayGroup)), tx.Confirmations().Mark()
		return nil
	})
	if !maps.Equal(checked.blocked, sent.blocked) {
		checked = progress{}
	}
	if err != nil || sent.position <= max(mark, checked.position) {
		return checked, err
	}
	if err := r.awaitInbox(ctx); err != nil {
		return checked, err
	}
	if !wait.Pause(ctx, r.confirmWithin) {
		return checked, ctx.Err()
	}
	found, err := r.resendMissing(ctx, checked.position, sent)
	if err != nil || found {
		return checked, err
	}
	return sent, nil
}

// awaitInbox returns once the inbox group has passed every record that the broker holds now.
func (r *Relay) awaitInbox(ctx context.Context) error {
	ends := map[partition]int64{}
	for {
		lags, err := r.inboxLag(ctx)
		if err != nil {
			return err
		}
		passed := true
		for _, lag := range lags {
			p := partition{lag.Topic, lag.Partition}
			if end, noted := ends[p]; !noted || lag.End < end { // A partition that loses records gets shorter.
				ends[p] = lag.End
			}
			if lag.Behind > 0 && lag.Offset < ends[p] {
				passed = false
			}
		}
		if passed {
			return nil
		}
		if !wait.Pause(ctx, r.checkEvery) {
			return ctx.Err()
		}
	}
}

func (r *Relay) inboxLag(ctx context.Context) ([]broker.Lag, error) {
	ctx, cancel := context.WithTimeout(ctx, lagTimeout)
	defer cancel()
	return r.opts.Remote.Lag(ctx, r.opts.InboxGroup, r.opts.InboxTopics)
}

// resendMissing sends the unconfirmed events after a position and within what was sent, and reports
// whether there were any.
func (r *Relay) resendMissing(ctx context.Context, after int64, sent progress) (found bool, err error) {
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
		for topic, records := range byTopic(r.stamp(missing)) {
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
