package wiring

import (
	"context"
	"errors"
	"fmt"
	"os"

	"tidings/configs"
	"tidings/internal/broker"
	"tidings/internal/listen"
	"tidings/internal/outbox"
	"tidings/internal/store"
	"tidings/model"
	"tidings/service/inbox"
)

// Backup copies the SQLite database to a new file. Unlike Open it neither creates nor migrates one, so
// a wrong folder is an error, and a copy made before an upgrade suits the older binary.
func Backup(ctx context.Context, cfg configs.Config, path string) error {
	if cfg.MySQLDSN != "" {
		return model.Errorf(model.Invalid, "not_sqlite", "backup copies a SQLite database: for MySQL, use mysqldump --single-transaction")
	}
	if err := requireDatabase(cfg); err != nil {
		return err
	}
	s, err := store.Open(ctx, store.Options{DataDir: cfg.DataDir})
	if err != nil {
		return err
	}
	return errors.Join(CreateWhole(path, func(file *os.File) error { return s.Backup(ctx, file.Name()) }), s.Close())
}

// Restored readies a database that was just restored from a backup, while no server runs.
//
// A broker still holds the events of actions that the database has lost, and the inbox's offsets may
// be past events that the backup had yet to take in. So the inbox skips all that the broker holds, and
// the relay sends the restored outbox again, which has exactly the events of actions that exist.
func (s *Stack) Restored(ctx context.Context, gap uint32) error {
	// The dedup cache remembers events that the restored inboxes have not had, on any transport.
	if err := listen.RenewEpoch(ctx, s.Store); err != nil {
		return err
	}
	// The broker's records carry positions that the outbox is about to give to other events.
	err := s.Store.Write(ctx, func(tx *store.Tx) error {
		tx.RenewOutboxID()
		return nil
	})
	if err != nil {
		return err
	}
	if s.Relayed() {
		if err := s.restartRelay(ctx); err != nil {
			return err
		}
	}
	return s.Upkeep.SkipIDs(ctx, gap)
}

func (s *Stack) restartRelay(ctx context.Context) error {
	if err := listen.Reset(ctx, s.Transport, s.Store, inbox.Group, s.inboxTopics(), broker.Position{Latest: true}); err != nil {
		return fmt.Errorf("move the inbox past the broker's events: %w", err)
	}
	if err := s.Outbox.Reset(ctx, outbox.RelayGroup, nil, broker.Position{}); err != nil {
		return fmt.Errorf("rewind the relay: %w", err)
	}
	return nil
}
