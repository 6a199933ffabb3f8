package model

// Head is the one row that every action locks first. It hands out positions, times and ids in
// commit order, which auto-increment columns and machines' clocks do not.
type Head struct {
	ID ID
	// Position is that of the last event in the outbox.
	Position       int64
	Clock          Time
	CommentID      ID
	AnnouncementID ID
	// UserCount counts the registered users.
	UserCount int64
	// Epoch scopes the dedup cache. Changing it makes the cache forget.
	Epoch int64
}

// Key returns the primary key.
func (h Head) Key() ID { return h.ID }

// OutboxChunk holds the events that one transaction fired on one topic, at the Size positions that
// end with Position. One row for them all costs far less than a row each.
type OutboxChunk struct {
	Position  int64 `gorm:"primaryKey"`
	Topic     string
	Size      int64
	Records   []byte
	CreatedAt Time
}

// Cursor is how far a group has read the outbox, and which of its members may read on.
type Cursor struct {
	Name       string `gorm:"primaryKey"`
	Topics     Set
	Position   int64
	Owner      string
	LeaseUntil Time
	// Remote is what the relay knows of the broker's topics, as JSON. Other groups leave it empty.
	Remote string
}

// IdempotencyKey is a 126-bit digest of a caller and the Idempotency-Key that they sent.
type IdempotencyKey struct {
	High int64 `gorm:"primaryKey"`
	Low  int64 `gorm:"primaryKey"`
}

// Receipt remembers the answer to a request that carried an Idempotency-Key.
type Receipt struct {
	IdempotencyKey
	// Request is a digest of what was asked.
	Request   int64
	Answer    string
	CreatedAt Time
}

// Key returns the primary key.
func (r Receipt) Key() IdempotencyKey { return r.IdempotencyKey }
