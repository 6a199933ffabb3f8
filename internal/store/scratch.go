package store

import (
	"context"
	"errors"
	"os"
	"slices"
)

// WithScratch calls use with a SQLite store in a temporary folder, and then removes it. That store has
// this one's counters and type numbers, and is otherwise empty.
func (s *Store) WithScratch(ctx context.Context, use func(scratch *Store) error) error {
	dir, err := os.MkdirTemp("", "tidings-scratch-")
	if err != nil {
		return err
	}
	scratch, err := Open(ctx, Options{DataDir: dir})
	if err == nil {
		err = s.prepareScratch(ctx, scratch)
		if err == nil {
			err = use(scratch)
		}
		err = errors.Join(err, scratch.Close())
	}
	return errors.Join(err, os.RemoveAll(dir))
}

func (s *Store) prepareScratch(ctx context.Context, scratch *Store) error {
	if _, err := scratch.Migrate(ctx); err != nil {
		return err
	}
	return s.View(ctx, func(from *Tx) error {
		return scratch.Act(ctx, func(tx *Tx) error {
			*tx.Head() = *from.Head()
			builtIn := tx.NotificationTypes()
			for _, t := range from.NotificationTypes() {
				if !slices.Contains(builtIn, t) {
					tx.AddNotificationType(t)
				}
			}
			return nil
		})
	})
}

// Borrow adds the rows that a Tx of another store has read, except where this store has its own. A
// scratch store can thus stand in for a real one, without a copy of the whole.
func (tx *Tx) Borrow(from *Tx) {
	borrow(&tx.Inboxes, &from.Inboxes)
	borrow(&tx.Notifications, &from.Notifications)
	borrow(&tx.Deliveries, &from.Deliveries)
	borrow(&tx.Mutes, &from.Mutes)
	borrow(&tx.Blocks, &from.Blocks)
	borrow(&tx.PushSubscriptions, &from.PushSubscriptions)
	borrow(&tx.Users, &from.Users)
	borrow(&tx.Posts, &from.Posts)
	borrow(&tx.Comments, &from.Comments)
	borrow(&tx.Reports, &from.Reports)
	borrow(&tx.Likes, &from.Likes)
	borrow(&tx.Follows, &from.Follows)
	borrow(&tx.Subscriptions, &from.Subscriptions)
	borrow(&tx.Announcements, &from.Announcements)
	borrow(&tx.Tombstones, &from.Tombstones)
}

func borrow[K comparable, R Row[K]](to, from *Table[K, R]) {
	for key := range from.entries {
		to.Preload(key)
	}
	for _, e := range from.order {
		if e.row != nil {
			to.Ensure(*e.row)
		}
	}
}
