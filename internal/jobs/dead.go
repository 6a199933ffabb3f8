package jobs

import (
	"context"
	"fmt"

	"tidings/internal/store"
	"tidings/model"
)

// MaxPage is the most dead letters in one page.
const MaxPage = 500

// maxPayload is the most bytes that a letter keeps. It is more than any valid event has, so a letter that
// was cut cannot pass for one when it is replayed.
const maxPayload = 256 << 10

// cutPayload makes a letter small enough for any database to store, and says so in its reason.
func cutPayload(letter *model.Job) {
	if size := len(letter.Payload); size > maxPayload {
		letter.Payload = letter.Payload[:maxPayload]
		letter.LastError += fmt.Sprintf(" (only the first %d of its %d bytes are kept)", maxPayload, size)
	}
}

// Letter is a job that was given up.
type Letter struct {
	ID        model.ID   `json:"id"`
	Queue     string     `json:"queue"`
	Key       string     `json:"key"`
	Origin    string     `json:"origin"`
	Reason    string     `json:"reason"`
	Attempts  int        `json:"attempts"`
	CreatedAt model.Time `json:"createdAt"`
	// Payload is the raw bytes, which need not be text. A list leaves it out.
	Payload []byte `json:"payload,omitempty"`
}

func letterOf(job model.Job) Letter {
	return Letter{
		ID: job.ID, Queue: job.Queue, Key: job.Key, Origin: job.Origin, Reason: job.LastError,
		Attempts: job.Attempts, CreatedAt: job.CreatedAt, Payload: job.Payload,
	}
}

// DeadLetters is the operator's view of the dead letters. It needs no Runner in this process. An id
// that is not a dead letter's gives an error of the kind model.NotFound.
type DeadLetters struct{ store *store.Store }

// NewDeadLetters returns the store's dead letters.
func NewDeadLetters(s *store.Store) *DeadLetters { return &DeadLetters{store: s} }

// List returns a page of the letters that follow an id, oldest first, and the id to pass for the
// next page, or zero after the last. An empty queue means all, and a limit out of range MaxPage.
func (d *DeadLetters) List(ctx context.Context, queue string, after model.ID, limit int) (letters []Letter, next model.ID, err error) {
	if limit < 1 || limit > MaxPage {
		limit = MaxPage
	}
	letters = []Letter{}
	err = d.store.Read(ctx, func(tx *store.Tx) error {
		jobs := tx.DeadJobs(queue, after, limit+1)
		if len(jobs) > limit {
			jobs, next = jobs[:limit], jobs[limit-1].ID
		}
		for _, job := range jobs {
			letters = append(letters, letterOf(job))
		}
		return nil
	})
	return letters, next, err
}

// Get returns a letter with its payload.
func (d *DeadLetters) Get(ctx context.Context, id model.ID) (letter Letter, err error) {
	err = d.store.Read(ctx, func(tx *store.Tx) error {
		job := tx.Job(id)
		if job == nil || job.State != model.JobDead {
			return model.Errorf(model.NotFound, "dead_letter_not_found", "there is no dead letter %d", id)
		}
		letter = letterOf(*job)
		return nil
	})
	return letter, err
}

// Replay puts a letter back in its queue, with all its attempts.
func (d *DeadLetters) Replay(ctx context.Context, id model.ID) error {
	return d.one(ctx, id, (*store.Tx).ReplayDead)
}

// Drop deletes a letter.
func (d *DeadLetters) Drop(ctx context.Context, id model.ID) error { return d.one(ctx, id, drop) }

// ReplayAll replays a queue's letters, or every queue's if it is empty, and counts them. One that
// dies again meanwhile is not replayed twice.
func (d *DeadLetters) ReplayAll(ctx context.Context, queue string) (int, error) {
	return d.all(ctx, queue, (*store.Tx).ReplayDead)
}

// DropAll deletes a queue's letters, or every queue's if it is empty, and counts them.
func (d *DeadLetters) DropAll(ctx context.Context, queue string) (int, error) {
	return d.all(ctx, queue, drop)
}

type change func(tx *store.Tx, queue string, ids []model.ID)

func drop(tx *store.Tx, _ string, ids []model.ID) { tx.DropDead(ids) }

func (d *DeadLetters) one(ctx context.Context, id model.ID, apply change) error {
	letter, err := d.Get(ctx, id)
	if err != nil {
		return err
	}
	return d.write(ctx, []Letter{letter}, apply)
}

func (d *DeadLetters) all(ctx context.Context, queue string, apply change) (count int, err error) {
	for after := model.ID(0); ; {
		var letters []Letter
		if letters, after, err = d.List(ctx, queue, after, MaxPage); err != nil {
			return count, err
		}
		if err := d.write(ctx, letters, apply); err != nil {
			return count, err
		}
		if count += len(letters); after == 0 {
			return count, nil
		}
	}
}

func (d *DeadLetters) write(ctx context.Context, letters []Letter, apply change) error {
	byQueue := map[string][]model.ID{}
	for _, letter := range letters {
		byQueue[letter.Queue] = append(byQueue[letter.Queue], letter.ID)
	}
	return d.store.Write(ctx, func(tx *store.Tx) error {
		for queue, ids := range byQueue {
			apply(tx, queue, ids)
		}
		return nil
	})
}
