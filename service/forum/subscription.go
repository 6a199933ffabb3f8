package forum

import (
	"context"

	"tidings/internal/store"
	"tidings/model"
	"tidings/service"
)

// Subscription is how much the caller hears of a post.
type Subscription struct {
	Level model.Level `json:"level"`
}

// Check refuses an unknown level.
func (in Subscription) Check() error {
	if in.Level != model.LevelWatch && in.Level != model.LevelNormal && in.Level != model.LevelMute {
		return model.Errorf(model.Invalid, "invalid_field", `level must be "watch", "normal" or "mute"`)
	}
	return nil
}

// Subscription returns the caller's level on a post. Unlike Post, it also answers for a post that only
// events have named.
func (s *Service) Subscription(ctx context.Context, caller service.Caller, postID model.ID) (Subscription, error) {
	return view(ctx, s, caller, func(tx *store.Tx, v viewer) (Subscription, error) {
		post := &model.Post{ID: postID}
		var err error
		if tx.Posts.Get(postID) == nil {
			err = checkUnregistered(tx, subscriptionKey(postID, v.UserID))
		} else {
			post, err = v.post(tx, postID)
		}
		if err != nil {
			return Subscription{}, err
		}
		return Subscription{levelOf(tx, post, v.UserID)}, nil
	})
}

// Subscribe sets the caller's level on a post. It applies to what happens from then on.
func (s *Service) Subscribe(ctx context.Context, caller service.Caller, postID model.ID, in Subscription) (Subscription, error) {
	if err := in.Check(); err != nil {
		return in, err
	}
	key := subscriptionKey(postID, caller.UserID)
	preload := func(tx *store.Tx) {
		tx.Posts.Preload(postID)
		tx.Subscriptions.Preload(key)
	}
	return act(ctx, s, caller, preload, func(tx *store.Tx, v viewer) (Subscription, error) {
		if tx.Posts.Get(postID) == nil {
			return in, subscribeToUnregistered(tx, key, in.Level)
		}
		post, err := v.post(tx, postID)
		if err != nil || levelOf(tx, post, v.UserID) == in.Level {
			return in, err
		}
		unsubscribe(tx, key)
		tx.Subscriptions.Add(model.Subscription{SubscriptionKey: key, Level: in.Level, Since: tx.Tick()})
		if in.Level == model.LevelWatch {
			post.WatcherCount++
		}
		return in, nil
	})
}

// subscribeToUnregistered mutes or unmutes a post that only events have named. Such a post has no
// watchers, so any other level only lifts the mute.
func subscribeToUnregistered(tx *store.Tx, key model.SubscriptionKey, level model.Level) error {
	if err := checkUnregistered(tx, key); err != nil {
		return err
	}
	if level == model.LevelMute {
		tx.Subscriptions.Ensure(model.Subscription{SubscriptionKey: key, Level: level, Since: tx.Tick()})
	} else {
		tx.Subscriptions.Delete(key)
	}
	return nil
}

// checkUnregistered refuses a post that only events have named, unless it has notified the user.
func checkUnregistered(tx *store.Tx, key model.SubscriptionKey) error {
	known := tx.Subscriptions.Get(key) != nil || tx.HasItemsOnPost(key.UserID, key.PostID)
	if !known || IsDeleted(tx, model.EntityPost.Of(key.PostID)) {
		return errPostNotFound
	}
	return nil
}

func unsubscribe(tx *store.Tx, key model.SubscriptionKey) {
	old, post := tx.Subscriptions.Get(key), tx.Posts.Get(key.PostID)
	if old != nil && old.Level == model.LevelWatch && post != nil {
		post.WatcherCount--
	}
	tx.Subscriptions.Delete(key)
}

// subscriptionKey returns the zero key, which costs no lookup, if there is no post or no user.
func subscriptionKey(post, user model.ID) model.SubscriptionKey {
	if post == 0 || user == 0 {
		return model.SubscriptionKey{}
	}
	return model.SubscriptionKey{PostID: post, UserID: user}
}

func levelOf(tx *store.Tx, post *model.Post, user model.ID) model.Level {
	if chosen := tx.Subscriptions.Get(subscriptionKey(post.ID, user)); chosen != nil {
		return chosen.Level
	}
	if user != 0 && user == post.AuthorID {
		return model.LevelWatch
	}
	return model.LevelNormal
}
