package wiring

import (
	"context"
	"errors"
	"slices"
	"time"

	"tidings/internal/broker"
	"tidings/internal/wait"
	"tidings/service/inbox"
)

const ownerCheckInterval = 10 * time.Second

// prepareTransport checks the broker and creates the topics, whenever it first answers. The API does
// not wait for that, since it needs only the database.
func (a *App) prepareTransport(ctx context.Context) error {
	for warned := false; ; warned = true {
		err := errors.Join(a.checkTransport(ctx), a.checkOwner(ctx))
		if err == nil {
			for _, topic := range a.Topics() { // One that cannot be created must not keep the rest waiting.
				err = errors.Join(err, a.Transport.CreateTopic(ctx, topic, 0))
			}
		}
		if err == nil || forbidsRunning(err) {
			return err
		}
		if !warned && ctx.Err() == nil {
			a.Logger.Warn("the topics cannot be created yet; events wait in the outbox", "error", err)
		}
		if !wait.Pause(ctx, time.Second) {
			return nil
		}
	}
}

// watchOwner stops the process once another database has taken the inbox group over.
func (a *App) watchOwner(ctx context.Context) error {
	for wait.Pause(ctx, ownerCheckInterval) {
		if err := a.checkOwner(ctx); forbidsRunning(err) {
			return err
		}
	}
	return nil
}

// forbidsRunning tells a broker that this process must not use from one that does not answer.
func forbidsRunning(err error) bool {
	return errors.Is(err, errUnsafeTransport) || errors.Is(err, broker.ErrOtherDatabase)
}

// checkOwner fails if the inbox group belongs to another database. The transport turns such a worker away
// by itself, but an api joins no group, and would relay its events into the other database's inboxes.
func (a *App) checkOwner(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, brokerTimeout)
	defer cancel()
	return a.Operator().CheckOwner(ctx, inbox.Group)
}

// brokerName tells one remote transport from another, and is empty for the in-process queue.
func (s *Stack) brokerName() string {
	if !s.Relayed() {
		return ""
	}
	return s.Config.Transport + ":" + s.Config.Prefix
}

// inboxTopics returns the topics that the inbox group reads.
func (s *Stack) inboxTopics() (topics []string) {
	for _, listener := range s.Listeners() {
		if listener.Group == inbox.Group {
			topics = append(topics, listener.Topics...)
		}
	}
	return topics
}

// otherTopics returns the topics that the inbox group does not read.
func (s *Stack) otherTopics() []string {
	read := s.inboxTopics()
	return slices.DeleteFunc(s.Topics(), func(topic string) bool { return slices.Contains(read, topic) })
}
