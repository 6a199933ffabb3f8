package service

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"

	"tidings/internal/store"
	"tidings/internal/userjson"
	"tidings/model"
)

// The queues whose jobs RunTask runs. They are apart so that a long send delays no removal.
const (
	FanoutQueue = "fanout"
	SweepQueue  = "sweep"
)

// chunk is how many rows one step of a task takes. A step holds its locks for some tens of
// milliseconds, which is the longest that it can delay a request.
const chunk = 500

// task is work that grows with a crowd or a history. Its exported fields are its progress, saved
// as JSON with each step, so after a crash it goes on where it was. Any step may run twice.
type task interface {
	spec() spec
	// step does the next chunk, and reports whether that was the last.
	step(s *Service, tx *store.Tx) (done bool, err error)
}

type spec struct {
	// name is stored with the task.
	name string
	// scope says which locks its steps need.
	scope scope
	// origin, if set, keeps the task from being queued twice.
	origin string
}

type scope int8

const (
	changesActions scope = iota // It runs under the head's lock.
	prunesInboxes               // It starts once the deliveries under way have ended.
	fillsInboxes                // It is a delivery, and keeps to the fan-out rate.
	touchesInboxes              // It adds and removes nothing, so it need wait for nobody.
)

func blankTasks() []task {
	return []task{&fanOut{}, &recheck{}, &reword{}, &muteSweep{}, &eraseNotices{}, &eraseActions{}, &purgePost{}, &purgeLikes{}, &copyAudience{}, &expire{}}
}

type envelope struct {
	Task     string          `json:"task"`
	Progress json.RawMessage `json:"progress"`
}

func encodeTask(t task) []byte {
	// Tasks hold only numbers and strings, which always encode.
	progress, _ := json.Marshal(t)
	payload, _ := json.Marshal(envelope{Task: t.spec().name, Progress: progress})
	return payload
}

func decodeTask(payload []byte) (task, error) {
	var e envelope
	if err := json.Unmarshal(payload, &e); err != nil {
		return nil, fmt.Errorf("read the task: %w", err)
	}
	for _, t := range blankTasks() {
		if t.spec().name == e.Task {
			// An unknown field is refused, or a task that is not understood could pass for done.
			return t, userjson.Decode("task", e.Progress, t)
		}
	}
	return nil, fmt.Errorf("the task %q is unknown", e.Task)
}

func enqueue(tx *store.Tx, t task) {
	spec, queue := t.spec(), SweepQueue
	if spec.scope == fillsInboxes {
		queue = FanoutQueue
	}
	if spec.origin == "" {
		spec.origin = spec.name + "/" + rand.Text()
	}
	tx.Enqueue(model.Job{Queue: queue, Key: spec.origin, Origin: spec.origin, Payload: encodeTask(t)})
}

// begin takes a task's first step in a request's transaction, and queues the rest. That is all of it
// for nearly every request, whose effect is thus whole when it returns.
func (s *Service) begin(tx *store.Tx, t task) error {
	done, err := t.step(s, tx)
	if !done {
		enqueue(tx, t)
	}
	return err
}

// RunTask runs a job of FanoutQueue or SweepQueue to its end, one transaction a step.
func (s *Service) RunTask(ctx context.Context, job model.Job) error {
	t, err := decodeTask(job.Payload)
	if err != nil {
		return err
	}
	scope, transact := t.spec().scope, s.store.Write
	switch scope {
	case changesActions:
		transact = s.store.Act
	case prunesInboxes:
		err = s.store.AwaitDeliveries(ctx)
	case fillsInboxes, touchesInboxes:
	}

	for done := false; !done && err == nil; {
		var progress []byte
		err = transact(ctx, func(tx *store.Tx) (err error) {
			// Each try starts from what is saved, since the transaction may be run again.
			if t, err = decodeTask(job.Payload); err != nil {
				return err
			}
			if done, err = t.step(s, tx); !done {
				progress = encodeTask(t)
				tx.SaveProgress(job.ID, progress)
			}
			return err
		})
		if f, ok := t.(*fanOut); ok && err == nil {
			s.opts.Metrics.FanoutReached.Add(float64(f.reached))
			err = s.fanout.WaitN(ctx, f.reached)
		}
		job.Payload = progress
	}
	return err
}
