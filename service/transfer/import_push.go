package transfer

import (
	"cmp"

	"tidings/internal/store"
	"tidings/model"
	"tidings/service/inbox"
)

// pushSubscriptionLine is a browser that takes a user's pushes. Its host is checked when a push is sent.
type pushSubscriptionLine struct {
	commonFields
	UserID model.ID `json:"userId"`
	inbox.PushSubscriptionInput
	subscription model.PushSubscription
}

func exportPushSubscription(s model.PushSubscription) any {
	return struct {
		kindField
		UserID model.ID `json:"userId"`
		inbox.PushSubscriptionInput
		CreatedAt model.Time `json:"createdAt"`
	}{
		pushSubscriptionStage.kindField(), s.UserID,
		inbox.PushSubscriptionInput{Endpoint: s.Endpoint, Keys: inbox.PushKeys{P256dh: s.PublicKey, Auth: s.AuthSecret}}, s.RenewedAt,
	}
}

func (l *pushSubscriptionLine) check(c checker) (err error) {
	l.subscription, err = l.Parse(l.UserID)
	return cmp.Or(requiredID("userId", l.UserID), err, l.commonFields.check(c))
}

func (l *pushSubscriptionLine) preload(tx *store.Tx) { preloadInbox(tx, l.UserID) }

func (l *pushSubscriptionLine) apply(tx *store.Tx, h *importState) (outcome, error) {
	switch {
	case isErased(tx, l.UserID):
		return lineDeleted, nil
	case h.push.taken[l.subscription.ID]:
		return linePresent, nil // If another user has the browser now, it stays theirs.
	case h.push.counts[l.UserID] >= inbox.MaxPushSubscriptions:
		return 0, model.Errorf(model.TooMany, "too_many_items", "a user may have %d push subscriptions at most", inbox.MaxPushSubscriptions)
	}
	subscription := l.subscription
	subscription.RenewedAt = l.time(tx)
	tx.Inbox(l.UserID) // Its row is the lock on this one, so it must exist.
	tx.PushSubscriptions.Add(subscription)
	h.push.taken[subscription.ID] = true
	h.push.counts[l.UserID]++
	return lineAdded, nil
}

// storedPush is what the database has of a batch's browsers and of their users.
type storedPush struct {
	taken  map[model.ID]bool
	counts map[model.ID]int
}

func loadStoredPush(tx *store.Tx, lines []line) storedPush {
	stored := storedPush{taken: map[model.ID]bool{}, counts: map[model.ID]int{}}
	var ids, users []model.ID
	for _, l := range lines {
		if r, ok := l.record.(*pushSubscriptionLine); ok {
			ids, users = append(ids, r.subscription.ID), append(users, r.UserID)
		}
	}
	if len(ids) == 0 {
		return stored
	}
	for _, subscription := range tx.PushSubscriptionsWithIDs(ids) {
		stored.taken[subscription.ID] = true
	}
	for user, subscriptions := range tx.PushSubscriptionsOf(users...) {
		stored.counts[user] = len(subscriptions)
	}
	return stored
}
