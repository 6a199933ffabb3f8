package apptest

import (
	"crypto/ecdh"
	"crypto/rand"
	"encoding/base64"
	"testing"

	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/service/channel/push"
	"tidings/service/inbox"
)

// PublicURL is the address that the links in a test's mails and pushes start with. Nothing answers there.
const PublicURL = "https://tidings.test"

// WithPush turns Web Push on, and allows only the test's own receiver, given by its URL.
func WithPush(t testing.TB, receiver string) func(*configs.Config) {
	key, err := push.NewKey()
	require.NoError(t, err)
	return func(cfg *configs.Config) {
		cfg.VAPIDKey, cfg.PushHosts, cfg.PublicURL = key, []string{receiver}, PublicURL
	}
}

// Browser is a push subscription, and the private key that opens its pushes.
type Browser struct {
	Subscription inbox.PushSubscriptionInput
	PrivateKey   []byte
}

// NewBrowser makes keys as a browser would.
func NewBrowser(t testing.TB, endpoint string) Browser {
	key, err := ecdh.P256().GenerateKey(rand.Reader)
	require.NoError(t, err)
	encode := base64.RawURLEncoding.EncodeToString
	keys := inbox.PushKeys{P256dh: encode(key.PublicKey().Bytes()), Auth: encode([]byte(rand.Text()[:16]))}
	return Browser{Subscription: inbox.PushSubscriptionInput{Endpoint: endpoint, Keys: keys}, PrivateKey: key.Bytes()}
}
