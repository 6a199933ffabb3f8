package store

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
)

//go:embed migrations
var migrations embed.FS

// Migrate brings the schema up to date and returns its version. Any number of processes may call it
// at once. It refuses a schema newer than this binary knows, which it could only damage.
func (s *Store) Migrate(ctx context.Context) (version int64, err error) {
	files, err := fs.Sub(migrations, "migrations/"+s.dialect.name())
	if err != nil {
		return 0, err
	}
	dialect := map[string]goose.Dialect{"mysql": goose.DialectMySQL, "sqlite": goose.DialectSQLite3}[s.dialect.name()]
	err = s.dialect.migrating(ctx, s, func(db *sql.DB) error {
		provider, err := goose.NewProvider(dialect, db, files, goose.WithDisableGlobalRegistry(true))
		if err != nil {
			return err
		}
		stored, known, err := provider.GetVersions(ctx)
		if err != nil {
			return err
		}
		if stored > known {
			return fmt.Errorf("the database's schema is version %d, and this binary knows only up to %d: run a newer Tidings", stored, known)
		}
		version = known
		_, err = provider.Up(ctx)
		return err
	})
	if err != nil {
		return 0, fmt.Errorf("migrate: %w", err)
	}
	return version, nil
}
