package token_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/handler/token"
)

func TestAlgorithmsAndTimes(t *testing.T) {
	const secret = "the older of two secrets"
	keys := token.NewKeys([]string{"the newer of two secrets", secret})
	for name, c := range map[string]struct {
		method   jwt.SigningMethod
		key      any
		nbf, exp time.Duration
		refusal  string
	}{
		"HS256":            {jwt.SigningMethodHS256, []byte(secret), 0, time.Hour, ""},
		"HS384":            {jwt.SigningMethodHS384, []byte(secret), 0, time.Hour, ""},
		"HS512":            {jwt.SigningMethodHS512, []byte(secret), 0, time.Hour, ""},
		"another secret":   {jwt.SigningMethodHS512, []byte("another"), 0, time.Hour, "not signed"},
		"no signature":     {jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, 0, time.Hour, "not signed"},
		"nbf 30 s ahead":   {jwt.SigningMethodHS256, []byte(secret), 30 * time.Second, time.Hour, ""},
		"nbf 60 s ahead":   {jwt.SigningMethodHS256, []byte(secret), time.Minute, time.Hour, "nbf"},
		"expired just now": {jwt.SigningMethodHS256, []byte(secret), -time.Hour, 0, "expired"},
		"expired long ago": {jwt.SigningMethodHS256, []byte(secret), -time.Hour, -time.Minute, "expired"},
	} {
		now := time.Now()
		claims := jwt.MapClaims{"sub": "7", "aud": "tidings", "nbf": now.Add(c.nbf).Unix(), "exp": now.Add(c.exp).Unix()}
		signed, err := jwt.NewWithClaims(c.method, claims).SignedString(c.key)
		require.NoError(t, err)

		grant, err := keys.Check(signed, token.API)
		if c.refusal == "" {
			assert.NoError(t, err, name)
			assert.EqualValues(t, 7, grant.User, name)
		} else {
			assert.ErrorContains(t, err, c.refusal, name)
			assert.Zero(t, grant, name)
		}
	}
}

func TestScopes(t *testing.T) {
	const secret = "a secret"
	for scope, inboxOnly := range map[string]bool{
		`"inbox"`: true, `"Inbox"`: true, `["inbox"]`: true, `"openid inbox"`: true, `"inbox write"`: true,
		`"inbx"`: true, `"read"`: true, `"inbox,write"`: true, `7`: true, `{"inbox":true}`: true, `[7]`: true,
		`null`: false, `""`: false, `[]`: false, `"openid profile"`: false, `"read write"`: false, `["all"]`: false,
	} {
		claims := jwt.MapClaims{"sub": "7", "aud": "tidings", "exp": time.Now().Add(time.Hour).Unix(), "scope": json.RawMessage(scope)}
		signed, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(secret))
		require.NoError(t, err)

		grant, err := token.NewKeys([]string{secret}).Check(signed, token.API)
		require.NoError(t, err, scope)
		assert.Equal(t, inboxOnly, grant.InboxOnly, scope)
	}
}

func TestOnlySignForInboxLimitsAToken(t *testing.T) {
	keys, expires := token.NewKeys([]string{"a secret"}), time.Now().Add(time.Hour)
	full, err := keys.Sign(7, token.API, expires)
	require.NoError(t, err)
	limited, err := keys.SignForInbox(7, expires)
	require.NoError(t, err)

	for signed, inboxOnly := range map[string]bool{full: false, limited: true} {
		grant, err := keys.Check(signed, token.API)
		require.NoError(t, err)
		assert.Equal(t, inboxOnly, grant.InboxOnly)
	}
}
