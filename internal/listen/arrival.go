package listen

import (
	"context"
	"hash/fnv"
	"slices"
	"time"

	"tidings/internal/broker"
	"tidings/internal/store"
	"tidings/model"
)

// On Kafka a record's timestamp usually comes from its producer's clock. One in the future would let the event
// outlast every later one that undoes it, so the inbox takes the time at which it first read the record. That
// time is stored, because an event that came later on each delivery would overrule its own undo.

const (
	// clockTolerance is how far ahead of ours a producer's clock may be.
	clockTolerance = 5 * time.Second
	// arrivalLife is how long an arrival is kept after its timestamp has passed. It outlasts a topic's usual retention.
	arrivalLife = 90 * 24 * time.Hour
)

// withArrivalTimes returns the records, with no time later than the record's first arrival. Relayed records
// cost nothing, since their events carry the database's time.
func withArrivalTimes(ctx context.Context, s *store.Store, records []broker.Record) ([]broker.Record, error) {
	if !slices.ContainsFunc(records, isForeign) {
		return records, nil
	}
	records = slices.Clone(records)
	var foreign []*broker.Record
	for i := range records {
		if isForeign(records[i]) {
			foreign = append(foreign, &records[i])
		}
	}
	slices.SortStableFunc(foreign, func(a, b *broker.Record) int { return a.Time.Compare(b.Time) })

	if err := storeArrivals(ctx, s, foreign); err != nil {
		return nil, err
	}
	// Even a record whose timestamp has passed by now may have been read before.
	var arrivals map[model.ID]model.Time
	err := s.Read(ctx, func(tx *store.Tx) error {
		if tx.HasArrivals(model.TimeOf(foreign[0].Time), model.TimeOf(foreign[len(foreign)-1].Time)) {
			arrivals = tx.Arrivals(arrivalIDs(foreign))
		}
		return nil
	})
	if len(arrivals) == 0 {
		return records, err
	}
	for _, record := range foreign {
		if at, found := arrivals[arrivalID(record)]; found {
			record.Time = at.Std()
		}
	}
	return records, err
}

func isForeign(record broker.Record) bool { return record.Outbox.Position == 0 }

// storeArrivals notes the arrival of those records that are stamped in the future. The records must be in the
// order of their timestamps, which the arrivals keep by being a millisecond apart.
func storeArrivals(ctx context.Context, s *store.Store, records []*broker.Record) error {
	now := time.Now()
	var arrivals []*model.Arrival
	for i, record := range records {
		if record.Time.After(now.Add(clockTolerance)) {
			at := now.Add(-time.Duration(len(records)-1-i) * time.Millisecond)
			arrivals = append(arrivals, &model.Arrival{ID: arrivalID(record), StampedAt: model.TimeOf(record.Time), ArrivedAt: model.TimeOf(at)})
		}
	}
	if len(arrivals) == 0 {
		return nil
	}
	return s.Write(ctx, func(tx *store.Tx) error {
		tx.AddArrivals(arrivals)
		tx.ForgetArrivals(model.Now().Add(-arrivalLife))
		return nil
	})
}

func arrivalIDs(records []*broker.Record) []model.ID {
	ids := make([]model.ID, len(records))
	for i, record := range records {
		ids[i] = arrivalID(record)
	}
	return ids
}

func arrivalID(record *broker.Record) model.ID {
	digest := fnv.New64a()
	_, _ = digest.Write([]byte(record.Origin())) // A hash takes every write.
	return model.ID(digest.Sum64() >> 1)
}
