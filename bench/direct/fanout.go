package direct

import (
	"context"
	"time"

	"tidings/model"
)

// Announce tells the users numbered from 1 of an announcement, by one insert each, until all are
// told or the limit has passed. It returns how many it told and how long that took.
func Announce(ctx context.Context, dsn string, users int64, limit time.Duration) (told int64, took time.Duration, err error) {
	db, pool, err := openDatabase(dsn, 1)
	if err != nil {
		return 0, 0, err
	}
	defer pool.Close()
	began := time.Now()
	for ; err == nil && told < users && took < limit; took = time.Since(began) {
		told++
		row := &message{UserID: told, Type: model.TypeAnnouncement.BuiltInNumber(), EntityType: int(model.EntityAnnouncement), EntityID: 1}
		if err = ctx.Err(); err == nil {
			err = db.Create(row).Error
		}
	}
	return told, took, err
}
