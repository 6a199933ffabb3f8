// Package service holds what its subpackages share: who is calling, and how lists are paged. The rules
// of Tidings are in those subpackages, and each imports only the ones listed after it:
//
//   - transfer and upkeep: import and export; checks, repairs and the operator's status.
//   - channel: ways out of an inbox, such as the webhook.
//   - inbox: who is notified, and what they read.
//   - forum: users, posts, comments, likes and follows.
//   - text: mentions, excerpts and sentences.
package service

import "tidings/model"

// Caller says who is calling. The zero Caller is a visitor.
type Caller struct {
	UserID model.ID
	// Backend is true for the forum. With a UserID too, it has that user's rights only.
	Backend bool
	// IdempotencyKey, if set, makes a repeat of a creating request return the first answer.
	IdempotencyKey string
	// Language overrules the user's locale. AcceptLanguage is used when they have none.
	Language, AcceptLanguage string
}

// IsForum reports whether the forum's backend is calling as itself.
func (c Caller) IsForum() bool { return c.Backend && c.UserID == 0 }
