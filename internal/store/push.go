package store

import (
	"iter"

	"tidings/model"
)

const pushSubscriptionsByID = "push_subscriptions_by_id"

// PushSubscriptionsOf returns the subscriptions of each of the users, in one round trip.
func (tx *Tx) PushSubscriptionsOf(users ...model.ID) map[model.ID][]*model.PushSubscription {
	tx.flush()
	found := map[model.ID][]*model.PushSubscription{}
	var queries []query
	for _, where := range matching(tx.dialect, []string{"user_id"}, users) {
		queries = append(queries, selecting(&tx.PushSubscriptions, primary, where, func(s *model.PushSubscription) {
			found[s.UserID] = append(found[s.UserID], s)
		}))
	}
	tx.load(queries...)
	return found
}

// PushSubscriptionsWithIDs returns those of the subscriptions that exist, whoever has them. It locks nothing.
func (tx *Tx) PushSubscriptionsWithIDs(ids []model.ID) (found []*model.PushSubscription) {
	tx.flush()
	var queries []query
	for _, where := range tx.withIDs(ids) {
		queries = append(queries, selecting(&tx.PushSubscriptions, pushSubscriptionsByID, where, func(s *model.PushSubscription) { found = append(found, s) }))
	}
	tx.load(queries...)
	return found
}

// PushSubscriber returns the user who has a subscription, or 0. It leaves the row unread, so that the caller
// can read it once it has locked that user's inbox.
func (tx *Tx) PushSubscriber(id model.ID) (user model.ID) {
	tx.each("SELECT user_id FROM push_subscriptions"+tx.dialect.using(pushSubscriptionsByID)+" WHERE id = ?", []any{id}, []any{&user}, func() {})
	return user
}

// AllPushSubscriptions yields the subscriptions, except those that an erasure is about to delete.
func (tx *Tx) AllPushSubscriptions() iter.Seq[model.PushSubscription] {
	return walk[model.PushSubscriptionKey, model.PushSubscription](tx, notErased("push_subscriptions.user_id"))
}
