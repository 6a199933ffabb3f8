// Package task runs work that grows with the data, such as notifying a million followers or erasing a
// user. A task is a job that takes many short transactions, and saves its progress with each.
//
// Each package registers its own tasks with the Runner, which knows none of them by name.
package task

import (
	"crypto/rand"
	"encoding/json"

	"tidings/internal/store"
	"tidings/model"
)

// The queues of tasks. They are apart so that a long fan-out delays no removal.
const (
	FanoutQueue = "fanout"
	SweepQueue  = "sweep"
)

// RowsPerStep is how many rows one step takes. A step holds its locks for some tens of milliseconds,
// which is the longest that it can delay a request.
const RowsPerStep = 500

// Request asks for a task. Its exported fields are stored as JSON, so their names must never change.
// A package can thus ask for a task of another package that it does not import.
type Request interface {
	Spec() Spec
}

// Task is a Request that can be run. Its exported fields also hold its progress, so after a crash it
// goes on where it was. Any step may run twice.
type Task interface {
	Request
	// Step does the next part of the work, and reports whether that was the last.
	Step(tx *store.Tx) (done bool, err error)
}

// Spec says how a task is stored and run.
type Spec struct {
	// Name is stored with the task, and finds its code.
	Name string
	Kind Kind
	// Origin, if set, keeps the task from being queued twice.
	Origin string
}

// Kind says which locks a task needs, and which queue it goes to.
type Kind int8

// The kinds of task.
const (
	ChangesForum   Kind = iota // Each step holds the lock that actions take.
	SweepsInboxes              // It starts once the deliveries under way have ended, so it sees their items.
	FillsInboxes               // It is a fan-out.
	TouchesInboxes             // It adds and removes nothing, so it waits for nobody.
)

type payload struct {
	Task     string          `json:"task"`
	Progress json.RawMessage `json:"progress"`
}

// Encode returns the payload of a task's job.
func Encode(r Request) []byte {
	// Tasks hold only numbers and strings, which always encode.
	progress, _ := json.Marshal(r)
	encoded, _ := json.Marshal(payload{Task: r.Spec().Name, Progress: progress})
	return encoded
}

// Enqueue has a task run once the transaction has committed.
func Enqueue(tx *store.Tx, r Request) {
	spec, queue := r.Spec(), SweepQueue
	if spec.Kind == FillsInboxes {
		queue = FanoutQueue
	}
	if spec.Origin == "" {
		spec.Origin = spec.Name + "/" + rand.Text()
	}
	tx.Enqueue(model.Job{Queue: queue, Key: spec.Origin, Origin: spec.Origin, Payload: Encode(r)})
}

// Start takes a task's first step in a request's transaction, and queues the rest. For nearly every
// request that is all of the work, whose effect is then complete when the request returns.
func Start(tx *store.Tx, t Task) error {
	done, err := t.Step(tx)
	if !done {
		Enqueue(tx, t)
	}
	return err
}
