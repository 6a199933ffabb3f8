package transfer

import (
	"cmp"
	"maps"
	"slices"

	"tidings/internal/store"
	"tidings/internal/userjson"
	"tidings/model"
	"tidings/service/forum"
	"tidings/service/inbox"
	"tidings/service/internal/validate"
)

// The lines in this file say what a user has chosen to hear of.

type subscriptionLine struct {
	commonFields
	forum.Subscription
	UserID model.ID `json:"userId"`
	PostID model.ID `json:"postId"`
}

func (l *subscriptionLine) key() model.SubscriptionKey {
	return model.SubscriptionKey{PostID: l.PostID, UserID: l.UserID}
}

func (l *subscriptionLine) check(c checker) error {
	return cmp.Or(requiredID("userId", l.UserID), requiredID("postId", l.PostID), l.Check(), l.commonFields.check(c))
}

func (l *subscriptionLine) preload(tx *store.Tx) {
	tx.Subscriptions.Preload(l.key())
	preloadPost(tx, l.PostID)
	forum.PreloadUser(tx, l.UserID)
}

func (l *subscriptionLine) apply(tx *store.Tx, _ *importState) (outcome, error) {
	switch {
	case isErased(tx, l.UserID), forum.IsDeleted(tx, model.EntityPost.Of(l.PostID)):
		return lineDeleted, nil
	case tx.Subscriptions.Get(l.key()) != nil:
		return linePresent, nil
	case l.Level != model.LevelMute && tx.Posts.Get(l.PostID) == nil:
		return 0, notImported("postId", "post", l.PostID)
	}
	forum.ImportSubscription(tx, model.Subscription{SubscriptionKey: l.key(), Level: l.Level, Since: l.time(tx)})
	return lineAdded, nil
}

type muteLine struct {
	commonFields
	UserID  model.ID `json:"userId"`
	MutedID model.ID `json:"mutedId"`
}

func (l *muteLine) key() model.MuteKey { return model.MuteKey{UserID: l.UserID, MutedID: l.MutedID} }

func (l *muteLine) check(c checker) error {
	self := badLine("mutedId is the userId, and users cannot mute themselves")
	return cmp.Or(twoUsers("userId", l.UserID, "mutedId", l.MutedID, self), l.commonFields.check(c))
}

func (l *muteLine) preload(tx *store.Tx) {
	tx.Mutes.Preload(l.key())
	preloadHidden(tx, l.UserID, l.MutedID)
}

func (l *muteLine) apply(tx *store.Tx, _ *importState) (outcome, error) {
	row := func() model.Mute { return model.Mute{MuteKey: l.key(), CreatedAt: l.time(tx)} }
	return applyHidden(tx, &tx.Mutes, l.key(), row, l.UserID, l.MutedID), nil
}

type blockLine struct {
	commonFields
	UserID    model.ID `json:"userId"`
	BlockedID model.ID `json:"blockedId"`
}

func (l *blockLine) key() model.BlockKey {
	return model.BlockKey{UserID: l.UserID, BlockedID: l.BlockedID}
}

func (l *blockLine) check(c checker) error {
	return cmp.Or(twoUsers("userId", l.UserID, "blockedId", l.BlockedID, inbox.ErrSelfBlock), l.commonFields.check(c))
}

func (l *blockLine) preload(tx *store.Tx) {
	tx.Blocks.Preload(l.key())
	preloadHidden(tx, l.UserID, l.BlockedID)
}

func (l *blockLine) apply(tx *store.Tx, _ *importState) (outcome, error) {
	row := func() model.Block { return model.Block{BlockKey: l.key(), CreatedAt: l.time(tx)} }
	return applyHidden(tx, &tx.Blocks, l.key(), row, l.UserID, l.BlockedID), nil
}

func preloadHidden(tx *store.Tx, user, actor model.ID) {
	preloadInbox(tx, user)
	forum.PreloadUser(tx, actor)
}

// applyHidden stores a mute or a block. It makes the row only then, since a line with no date moves the clock.
func applyHidden[K comparable, R store.Row[K]](tx *store.Tx, table *store.Table[K, R], key K, row func() R, user, actor model.ID) outcome {
	switch {
	case isErased(tx, user, actor):
		return lineDeleted
	case table.Get(key) != nil:
		return linePresent
	}
	table.Add(row())
	inbox.HideActor(tx, user, actor)
	return lineAdded
}

// maxChoices keeps a user's preferences within MySQL's column, however long the names.
const maxChoices = 750

type preferencesLine struct {
	kindField
	UserID model.ID                                  `json:"userId"`
	Types  map[model.Type]map[string]userjson.Switch `json:"types"`
	inbox.TimingInput
	preferences model.Preferences
	timing      model.Timing
}

func exportPreferences(box model.Inbox) any {
	return struct {
		kindField
		UserID     model.ID                       `json:"userId"`
		Types      map[model.Type]map[string]bool `json:"types,omitempty"`
		Digest     model.DigestFrequency          `json:"digest,omitzero"`
		QuietHours *inbox.QuietHours              `json:"quietHours,omitzero"`
	}{preferencesStage.kindField(), box.UserID, box.Preferences.Choices(), box.Digest, inbox.QuietHoursOf(box.Timing)}
}

func (l *preferencesLine) check(checker) (err error) {
	if l.timing, err = l.ApplyTo(model.Timing{}); err != nil {
		return err
	}
	choices := 0
	for _, name := range slices.Sorted(maps.Keys(l.Types)) {
		choices += len(l.Types[name])
		if err := cmp.Or(checkName("types", string(name)), validate.Count("types", choices, maxChoices)); err != nil {
			return err
		}
		for _, channel := range slices.Sorted(maps.Keys(l.Types[name])) {
			if err := checkName("types."+string(name), channel); err != nil {
				return err
			}
			l.preferences.Set(name, channel, bool(l.Types[name][channel]))
		}
	}
	if choices == 0 && l.timing == (model.Timing{}) {
		return validate.Missing("types, digest or quietHours")
	}
	return requiredID("userId", l.UserID)
}

func (l *preferencesLine) preload(tx *store.Tx) { preloadInbox(tx, l.UserID) }

func (l *preferencesLine) apply(tx *store.Tx, _ *importState) (outcome, error) {
	if isErased(tx, l.UserID) {
		return lineDeleted, nil
	}
	box := tx.Inbox(l.UserID)
	if box.Preferences != "" || box.Timing != (model.Timing{}) {
		return linePresent, nil
	}
	box.Preferences, box.Timing = l.preferences, l.timing
	return lineAdded, nil
}
