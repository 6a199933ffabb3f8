package token

import (
	"encoding/json"
	"slices"
	"strings"
)

// ScopeInbox is the scope of a token for the bell. Its user can read and can manage their own
// notifications, but cannot comment, like or follow.
const ScopeInbox = "inbox"

var (
	// writeScopes give all of a user's rights, as having no scope does.
	writeScopes = []string{"write", "all"}
	// identityScopes are those of OpenID Connect. They say nothing about rights, so they are ignored.
	identityScopes = []string{"openid", "profile", "email", "address", "phone", "offline_access"}
)

// isInboxOnly reports whether a scope claim limits its token to the inbox. The claim is a list of words,
// in one string or in an array. One that we do not understand may be a misspelt limit, so it is a limit too.
func isInboxOnly(claim json.RawMessage) bool {
	if len(claim) == 0 {
		return false
	}
	var parts []string
	if err := json.Unmarshal(claim, &parts); err != nil {
		parts = make([]string, 1)
		if err := json.Unmarshal(claim, &parts[0]); err != nil {
			return true
		}
	}
	scopes := strings.Fields(strings.ToLower(strings.Join(parts, " ")))
	switch {
	case slices.Contains(scopes, ScopeInbox):
		return true
	case slices.ContainsFunc(scopes, func(scope string) bool { return slices.Contains(writeScopes, scope) }):
		return false
	default:
		return slices.ContainsFunc(scopes, func(scope string) bool { return !slices.Contains(identityScopes, scope) })
	}
}
