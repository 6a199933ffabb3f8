package model

// Lookup records that the forum was asked about a user, a post or one of its own comments. The pending
// rows are the queue of questions.
type Lookup struct {
	Entity
	// Pending is true until the forum has answered the latest request, which was made at RequestedAt.
	Pending     bool
	RequestedAt Time
	// Excerpt is that of a comment. Users and posts are stored in their own tables.
	Excerpt string
}

// Key returns the primary key.
func (l Lookup) Key() Entity { return l.Entity }
