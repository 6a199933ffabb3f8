package store

import (
	"iter"

	"tidings/model"
)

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

// PushSubscriber returns the user who has a subscription, or 0. It locks nothing.
func (tx *Tx) PushSubscriber(id model.ID) (user model.ID) {
	tx.each("SELECT user_id FROM push_subscriptions"+tx.dialect.using("push_subscriptions_by_id")+" WHERE id = ?", []any{id}, []any{&user}, func() {})
	return user
}

// AllPushSubscriptions yields the subscriptions, except those that an erasure is about to delete.
func (tx *Tx) AllPushSubscriptions() iter.Seq[model.PushSubscription] {
	return walk[model.PushSubscriptionKey, model.PushSubscription](tx, notErased("push_subscriptions.user_id"))
}
