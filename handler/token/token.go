// Package token signs and checks the JSON Web Tokens that identify users.
package token

import (
	"errors"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"tidings/model"
)

// Audience says what a token opens.
type Audience string

// A token for API opens all that its user may do. One for Stream opens only their live stream, so it
// can go in a URL.
const (
	API    Audience = "tidings"
	Stream Audience = "tidings-stream"
)

// lastYear is the last that RFC 3339 can write. An exp in milliseconds lies far past it, and would never come.
const lastYear = 9999

// clockSkew is how far in the future a token's nbf may be. Libraries set it to the moment of signing,
// by a clock that may be ahead of ours.
const clockSkew = 30 * time.Second

// algorithms has every size of HMAC, because some libraries choose one by the length of the secret.
var algorithms = []string{jwt.SigningMethodHS256.Alg(), jwt.SigningMethodHS384.Alg(), jwt.SigningMethodHS512.Alg()}

// Keys signs with the first of its secrets and accepts any of them, which lets a secret be rotated.
type Keys struct {
	set jwt.VerificationKeySet
}

// NewKeys takes at least one secret.
func NewKeys(secrets []string) Keys {
	var keys Keys
	for _, secret := range secrets {
		keys.set.Keys = append(keys.set.Keys, []byte(secret))
	}
	return keys
}

type claims struct {
	jwt.RegisteredClaims
	// User replaces the standard field, to take an id written as a number too.
	User model.ID `json:"sub"`
}

// Sign returns a token for the user.
func (k Keys) Sign(user model.ID, audience Audience, expires time.Time) (string, error) {
	return jwt.NewWithClaims(jwt.SigningMethodHS256, claims{
		User:             user,
		RegisteredClaims: jwt.RegisteredClaims{Audience: jwt.ClaimStrings{string(audience)}, ExpiresAt: jwt.NewNumericDate(expires)},
	}).SignedString(k.set.Keys[0])
}

// Check returns a token's user and expiry, or an error that says what is wrong without quoting it.
func (k Keys) Check(token string, audience Audience) (model.ID, time.Time, error) {
	var c claims
	_, err := jwt.ParseWithClaims(token, &c, func(*jwt.Token) (any, error) { return k.set, nil },
		jwt.WithValidMethods(algorithms), jwt.WithExpirationRequired(), jwt.WithAudience(string(audience)), jwt.WithLeeway(clockSkew))
	if err == nil && !time.Now().Before(c.ExpiresAt.Time) {
		err = jwt.ErrTokenExpired // The library allows the leeway on exp too.
	}
	var reason string
	code := "invalid_token"
	switch {
	case err == nil && c.ExpiresAt.Year() > lastYear:
		reason = "the token's exp must be in seconds since 1970, not milliseconds"
	case err == nil && c.User != 0:
		return c.User, c.ExpiresAt.Time, nil
	case err == nil, model.KindOf(err) == model.Malformed:
		reason = "the token's sub must be the user's id"
	case errors.Is(err, jwt.ErrTokenMalformed):
		reason = "the credential is neither the service key nor a well-formed JWT"
	case errors.Is(err, jwt.ErrTokenSignatureInvalid), errors.Is(err, jwt.ErrTokenUnverifiable):
		reason = "the token is not signed by HS256, HS384 or HS512 with the JWT secret"
	case errors.Is(err, jwt.ErrTokenExpired):
		code, reason = "token_expired", "the token has expired"
	case errors.Is(err, jwt.ErrTokenNotValidYet):
		reason = "the token's nbf is more than 30 s in the future"
	default:
		reason = `the token needs an exp, and an aud of "` + string(audience) + `"`
	}
	return 0, time.Time{}, model.Errorf(model.Unauthorized, code, "%s", reason)
}
