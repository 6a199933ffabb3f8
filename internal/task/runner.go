package task

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"tidings/internal/store"
	"tidings/internal/userjson"
	"tidings/model"
)

// Paced is a Task that has something to do between its steps, outside their transactions.
type Paced interface {
	// AfterStep is called when a step has committed. It may wait, to keep to a rate.
	AfterStep(ctx context.Context) error
}

// Runner runs the jobs of FanoutQueue and SweepQueue.
type Runner struct {
	store        *store.Store
	constructors map[string]func() Task
}

// NewRunner returns a Runner that knows no tasks.
func NewRunner(s *store.Store) *Runner {
	return &Runner{store: s, constructors: map[string]func() Task{}}
}

// Register adds kinds of task. Each function returns an empty one, for the stored fields to be read
// into. Call it before the first Run.
func (r *Runner) Register(constructors ...func() Task) {
	for _, newTask := range constructors {
		r.constructors[newTask().Spec().Name] = newTask
	}
}

// Names lists the registered tasks.
func (r *Runner) Names() []string { return slices.Sorted(maps.Keys(r.constructors)) }

// Decode reads the payload of a task's job.
func (r *Runner) Decode(encoded []byte) (Task, error) {
	var p payload
	if err := json.Unmarshal(encoded, &p); err != nil {
		return nil, fmt.Errorf("read the task: %w", err)
	}
	newTask := r.constructors[p.Task]
	if newTask == nil {
		return nil, fmt.Errorf("the task %q is unknown: use one of %v", p.Task, r.Names())
	}
	t := newTask()
	// An unknown field is refused, or a task that is not understood could pass for done.
	return t, userjson.Decode("task", p.Progress, t)
}

// Run runs a task to its end, in one transaction for each step.
func (r *Runner) Run(ctx context.Context, job model.Job) error {
	t, err := r.Decode(job.Payload)
	if err != nil {
		return err
	}
	transact := r.store.Write
	switch t.Spec().Kind {
	case ChangesForum:
		transact = r.store.Act
	case SweepsInboxes:
		err = r.store.AwaitDeliveries(ctx)
	case FillsInboxes, TouchesInboxes:
	}

	for done := false; !done && err == nil; {
		var progress []byte
		err = transact(ctx, func(tx *store.Tx) (err error) {
			// Each try starts from what is saved, since the transaction may be run again.
			if t, err = r.Decode(job.Payload); err != nil {
				return err
			}
			done, err = t.Step(tx)
			if !done {
				progress = Encode(t)
				tx.SaveProgress(job.ID, progress)
			}
			return err
		})
		if paced, ok := t.(Paced); ok && err == nil {
			err = paced.AfterStep(ctx)
		}
		job.Payload = progress
	}
	return err
}
