package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"tidings/configs"
	"tidings/internal/store"
)

// OpenExisting is Open, but does not create the SQLite file. A command that is run in the wrong folder
// must not succeed on an empty database.
func OpenExisting(ctx context.Context, cfg configs.Config, logger *slog.Logger) (*Stack, error) {
	if err := requireDatabase(cfg); err != nil {
		return nil, err
	}
	return Open(ctx, cfg, logger)
}

func requireDatabase(cfg configs.Config) error {
	if cfg.MySQLDSN != "" {
		return nil
	}
	path := filepath.Join(cfg.DataDir, store.SQLiteFile)
	_, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no database at %s: give the server's --data-dir or settings, or make a new one with `tidings migrate`", path)
	}
	return err
}
