package store

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"

	"gorm.io/gorm"

	"tidings/model"
)

// Identity returns the database's identity.
func (tx *Tx) Identity() (identity model.Identity) {
	tx.orm(func(db *gorm.DB) *gorm.DB { return db.Take(&identity, 1) })
	return identity
}

// RenewOutboxID gives the outbox a new id, so that no record relayed before now can confirm an event.
func (tx *Tx) RenewOutboxID() {
	tx.exec("UPDATE identities SET outbox_id = ? WHERE id = 1", rand.Text())
}

// OutboxID returns the id that goes with the positions of relayed records. It changes in a restore and in a
// failover, since the database may then give out the same positions again.
func (tx *Tx) OutboxID() string {
	var source outboxSource
	tx.each("SELECT outbox_id, "+tx.dialect.serverID()+" FROM identities WHERE id = 1", nil, []any{&source.database, &source.server}, func() {})
	return source.id()
}

// outboxSource is what has given out an outbox's positions.
type outboxSource struct{ database, server string }

func (s outboxSource) id() string {
	digest := sha256.Sum256([]byte(s.database + "/" + s.server))
	return hex.EncodeToString(digest[:8])
}
