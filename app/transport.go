package app

import (
	"context"
	"errors"
	"time"

	"tidings/internal/broker"
	"tidings/internal/wait"
)

// prepareTransport checks the broker and creates the topics, whenever it first answers. The API does
// not wait for that, since it needs only the database.
func (a *App) prepareTransport(ctx context.Context) error {
	for warned := false; ; warned = true {
		err := a.checkTransport(ctx)
		for _, topic := range a.Topics() {
			if err == nil {
				err = a.Transport.CreateTopic(ctx, topic, 0)
			}
		}
		if err == nil {
			err = a.resendLost(ctx)
		}
		if err == nil || errors.Is(err, errUnsafeTransport) {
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

// resendLost asks whether the broker has lost a topic, and if so has the relay send it again.
func (s *Stack) resendLost(ctx context.Context) error {
	remote, ok := s.Transport.(broker.Remote)
	if !ok {
		return nil
	}
	ids, err := remote.TopicIDs(ctx, s.Topics())
	if err != nil {
		return err
	}
	return s.Outbox.ResendLost(ctx, ids)
}

// watchTransport looks for lost topics. It logs no failure, since the relay reports every outage.
func (a *App) watchTransport(ctx context.Context) error {
	for wait.Pause(ctx, 2*time.Second) {
		asking, cancel := context.WithTimeout(ctx, 2*brokerTimeout)
		_ = a.resendLost(asking)
		cancel()
	}
	return nil
}
