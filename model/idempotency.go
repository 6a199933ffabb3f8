package model

// IdempotencyKey is a 126-bit digest of a caller and the Idempotency-Key that they sent.
type IdempotencyKey struct {
	High int64 `gorm:"primaryKey"`
	Low  int64 `gorm:"primaryKey"`
}

// IdempotencyRecord remembers the answer to a request that carried an Idempotency-Key.
type IdempotencyRecord struct {
	IdempotencyKey
	// Request is a digest of what was asked.
	Request   int64
	Answer    string
	CreatedAt Time
}

// Key returns the primary key.
func (r IdempotencyRecord) Key() IdempotencyKey { return r.IdempotencyKey }

// TableName implements GORM's schema.Tabler.
func (IdempotencyRecord) TableName() string { return "receipts" }
