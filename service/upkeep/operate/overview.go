package operate

import (
	"cmp"
	"context"
	"sync"
	"time"

	"tidings/internal/broker"
	"tidings/internal/store"
	"tidings/model"
)

// glanceTimeout keeps a hung broker from holding up what the database can tell.
const glanceTimeout = 2 * time.Second

// Overview is the state of the whole installation at one moment.
type Overview struct {
	Time      model.Time `json:"time"`
	Transport string     `json:"transport"`
	// BrokerError says why Topics is empty and Groups holds only the relay, if the broker is down.
	BrokerError model.Text     `json:"brokerError"`
	Topics      []broker.Topic `json:"topics"`
	Groups      []Group        `json:"groups"`
	Outbox      Outbox         `json:"outbox"`
	Queues      []Queue        `json:"queues"`
	// CountLimit is where each count in Queues stops.
	CountLimit int64 `json:"countLimit"`
	// FanoutRemaining is about how many recipients the fan-outs under way have left. FanoutCapped is true
	// if there are so many fan-outs that some are not counted.
	FanoutRemaining int64 `json:"fanoutRemaining"`
	FanoutCapped    bool  `json:"fanoutCapped"`
}

// Outbox says how far the outbox's reader is behind: the relay, or the inbox on the in-process queue.
type Outbox struct {
	// Accepted counts every event that the outbox has ever taken.
	Accepted int64      `json:"accepted"`
	Backlog  int64      `json:"backlog"`
	OldestAt model.Time `json:"oldestAt"`
}

// Overview fails only if the database does.
func (o *Operator) Overview(ctx context.Context) (Overview, error) {
	v := Overview{Time: model.Now(), Transport: o.opts.TransportName, Topics: []broker.Topic{}, CountLimit: store.CountLimit}
	var groups []Group
	var asking sync.WaitGroup
	asking.Go(func() {
		ctx, cancel := context.WithTimeout(ctx, glanceTimeout)
		defer cancel()
		topics, found, err := o.survey(ctx, everyGroup)
		if err != nil {
			v.BrokerError = model.Text(err.Error())
			return
		}
		v.Topics, groups = topics, found
	})
	var errs [4]error
	v.Groups, errs[0] = o.relay(ctx)
	v.Outbox, errs[1] = o.outbox(ctx)
	v.Queues, errs[2] = o.queues(ctx)
	v.FanoutRemaining, v.FanoutCapped, errs[3] = o.opts.Inbox.FanoutRemaining(ctx)
	asking.Wait()
	v.Groups = append(v.Groups, groups...)
	return v, cmp.Or(errs[:]...)
}

func (o *Operator) outbox(ctx context.Context) (out Outbox, err error) {
	var oldest time.Time
	if out.Backlog, oldest, err = o.opts.Outbox.Backlog(ctx, o.opts.OutboxReader); err != nil {
		return out, err
	}
	if out.Backlog > 0 {
		out.OldestAt = model.TimeOf(oldest)
	}
	err = o.opts.Store.Read(ctx, func(tx *store.Tx) error {
		out.Accepted = tx.Head().Position
		return nil
	})
	return out, err
}
