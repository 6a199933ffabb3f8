package wiring

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"tidings/event"
	"tidings/internal/dedup"
	"tidings/internal/intake"
	"tidings/internal/jobs"
	"tidings/internal/listen"
	"tidings/internal/task"
	"tidings/internal/wait"
	"tidings/model"
	"tidings/service"
	"tidings/service/inbox"
)

// tasksAtOnce lets a small task pass a large one, and leaves most connections to the inbox.
const tasksAtOnce = 4

func (a *App) assembleWorker(runner *jobs.Runner) error {
	source := a.Transport
	if a.source != nil {
		source = a.source(source)
	}
	confirming := listen.Inbox{Group: inbox.Group, TopicSince: a.Types.DeclaredSince(), Renamed: a.Config.RenamedTopics()}
	if a.Relayed() {
		confirming.Confirm = a.confirmer.Confirm
	}
	registry := listen.New(listen.Options{
		Transport: source, Broker: a.brokerName(), Inbox: confirming, Store: a.Store, Jobs: runner, Metrics: a.Metrics, Logger: a.Logger,
		Dedup: dedup.New(a.Redis, a.Config.Prefix, a.Logger),
	})
	err := errors.Join(
		runner.Add(jobs.Queue{Name: task.FanoutQueue, Handle: a.Tasks.Run, Concurrency: tasksAtOnce}),
		runner.Add(jobs.Queue{Name: task.SweepQueue, Handle: a.Tasks.Run, Concurrency: tasksAtOnce}),
	)
	for _, listener := range a.Listeners() {
		if a.decorate != nil {
			a.decorate(&listener)
		}
		err = errors.Join(err, registry.Listen(listener))
	}

	trim := func(ctx context.Context) error { return a.Outbox.TrimConfirmed(ctx, a.otherTopics()) }
	if !a.Relayed() {
		readers := slices.Collect(maps.Keys(registry.Groups()))
		trim = func(ctx context.Context) error { return a.Outbox.Trim(ctx, readers) }
	}
	a.workers = append(a.workers, registry.Run, runner.Run,
		a.every(time.Minute, "trim the outbox", trim),
		a.every(time.Minute, "expire idempotency keys", a.Forum.ExpireIdempotencyKeys),
	)
	for _, c := range a.channels {
		err = errors.Join(err, a.addChannel(runner, c))
	}
	if a.Config.LookupURL != "" {
		err = errors.Join(err, a.addLookups(runner))
	}
	if a.Config.Retention > 0 {
		a.workers = append(a.workers, a.every(time.Minute, "expire notifications", a.Inbox.ExpireNotifications))
	}
	if a.Config.IntakeList != "" {
		err = errors.Join(err, a.addListIntake(runner))
	}
	return err
}

func (a *App) addListIntake(runner *jobs.Runner) error {
	accept := func(ctx context.Context, events []event.Event) error {
		_, err := a.Forum.Fire(ctx, service.Caller{Backend: true}, events)
		return err
	}
	reject := func(ctx context.Context, raw []byte, origin, reason string) error {
		job := model.Job{Origin: origin, Payload: raw}
		return runner.Park(ctx, intake.QueueName, []jobs.Failure{{Job: job, Err: jobs.Permanent(errors.New(reason))}})
	}
	list := intake.New(a.Redis, a.Config.IntakeList, accept, reject, a.Logger)
	a.intake = append(a.intake, list.Run)
	return runner.Add(list.Queue())
}

// every runs some housekeeping now and then. A round that fails is simply due again.
func (a *App) every(interval time.Duration, name string, housekeeping func(ctx context.Context) error) part {
	return func(ctx context.Context) error {
		for wait.Pause(ctx, interval) {
			if err := housekeeping(ctx); err != nil && ctx.Err() == nil {
				a.Logger.Warn("housekeeping failed", "housekeeping", name, "error", err)
			}
		}
		return nil
	}
}
