package operate

import (
	"context"

	"tidings/internal/jobs"
	"tidings/internal/slicesx"
	"tidings/model"
	"tidings/service/inbox"
)

// DeadLetter is a job that was given up. That of a channel also says whom it was for, and what it would say.
type DeadLetter struct {
	jobs.Letter
	*inbox.QueuedMessage
}

// DeadLetters returns a page of letters, as jobs.DeadLetters.List does.
func (o *Operator) DeadLetters(ctx context.Context, queue string, after model.ID, limit int) (page []DeadLetter, next model.ID, err error) {
	letters, next, err := o.Dead.List(ctx, queue, after, limit)
	if err != nil {
		return nil, 0, err
	}
	page, err = o.withMessages(ctx, letters)
	return page, next, err
}

// DeadLetter returns a letter with its payload.
func (o *Operator) DeadLetter(ctx context.Context, id model.ID) (DeadLetter, error) {
	letter, err := o.Dead.Get(ctx, id)
	if err != nil {
		return DeadLetter{}, err
	}
	described, err := o.withMessages(ctx, []jobs.Letter{letter})
	if err != nil {
		return DeadLetter{}, err
	}
	return described[0], nil
}

func (o *Operator) withMessages(ctx context.Context, letters []jobs.Letter) ([]DeadLetter, error) {
	queued := slicesx.Map(letters, func(l jobs.Letter) model.Job { return model.Job{Queue: l.Queue, Origin: l.Origin} })
	messages, err := o.opts.Inbox.QueuedMessages(ctx, queued)
	if err != nil {
		return nil, err
	}
	described := make([]DeadLetter, len(letters))
	for i := range letters {
		described[i] = DeadLetter{letters[i], messages[i]}
	}
	return described, nil
}
