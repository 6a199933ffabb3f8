package consumer_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"golang.org/x/sync/errgroup"

	"tidings/consumer"
	"tidings/event"
	"tidings/internal/jobs"
	"tidings/internal/metrics"
	"tidings/internal/store"
	"tidings/internal/wake"
	"tidings/producer"
)

// A listener hears of a like, on SQLite and the in-process transport. In the service, package app
// does all of this but the call of Listen.
func Example() {
	if err := hearOfALike(); err != nil {
		fmt.Println(err)
	}
	// Output: user 112 liked post 237
}

func hearOfALike() error {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	dir, err := os.MkdirTemp("", "tidings")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	logger, instruments := slog.Default(), metrics.New()
	bus := wake.New(nil, "", logger)
	db, err := store.Open(ctx, store.Options{DataDir: dir, Notify: bus.Notify})
	if err != nil {
		return err
	}
	defer db.Close()
	if _, err := db.Migrate(ctx); err != nil {
		return err
	}
	runner := jobs.New(db, bus, instruments, logger)
	listeners := consumer.New(consumer.Options{
		Transport: producer.NewOutbox(db, bus, logger), Store: db, Jobs: runner, Metrics: instruments, Logger: logger,
	})

	listening := listeners.Listen(consumer.Listener{
		Group: "karma", Topics: []string{event.Like}, Concurrency: 16,
		Handle: func(_ context.Context, e event.Event) error {
			fmt.Printf("user %d liked post %d\n", e.UserID, e.EntityID)
			stop()
			return nil
		},
	})
	firing := db.Act(ctx, func(tx *store.Tx) error {
		return producer.Fire(tx, &event.Event{Topic: event.Like, UserID: 112, EntityType: event.EntityPost, EntityID: 237, EntityUserID: 111})
	})
	if err := errors.Join(listening, firing); err != nil {
		return err
	}

	var both errgroup.Group
	both.Go(func() error { return listeners.Run(ctx) })
	both.Go(func() error { return runner.Run(ctx) })
	return both.Wait()
}
