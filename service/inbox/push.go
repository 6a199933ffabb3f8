package inbox

import (
	"cmp"
	"context"
	"crypto/ecdh"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	"tidings/internal/slicesx"
	"tidings/internal/store"
	"tidings/model"
	"tidings/service"
	"tidings/service/internal/validate"
)

// MaxPushSubscriptions is how many browsers one user can have. A further one replaces the least recently renewed.
const MaxPushSubscriptions = 10

// authSecretBytes is the length that RFC 8291 gives.
const authSecretBytes = 16

// PushOptions are what the inbox needs to know of Web Push. The zero value means that it is off.
type PushOptions struct {
	// PublicKey is the VAPID key with which browsers subscribe.
	PublicKey string
	// CheckEndpoint refuses an address that pushes may not be sent to.
	CheckEndpoint func(endpoint string) error
}

// PushSubscriptionInput is a browser's PushSubscription, as its toJSON method writes it.
type PushSubscriptionInput struct {
	Endpoint string   `json:"endpoint"`
	Keys     PushKeys `json:"keys"`
	// ExpirationTime is ignored, since the push service tells us when a subscription has ended.
	ExpirationTime json.RawMessage `json:"expirationTime,omitempty"`
}

// PushKeys are what a push is encrypted with, in URL-safe base64.
type PushKeys struct {
	P256dh string `json:"p256dh"`
	Auth   string `json:"auth"`
}

// Parse returns the input as a user's subscription, or why it is none.
func (in PushSubscriptionInput) Parse(user model.ID) (model.PushSubscription, error) {
	subscription := model.PushSubscription{
		PushSubscriptionKey: model.PushSubscriptionKey{UserID: user, ID: model.PushSubscriptionID(in.Endpoint)},
		Endpoint:            in.Endpoint,
	}
	if err := cmp.Or(validate.Required("endpoint", in.Endpoint), validate.URL("endpoint", in.Endpoint)); err != nil {
		return subscription, err
	}
	publicKey, secret := decodePushKey(in.Keys.P256dh), decodePushKey(in.Keys.Auth)
	if _, err := ecdh.P256().NewPublicKey(publicKey); err != nil {
		return subscription, model.Errorf(model.Invalid, "invalid_field", "keys.p256dh must be a P-256 public key in URL-safe base64")
	}
	if len(secret) != authSecretBytes {
		return subscription, model.Errorf(model.Invalid, "invalid_field", "keys.auth must be %d bytes in URL-safe base64", authSecretBytes)
	}
	subscription.PublicKey = base64.RawURLEncoding.EncodeToString(publicKey)
	subscription.AuthSecret = base64.RawURLEncoding.EncodeToString(secret)
	return subscription, nil
}

// decodePushKey returns nil for text that is not base64.
func decodePushKey(text string) []byte {
	key, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(text, "="))
	if err != nil {
		return nil
	}
	return key
}

// SubscribeToPush has the caller's pushes sent to a browser, and no longer those of whoever had it before.
func (s *Service) SubscribeToPush(ctx context.Context, caller service.Caller, in PushSubscriptionInput) error {
	if s.opts.Push.PublicKey == "" {
		return model.Errorf(model.Conflict, "push_off", "this server sends no pushes: it has no TIDINGS_VAPID_KEY")
	}
	subscription, err := in.Parse(caller.UserID)
	if err != nil {
		return err
	}
	if err := s.opts.Push.CheckEndpoint(in.Endpoint); err != nil {
		return err
	}
	subscription.RenewedAt = model.Now()
	return s.takePushSubscription(ctx, caller, subscription.ID, func(tx *store.Tx) {
		others := tx.PushSubscriptionsOf(caller.UserID)[caller.UserID]
		slices.SortFunc(others, func(a, b *model.PushSubscription) int { return cmp.Compare(b.RenewedAt, a.RenewedAt) })
		kept := min(len(others), MaxPushSubscriptions-1)
		tx.PushSubscriptions.DeleteAll(store.Keys(others[kept:]))
		tx.PushSubscriptions.Add(subscription)
	})
}

// PushEndpointInput names a browser.
type PushEndpointInput struct {
	Endpoint string `json:"endpoint"`
}

// UnsubscribeFromPush stops pushes to a browser, whoever they were for. Only that browser knows its endpoint.
func (s *Service) UnsubscribeFromPush(ctx context.Context, caller service.Caller, in PushEndpointInput) error {
	if err := validate.Required("endpoint", in.Endpoint); err != nil {
		return err
	}
	return s.takePushSubscription(ctx, caller, model.PushSubscriptionID(in.Endpoint), func(*store.Tx) {})
}

// takePushSubscription deletes a subscription, whoever has it, and calls then with the caller's inbox locked.
func (s *Service) takePushSubscription(ctx context.Context, caller service.Caller, id model.ID, then func(tx *store.Tx)) error {
	return s.writeInboxes(ctx, func(tx *store.Tx) error {
		// If a third user takes it after this, adding it breaks its unique index, and the transaction runs again.
		owner := tx.PushSubscriber(id)
		tx.Inboxes.Preload(owner)
		if _, err := inboxOf(tx, caller); err != nil {
			return err
		}
		tx.PushSubscriptions.Delete(model.PushSubscriptionKey{UserID: owner, ID: id})
		then(tx)
		return nil
	})
}

// DropPushSubscription deletes a subscription that its push service says has ended.
func (s *Service) DropPushSubscription(ctx context.Context, key model.PushSubscriptionKey) error {
	return s.store.Write(ctx, func(tx *store.Tx) error {
		tx.Inboxes.Preload(key.UserID)
		tx.PushSubscriptions.Delete(key)
		return nil
	})
}

// queuePushes gives each browser a job of its own, so that a retry for one repeats nothing on the others.
func queuePushes(tx *store.Tx, route Route, items []*model.Notification) {
	if len(items) == 0 {
		return
	}
	subscriptions := tx.PushSubscriptionsOf(slicesx.Map(items, func(item *model.Notification) model.ID { return item.UserID })...)
	for _, item := range items {
		for _, subscription := range subscriptions[item.UserID] {
			queueMessage(tx, route, MessageKey{NotificationKey: item.NotificationKey, Seq: item.Seq, SubscriptionID: subscription.ID})
		}
	}
}
