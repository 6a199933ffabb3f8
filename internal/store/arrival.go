package store

import (
	"tidings/model"
)

// HasArrivals reports whether any arrival is stored for a record that was stamped between two times.
func (tx *Tx) HasArrivals(from, through model.Time) (found bool) {
	const first = "SELECT 1 FROM arrivals WHERE stamped_at BETWEEN ? AND ? LIMIT 1"
	tx.each(first, []any{from, through}, []any{&found}, func() {})
	return found
}

// Arrivals returns when those of the records arrived whose arrival is stored.
func (tx *Tx) Arrivals(ids []model.ID) map[model.ID]model.Time {
	arrivals := map[model.ID]model.Time{}
	var id model.ID
	var at model.Time
	for _, where := range tx.withIDs(ids) {
		tx.each("SELECT id, arrived_at FROM arrivals WHERE "+where, nil, []any{&id, &at}, func() { arrivals[id] = at })
	}
	return arrivals
}

// AddArrivals stores the arrivals. A record that has one already keeps it.
func (tx *Tx) AddArrivals(arrivals []*model.Arrival) {
	insert(&tx.pipeline, shapeOf[model.Arrival]().columns, arrivals, tx.dialect.orSkip("id"))
}

// ForgetArrivals deletes the arrivals of the records that were stamped before a time.
func (tx *Tx) ForgetArrivals(before model.Time) {
	tx.exec("DELETE FROM arrivals WHERE stamped_at < ?", before)
}
