package store

import "tidings/model"

// cacheRule says how the rows of one table are cached. A table without one is always read from the database.
type cacheRule[K comparable, R any] struct {
	kind cacheKind
	// locate returns a key's values, and the scope that its row is in.
	locate func(key K) (tuple, scope)
	// byUser, if set, is an index of the rows by user, who must be the first of locate's values and have
	// a scope of their own. A user's rows are then cached together. See tableSQL.rowsOfUser.
	byUser userIndex
	// indexes, if set, notes the cached queries that a change to a row affects, outside its own scope.
	indexes func(tx *Tx, before, after *R)
}

type userIndex struct {
	name, column string
}

func byID[R any](kind cacheKind, in scopeKind) *cacheRule[model.ID, R] {
	return &cacheRule[model.ID, R]{kind: kind, locate: func(id model.ID) (tuple, scope) { return tuple{int64(id)}, in.of(id) }}
}

func byEntity[R any](kind cacheKind, in scopeKind) *cacheRule[model.Entity, R] {
	return &cacheRule[model.Entity, R]{kind: kind, locate: func(e model.Entity) (tuple, scope) {
		return tuple{int64(e.EntityType), int64(e.EntityID)}, in.ofEntity(e)
	}}
}

// locateByUser locates a row that belongs to a user.
func locateByUser(in scopeKind, user, other model.ID) (tuple, scope) {
	return tuple{int64(user), int64(other)}, in.of(user)
}

var (
	userRule         = byID[model.User](cachedUser, scopeUser)
	postRule         = byID[model.Post](cachedPost, scopePost)
	announcementRule = byID[model.Announcement](cachedAnnouncement, scopeAnnouncement)
	inboxRule        = byID[model.Inbox](cachedInbox, scopeInbox)
	tombstoneRule    = byEntity[model.Tombstone](cachedTombstone, scopeTombstone)
	lookupRule       = byEntity[model.Lookup](cachedLookup, scopeLookup)

	commentRule = &cacheRule[model.ID, model.Comment]{
		kind: cachedComment, indexes: noteThreadChange,
		locate: func(id model.ID) (tuple, scope) { return tuple{int64(id)}, scopeComment.of(id) },
	}
	itemRule = &cacheRule[model.NotificationKey, model.Notification]{
		kind:   cachedItem,
		locate: func(k model.NotificationKey) (tuple, scope) { return locateByUser(scopeItems, k.UserID, k.ID) },
	}
	deliveryRule = &cacheRule[model.DeliveryKey, model.Delivery]{
		kind: cachedDelivery,
		locate: func(k model.DeliveryKey) (tuple, scope) {
			return tuple{int64(k.UserID), int64(k.ActorID), int64(k.Kind), int64(k.SubjectID)}, scopeItems.of(k.UserID)
		},
	}
	muteRule = &cacheRule[model.MuteKey, model.Mute]{
		kind:   cachedMute,
		locate: func(k model.MuteKey) (tuple, scope) { return locateByUser(scopeItems, k.UserID, k.MutedID) },
	}
	blockRule = &cacheRule[model.BlockKey, model.Block]{
		kind:   cachedBlock,
		locate: func(k model.BlockKey) (tuple, scope) { return locateByUser(scopeItems, k.UserID, k.BlockedID) },
	}
	likeRule = &cacheRule[model.LikeKey, model.Like]{
		kind: cachedLike, byUser: userIndex{"likes_by_user", "user_id"},
		locate: func(k model.LikeKey) (tuple, scope) {
			return tuple{int64(k.UserID), int64(k.EntityType), int64(k.EntityID)}, scopeLikes.of(k.UserID)
		},
	}
	followRule = &cacheRule[model.FollowKey, model.Follow]{
		kind: cachedFollow, byUser: userIndex{"follows_by_follower", "follower_id"},
		locate: func(k model.FollowKey) (tuple, scope) { return locateByUser(scopeFollows, k.FollowerID, k.FolloweeID) },
	}
	subscriptionRule = &cacheRule[model.SubscriptionKey, model.Subscription]{
		kind: cachedSubscription, byUser: userIndex{"subscriptions_by_user", "user_id"},
		locate: func(k model.SubscriptionKey) (tuple, scope) {
			return locateByUser(scopeSubscriptions, k.UserID, k.PostID)
		},
	}
)

// noteThreadChange leaves the cached lists of a thread alone when only a comment's text has changed, and
// all but the ranking when only its likes have.
func noteThreadChange(tx *Tx, before, after *model.Comment) {
	moved := before == nil || after == nil ||
		before.PostID != after.PostID || before.RootID != after.RootID || before.ListedFor != after.ListedFor
	for _, c := range [...]*model.Comment{before, after} {
		if c == nil {
			continue
		}
		if moved {
			tx.noteChange(scopeThread.of(c.PostID, c.RootID))
		}
		if moved || before.LikeCount != after.LikeCount {
			tx.noteChange(scopeRanking.of(c.PostID, c.RootID))
		}
	}
}
