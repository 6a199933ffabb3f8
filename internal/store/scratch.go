package store

import (
	"context"
	"errors"
	"os"
)

// WithScratch calls use with an empty SQLite store in a temporary folder, and then removes it.
func WithScratch(ctx context.Context, use func(scratch *Store) error) error {
	dir, err := os.MkdirTemp("", "tidings-scratch-")
	if err != nil {
		return err
	}
	scratch, err := Open(ctx, Options{DataDir: dir})
	if err == nil {
		if _, err = scratch.Migrate(ctx); err == nil {
			err = use(scratch)
		}
		err = errors.Join(err, scratch.Close())
	}
	return errors.Join(err, os.RemoveAll(dir))
}
