package operate

import (
	"cmp"
	"context"
	"maps"
	"slices"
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
	// FanoutRemaining is the most recipients that the fan-outs under way have left.
	FanoutRemaining int64 `json:"fanoutRemaining"`
}

// Outbox says how far the outbox's reader is behind: the relay, or the inbox on the in-process queue.
type Outbox struct {
	// Accepted counts every event that the outbox has ever taken.
	Accepted int64      `json:"accepted"`
	Backlog  int64      `json:"backlog"`
	OldestAt model.Time `json:"oldestAt"`
}

// Queue counts a queue's jobs by state.
type Queue struct {
	Name     string `json:"name"`
	Waiting  int64  `json:"waiting"`
	Running  int64  `json:"running"`
	Retrying int64  `json:"retrying"`
	Dead     int64  `json:"dead"`
	// OldestAt is when the oldest job that is not dead was queued.
	OldestAt model.Time `json:"oldestAt"`
	// LastError is that of the newest job that is retrying or dead.
	LastError model.Text `json:"lastError"`
}

// Overview fails only if the database does.
func (o *Operator) Overview(ctx context.Context) (Overview, error) {
	v := Overview{Time: model.Now(), Transport: o.opts.TransportName, Topics: []broker.Topic{}}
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
	v.FanoutRemaining, errs[3] = o.opts.Inbox.FanoutRemaining(ctx)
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

// queues returns, by name, the known queues and any other that holds a job.
func (o *Operator) queues(ctx context.Context) ([]Queue, error) {
	counts := map[string][]store.JobCount{}
	for _, name := range o.opts.Queues {
		counts[name] = nil
	}
	queues := []Queue{}
	err := o.opts.Store.View(ctx, func(tx *store.Tx) error {
		for _, count := range tx.CountJobs() {
			counts[count.Queue] = append(counts[count.Queue], count)
		}
		for _, name := range slices.Sorted(maps.Keys(counts)) {
			queues = append(queues, queueOf(tx, name, counts[name]))
		}
		return nil
	})
	return queues, err
}

func queueOf(tx *store.Tx, name string, counts []store.JobCount) Queue {
	q := Queue{Name: name}
	var oldest, failed model.ID
	for _, count := range counts {
		switch count.State {
		case model.JobReady:
			q.Waiting = count.Total
		case model.JobRunning:
			q.Running = count.Total
		case model.JobRetrying:
			q.Retrying, failed = count.Total, max(failed, count.LastID)
		case model.JobDead:
			q.Dead, failed = count.Total, max(failed, count.LastID)
			continue
		}
		oldest = min(cmp.Or(oldest, count.FirstID), count.FirstID)
	}
	if len(counts) == 0 {
		return q
	}
	for _, job := range tx.Jobs([]model.ID{oldest, failed}) {
		if job.ID == oldest {
			q.OldestAt = job.CreatedAt
		}
		if job.ID == failed {
			q.LastError = model.Text(job.LastError)
		}
	}
	return q
}
