// Package token signs and checks the JSON Web Tokens that identify users.
package token

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/maypok86/otter/v2"

	"tidings/model"
)

// Audience says what a token opens.
type Audience string

// A token for API opens all that its user may do, unless its scope limits it. One for Stream opens only
// their live stream, so it can go in a URL.
const (
	API    Audience = "tidings"
	Stream Audience = "tidings-stream"
)

// Unsubscribe is the audience of a token that only stops its user's mail. It goes in the link of each mail.
const Unsubscribe Audience = "tidings-unsubscribe"

// MarkRead returns the audience of a token that only marks one of its user's items read. It goes in a push.
func MarkRead(itemID string) Audience { return Audience("tidings-read-" + itemID) }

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
	// checked holds the grants of valid tokens. A page sends the same token with each of its requests.
	checked *otter.Cache[checkedToken, Grant]
}

// maxChecked makes the cache of tokens a few megabytes at most.
const maxChecked = 20_000

type checkedToken struct {
	digest   [sha256.Size]byte
	audience Audience
}

// NewKeys takes at least one secret.
func NewKeys(secrets []string) Keys {
	keys := Keys{checked: otter.Must(&otter.Options[checkedToken, Grant]{MaximumSize: maxChecked})}
	for _, secret := range secrets {
		keys.set.Keys = append(keys.set.Keys, []byte(secret))
	}
	return keys
}

type claims struct {
	jwt.RegisteredClaims
	// User replaces the standard field, to take an id written as a number too.
	User model.ID `json:"sub"`
	// Scope takes any JSON, because a forum may use the claim for purposes of its own.
	Scope json.RawMessage `json:"scope,omitempty"`
}

// Grant is what a valid token says.
type Grant struct {
	User    model.ID
	Expires time.Time
	// InboxOnly is true if the token may not be used to comment, like or follow.
	InboxOnly bool
}

// Sign returns a token for the user.
func (k Keys) Sign(user model.ID, audience Audience, expires time.Time) (string, error) {
	return k.sign(user, audience, expires, nil)
}

// SignForInbox returns a token for the API with the scope ScopeInbox.
func (k Keys) SignForInbox(user model.ID, expires time.Time) (string, error) {
	return k.sign(user, API, expires, json.RawMessage(`"`+ScopeInbox+`"`))
}

func (k Keys) sign(user model.ID, audience Audience, expires time.Time, scope json.RawMessage) (string, error) {
	return jwt.NewWithClaims(jwt.SigningMethodHS256, claims{
		User:             user,
		Scope:            scope,
		RegisteredClaims: jwt.RegisteredClaims{Audience: jwt.ClaimStrings{string(audience)}, ExpiresAt: jwt.NewNumericDate(expires)},
	}).SignedString(k.set.Keys[0])
}

// Check returns what a token grants, or an error that says what is wrong without quoting it.
func (k Keys) Check(token string, audience Audience) (Grant, error) {
	key := checkedToken{sha256.Sum256([]byte(token)), audience}
	if grant, found := k.checked.GetIfPresent(key); found && time.Now().Before(grant.Expires) {
		return grant, nil
	}
	grant, err := k.parse(token, audience)
	if err == nil {
		k.checked.Set(key, grant)
	}
	return grant, err
}

func (k Keys) parse(token string, audience Audience) (Grant, error) {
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
		return Grant{User: c.User, Expires: c.ExpiresAt.Time, InboxOnly: isInboxOnly(c.Scope)}, nil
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
	return Grant{}, model.Errorf(model.Unauthorized, code, "%s", reason)
}
