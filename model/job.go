package model

// JobState is where a job stands.
type JobState int8

// The states of a job. A finished job is deleted.
const (
	JobReady     JobState = iota // It may run, in id order.
	JobRunning                   // Owner holds it until RunAt.
	JobRetrying                  // It failed, and is ready again at RunAt.
	JobDead                      // It is a dead letter, kept until an operator replays or drops it.
	JobScheduled                 // It is not due until RunAt. No count includes it, so any number can wait at no cost.
)

// Job is work that is slow, retried or large. It is written in the transaction that calls for it.
type Job struct {
	ID    ID
	Queue string
	// Key orders jobs: a queue runs those with the same key one at a time.
	Key string `gorm:"column:order_key"`
	// Origin says what caused the job, and is unique in its queue: while the job exists, enqueueing
	// it again adds nothing.
	Origin    string
	Payload   []byte
	State     JobState
	Attempts  int
	RunAt     Time
	Owner     string
	LastError string
	CreatedAt Time
}

// QueueError is the latest error of any job in a queue. It outlasts that job.
type QueueError struct {
	Queue   string
	Message string
	// FailedAt is zero for an error from before such times were kept.
	FailedAt Time
}
