package bench

import (
	"context"
	"errors"
	"fmt"

	"tidings/bench/load"
	"tidings/internal/store"
)

// smallPoolScenario is likes-256 with more data than MySQL can keep in memory: ten times the forum, for
// twenty times as long, in a buffer pool of 128 MB.
func smallPoolScenario() scenario {
	w := workload{name: "likes-small-pool", clients: 256}
	return scenario{name: w.name, unit: perSecond, against: againstDirect, run: func(ctx context.Context, b *bench) (_ figures, err error) {
		restore, err := b.resizeBufferPool(ctx, 128<<20)
		if err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, restore()) }()

		forum := load.Forum{Users: int64(b.scaled(300_000)), Posts: int64(b.scaled(100_000))}
		plan := forum.Plan(b.scaled(1_500_000), load.Mix{})
		return b.compare(ctx, w.name, forum, []side{{"ours", tidings}, {"baseline", baseline}}, func(s *site) (figures, error) {
			return w.measure(ctx, s, plan, 20*b.duration)
		})
	}}
}

// resizeBufferPool changes a setting of the whole MySQL server. The server resizes the pool in the
// background, which takes far less time than seeding a site.
func (b *bench) resizeBufferPool(ctx context.Context, bytes int64) (restore func() error, err error) {
	db, err := store.OpenMySQLPool(b.services.mysql.FormatDSN(), 1, false)
	if err != nil {
		return nil, err
	}
	resize := func(bytes int64) error {
		_, err := db.ExecContext(context.WithoutCancel(ctx), "SET GLOBAL innodb_buffer_pool_size = ?", bytes)
		return err
	}
	var before int64
	if err = db.QueryRowContext(ctx, "SELECT @@innodb_buffer_pool_size").Scan(&before); err == nil {
		err = resize(bytes)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("resize MySQL's buffer pool: %w", err), db.Close())
	}
	return func() error { return errors.Join(resize(before), db.Close()) }, nil
}
