package model

import (
	"crypto/sha256"
	"encoding/binary"
)

// PushSubscriptionKey names one of a user's browsers.
type PushSubscriptionKey struct {
	UserID ID `gorm:"primaryKey"`
	// ID is PushSubscriptionID of the endpoint. It is unique by itself, so a browser belongs to one user.
	ID ID `gorm:"primaryKey"`
}

// PushSubscription is what a browser gave us to reach it by Web Push. Its user's inbox is the lock on it.
// The endpoint and the keys are secrets.
type PushSubscription struct {
	PushSubscriptionKey
	Endpoint   string
	PublicKey  string
	AuthSecret string
	// RenewedAt is when the browser last registered it.
	RenewedAt Time
}

// Key returns the primary key.
func (s PushSubscription) Key() PushSubscriptionKey { return s.PushSubscriptionKey }

// PushSubscriptionID returns a digest of an endpoint, which is never 0.
func PushSubscriptionID(endpoint string) ID {
	sum := sha256.Sum256([]byte(endpoint))
	return ID(binary.BigEndian.Uint64(sum[:])>>1 | 1)
}
