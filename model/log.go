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
	// ChangePosition is that of the last entry that an action added to the change log.
	ChangePosition int64
}

// Key returns the primary key.
func (h Head) Key() ID { return h.ID }

// Identity is the one row that tells a database from every other.
type Identity struct {
	ID ID
	// DatabaseID never changes. The broker stores it with each group that writes to this database.
	DatabaseID string
	// OutboxID is part of the id that goes with each relayed record's position. A restored database gives
	// out positions for a second time, so it takes a new OutboxID.
	OutboxID string
	// CreatedAt is zero for a database that was made before its time was recorded.
	CreatedAt Time
}

// GroupState is what the database remembers of a group, since a broker forgets one that has been
// stopped for long.
type GroupState struct {
	Name string `gorm:"primaryKey"`
	// StartAt is where the group starts on a partition in which it has no position. Zero is the beginning.
	StartAt Time
	// Offsets says, as JSON, where the group last stood on the broker that Broker names.
	Broker  string
	Offsets string
	// Renamed says, as JSON, since when the inbox has read each topic that has another name on the broker.
	Renamed string
}

// Arrival is when the inbox first read a record whose timestamp was then in the future.
type Arrival struct {
	// ID is a digest of the record's origin.
	ID                   ID
	StampedAt, ArrivedAt Time
}

// OutboxChunk holds the events that one transaction fired on one topic, at the Size positions that
// end with Position. One row for them all costs far less than a row each.
type OutboxChunk struct {
	Position  int64 `gorm:"primaryKey"`
	Topic     string
	Size      int64
	Records   []byte
	CreatedAt Time
}

// ConfirmedBlock has a bit for each of a run of outbox positions, which is set once the outbox need
// not send that event again.
type ConfirmedBlock struct {
	Block int64 `gorm:"primaryKey"`
	Bits  []byte
}

// Cursor is how far a group has read the outbox, and which of its members may read on.
type Cursor struct {
	Name       string `gorm:"primaryKey"`
	Topics     Set
	Position   int64
	Owner      string
	LeaseUntil Time
	// Remote is what the relay knows of the broker's topics: their ids, and how far it has sent those that
	// it has had to leave behind.
	Remote string
}
