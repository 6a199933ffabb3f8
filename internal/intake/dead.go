package intake

import (
	"context"
	"fmt"
	"time"

	"tidings/event"
	"tidings/internal/jobs"
	"tidings/model"
)

// QueueName names the queue of the records that were rejected.
const QueueName = "intake"

// originFormat holds the time and the id that a record was given, so that a replay gives it the same.
const originFormat = "intake/%d/%s"

func originOf(id string, at time.Time) string { return fmt.Sprintf(originFormat, at.UnixMicro(), id) }

// Queue returns the queue that reads a rejected record again when it is replayed.
func (in *Intake) Queue() jobs.Queue { return jobs.Queue{Name: QueueName, Handle: in.replay} }

func (in *Intake) replay(ctx context.Context, job model.Job) error {
	var id string
	var micros int64
	if _, err := fmt.Sscanf(job.Origin, originFormat, &micros, &id); err != nil {
		return jobs.Permanent(fmt.Errorf("the origin %q is not a list record's: %w", job.Origin, err))
	}
	e, err := parse(job.Payload, id, time.UnixMicro(micros).UTC())
	if err != nil {
		return jobs.Permanent(err)
	}
	return in.accept(ctx, []event.Event{e})
}
