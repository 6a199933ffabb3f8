package push

import (
	"crypto/ecdh"
	"crypto/rand"
	"encoding/base64"
)

// NewKey returns a new VAPID key, in the form that the settings take.
func NewKey() (string, error) {
	key, err := ecdh.P256().GenerateKey(rand.Reader)
	if err != nil {
		return "", err
	}
	return privateKeyText(key), nil
}

// PublicKey returns the half of a VAPID key with which browsers subscribe.
func PublicKey(key *ecdh.PrivateKey) string {
	return base64.RawURLEncoding.EncodeToString(key.PublicKey().Bytes())
}

func privateKeyText(key *ecdh.PrivateKey) string {
	return base64.RawURLEncoding.EncodeToString(key.Bytes())
}
