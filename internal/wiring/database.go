package wiring

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"tidings/configs"
	"tidings/internal/store"
)

var errNoDatabase = errors.New("there is no database")

// OpenExisting is Open, but does not create the SQLite file. A command that is run in the wrong folder
// must not succeed on an empty database.
func OpenExisting(ctx context.Context, cfg configs.Config, logger *slog.Logger, opts ...Option) (*Stack, error) {
	if err := requireDatabase(cfg); err != nil {
		return nil, err
	}
	return Open(ctx, cfg, logger, opts...)
}

// OpenNamed is Open, but creates the SQLite file only in a folder that a setting names.
func OpenNamed(ctx context.Context, cfg configs.Config, logger *slog.Logger, opts ...Option) (*Stack, error) {
	if err := requireDatabaseOrNamedDir(cfg); err != nil {
		return nil, err
	}
	return Open(ctx, cfg, logger, opts...)
}

// OpenBroker is OpenNamed for a caller that uses only the transport. Kafka and Redis can be reached
// from any folder: where there is no database, a temporary one lasts until the Stack is closed.
func OpenBroker(ctx context.Context, cfg configs.Config, logger *slog.Logger, opts ...Option) (*Stack, error) {
	stack, err := OpenNamed(ctx, cfg, logger, opts...)
	if !errors.Is(err, errNoDatabase) || cfg.Transport == configs.TransportMemory {
		return stack, err
	}
	if cfg.DataDir, err = os.MkdirTemp("", "tidings-"); err != nil {
		return nil, err
	}
	remove := func() error { return os.RemoveAll(cfg.DataDir) }
	if stack, err = Open(ctx, cfg, logger, opts...); err != nil {
		return nil, errors.Join(err, remove())
	}
	stack.closers = slices.Insert(stack.closers, 0, remove) // The first runs last.
	return stack, nil
}

func requireDatabaseOrNamedDir(cfg configs.Config) error {
	if cfg.NamesDataDir() {
		return nil
	}
	return requireDatabase(cfg)
}

func requireDatabase(cfg configs.Config) error {
	if cfg.MySQLDSN != "" {
		return nil
	}
	path := filepath.Join(cfg.DataDir, store.SQLiteFile)
	_, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w at %s: give the server's --data-dir or settings, or make a new one with `tidings migrate`", errNoDatabase, path)
	}
	return err
}

// HandleSuspension keeps Ctrl-Z from suspending the process while it holds the database. It changes how the
// whole process takes that signal, so only a command calls it.
func HandleSuspension() { store.HandleSuspension() }
