package store

import "tidings/model"

// A scope is a part of the data that the cache treats as one, such as a post's row or all the items of one
// user. A write names the scopes that it changed, and that outdates whatever was read from them.
//
// It is a hash, so two parts may share a scope. That only makes the cache read one of them again.
type scope uint32

type scopeKind uint64

// Processes compare scopes, so new kinds go last.
const (
	scopeUser scopeKind = iota + 1
	scopePost
	scopeComment
	scopeAnnouncement
	scopeTombstone
	scopeLookup
	scopeInbox         // The row of counters.
	scopeItems         // A user's items, deliveries, mutes and blocks.
	scopeLikes         // All that a user likes.
	scopeFollows       // All whom a user follows.
	scopeSubscriptions // All of a user's subscriptions.
	scopeThread        // Which comments a thread has, and for whom.
	scopeRanking       // A thread's order by likes.
)

// of returns the scope of this kind for one or two ids.
func (k scopeKind) of(ids ...model.ID) scope {
	const fibonacci = 0x9E3779B97F4A7C15
	hash := uint64(k) * fibonacci
	for _, id := range ids {
		hash = (hash ^ hash>>32 ^ uint64(id)) * fibonacci
	}
	return scope(hash >> 32)
}

func (k scopeKind) ofEntity(e model.Entity) scope { return k.of(model.ID(e.EntityType), e.EntityID) }
