package store

import (
	"crypto/rand"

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

// ServerID names the server that the transaction runs on. It changes in a failover.
func (tx *Tx) ServerID() (id string) {
	tx.each("SELECT "+tx.dialect.serverID(), nil, []any{&id}, func() {})
	return id
}
